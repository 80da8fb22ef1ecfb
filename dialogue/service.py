"""Running a bot as a program: signals, reloads and logs."""

import asyncio
import gc
import os
import signal
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from typing import Any

import structlog

from dialogue.bot import Bot
from dialogue.errors import UserError
from dialogue.runtime.heap import trim_after_growth
from dialogue.runtime.logs import configure_logs
from dialogue.runtime.watch import changes

__all__ = ["FrontEnd", "configure_logs", "operate"]

log = structlog.get_logger()

FrontEnd = Callable[[Bot], Coroutine[Any, Any, None]]
"""What talks to the bot in its own process, such as the console."""


async def operate(bot: Bot, front_end: FrontEnd | None = None, *, watch: bool = False) -> None:
    """Run the bot until its front end finishes, or until SIGINT or SIGTERM.

    With no front end, SIGHUP reloads it. With `watch`, so does a change to its files.
    """
    # A turn's arrays are tiny, and numpy's idle threads only cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(bot)
        if watch:
            stack.callback(asyncio.create_task(_reload_on_changes(bot)).cancel)
        gc.freeze()  # A full collection over all that start-up made would stall a turn.
        stack.callback(asyncio.create_task(trim_after_growth()).cancel)
        task = asyncio.create_task((front_end or _reload_on_signals)(bot))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()


async def _reload_on_signals(bot: Bot) -> None:
    signals = asyncio.Queue[None]()
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, signals.put_nowait, None)
    log.info("ready", endpoint=bot.bind or bot.endpoint)
    while True:
        await signals.get()
        await _reload(bot)


async def _reload_on_changes(bot: Bot) -> None:
    async for _ in changes(lambda: bot.config):
        await _reload(bot)


async def _reload(bot: Bot) -> None:
    try:
        await bot.reload()
    except UserError as error:
        log.error("reload refused; the bot runs on as it was", cause=str(error))
