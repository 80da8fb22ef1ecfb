"""`dialogue run` and `dialogue serve`."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from dialogue import UserError
from dialogue.bot import Bot
from dialogue.config import Config, load_config, validated
from dialogue.service import FrontEnd, configure_logs, operate
from dialogue_plugins.commands.options import ConfigFile, State, check_session

Bind = Annotated[
    str | None,
    typer.Option(metavar="ENDPOINT", help="Client socket, such as tcp://127.0.0.1:5555."),
]
Http = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Also serve HTTP and a chat page, as 127.0.0.1:5005."),
]
Watch = Annotated[bool, typer.Option("--watch", help="Reload when the bot's files change.")]
Voice = Annotated[
    bool, typer.Option("--voice", help="Listen and speak: on the page, and for run the sound card.")
]


def run(
    config: ConfigFile,
    state: State = None,
    bind: Bind = None,
    http: Http = None,
    watch: Watch = False,
    voice: Voice = False,
    session: Annotated[str, typer.Option(help="The session to talk in.")] = "console",
    json: Annotated[
        bool, typer.Option("--json", help="Read lines, and print each answer as a line of JSON.")
    ] = False,
) -> None:
    """Talk to a bot in the console. With piped input, answer each line with a line."""
    settings = _load(config, http, voice)
    logs = settings.log
    if "level" not in logs.model_fields_set:
        logs = logs.model_copy(update={"level": "warning"})
    check_session(session)
    front_end = _sound_card(settings, session, json) if voice else None
    if not front_end and sys.stdin.isatty() and not json:
        from dialogue_plugins.console.app import Console

        if sys.stderr.isatty():  # This log is read only by the person who is typing.
            logs = logs.model_copy(update={"text": True})
        front_end = lambda bot: Console(bot, session).run()  # noqa: E731
    elif not front_end:
        from dialogue_plugins.console.pipe import answer_lines

        # Only replies may reach stdout, whatever a plugin or a library under it prints.
        replies = os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        front_end = lambda bot: answer_lines(bot.endpoint, session, replies, json)  # noqa: E731
    configure_logs(logs)
    asyncio.run(operate(Bot(settings, state=state, bind=bind), front_end, watch=watch))


def serve(
    config: ConfigFile,
    state: State = None,
    bind: Bind = None,
    http: Http = None,
    watch: Watch = False,
    voice: Voice = False,
) -> None:
    """Run a bot with no console. SIGHUP reloads it; SIGTERM lets its turns finish and stops it."""
    settings = _load(config, http, voice)
    configure_logs(settings.log)
    asyncio.run(operate(Bot(settings, state=state, bind=bind), watch=watch))


def _load(path: Path, http: str | None, voice: bool) -> Config:
    config = load_config(path)
    config = config.with_plugin("voice") if voice else config
    return config.with_plugin("http", address=http) if http else config


def _sound_card(config: Config, session: str, json: bool) -> FrontEnd | None:
    """Find the devices before any model is fetched. The chat page can do without them."""
    from dialogue_plugins.voice.settings import VoiceSettings
    from dialogue_plugins.voice.transports.sound_card import SoundCard

    table = config.plugins["voice"].model_extra
    settings = validated(VoiceSettings, table, config.path, "plugins.voice")
    try:
        card = SoundCard(settings, json)
    except UserError as error:
        if not getattr(config.plugins.get("http"), "address", None):
            raise
        print(error, file=sys.stderr)
        return None
    return lambda bot: card.talk(bot, session)
