"""`dialogue run` and `dialogue serve`."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from typing import Annotated, Any

import structlog
import typer

from dialogue import UserError
from dialogue.bot import Bot
from dialogue.config import load_config
from dialogue.logs import configure_logs
from dialogue.memory import trim
from dialogue.watch import changes
from dialogue_plugins.options import ConfigFile, State, check_session

log = structlog.get_logger()

Bind = Annotated[
    str | None,
    typer.Option(metavar="ENDPOINT", help="Client socket, such as tcp://127.0.0.1:5555."),
]
Http = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Also serve HTTP and a chat page, as 127.0.0.1:5005."),
]
Watch = Annotated[bool, typer.Option("--watch", help="Reload when the bot's files change.")]
FrontEnd = Callable[[Bot], Coroutine[Any, Any, None]]


def run(
    config: ConfigFile,
    state: State = None,
    bind: Bind = None,
    http: Http = None,
    watch: Watch = False,
    session: Annotated[str, typer.Option(help="The session to talk in.")] = "console",
    json: Annotated[
        bool, typer.Option("--json", help="Read lines, and print each answer as a line of JSON.")
    ] = False,
) -> None:
    """Talk to a bot in the console. With piped input, answer each line with a line."""
    settings = load_config(config)
    logs = settings.log
    if "level" not in logs.model_fields_set:
        logs = logs.model_copy(update={"level": "warning"})
    check_session(session)
    front_end: FrontEnd
    if sys.stdin.isatty() and not json:
        from dialogue_plugins.console.app import Console

        if sys.stderr.isatty():  # This log is read only by the person who is typing.
            logs = logs.model_copy(update={"text": True})
        front_end = lambda bot: Console(bot, session).run()  # noqa: E731
    else:
        from dialogue_plugins.console.pipe import answer_lines

        # Only replies may reach stdout, whatever a plugin or a library under it prints.
        replies = os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        front_end = lambda bot: answer_lines(bot.endpoint, session, replies, json)  # noqa: E731
    configure_logs(logs)
    asyncio.run(_operate(Bot(settings, state=state, bind=bind), http, watch, front_end))


def serve(
    config: ConfigFile,
    state: State = None,
    bind: Bind = None,
    http: Http = None,
    watch: Watch = False,
) -> None:
    """Run a bot with no console. SIGHUP reloads it; SIGTERM lets its turns finish and stops it."""
    settings = load_config(config)
    configure_logs(settings.log)

    async def wait(bot: Bot) -> None:
        signals = asyncio.Queue[None]()
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, signals.put_nowait, None)
        log.info("ready", endpoint=bot.bind or bot.endpoint)
        while True:
            await signals.get()
            await _reload(bot)

    asyncio.run(_operate(Bot(settings, state=state, bind=bind), http, watch, wait))


async def _operate(bot: Bot, http: str | None, watch: bool, front_end: FrontEnd) -> None:
    """Run the bot until its front end finishes or a signal says to stop."""
    # A turn's arrays are tiny, and numpy's idle threads only cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(bot)
        if http:
            from dialogue_plugins.http.server import serve_http

            await stack.enter_async_context(serve_http(bot, http))
        if watch:
            stack.callback(asyncio.create_task(_reload_on_changes(bot)).cancel)
        gc.freeze()  # A full collection over all that start-up made would stall a turn.
        trim()
        task = asyncio.create_task(front_end(bot))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()


async def _reload_on_changes(bot: Bot) -> None:
    async for _ in changes(lambda: bot.config):
        await _reload(bot)


async def _reload(bot: Bot) -> None:
    try:
        await bot.reload()
    except UserError as error:
        log.error("reload refused; the bot runs on as it was", cause=str(error))
