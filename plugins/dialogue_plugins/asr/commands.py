"""`dialogue asr`."""

import asyncio
import inspect
import os
import signal
import stat
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from dialogue import UserError, require_extra
from dialogue.bot import local_endpoint
from dialogue.client import AsyncClient
from dialogue.config import load_config
from dialogue_plugins.asr import julius as julius_format
from dialogue_plugins.asr import streams
from dialogue_plugins.asr import vosk as vosk_format
from dialogue_plugins.commands.options import check_session, command_group
from dialogue_plugins.voice.engines import AUDIO_MODULES, WHISPER_MODEL, WHISPER_MODULES
from dialogue_plugins.voice.interfaces import PLAIN_PAUSE, Hypothesis, Recogniser, Sound
from dialogue_plugins.voice.loop import VoiceLoop
from dialogue_plugins.voice.network import Address
from dialogue_plugins.voice.recognisers.wyoming import WyomingRecogniser
from dialogue_plugins.voice.speakers.command import CommandPlayback
from dialogue_plugins.voice.transports.terminal import Terminal, note

app = command_group("Connect a speech recogniser to a running bot.")

Files = Annotated[
    list[Path] | None, Argument(help="WAV, FLAC, Ogg or MP3. Without any, sound comes on stdin.")
]
Rate = Annotated[int, Option(min=4000, max=384_000, help="Of raw 16-bit mono PCM on stdin.")]
Pause = Annotated[
    float | None,
    Option(min=0.1, max=30, help="Seconds of silence that end an utterance, whatever its words."),
]
Encoding = Annotated[str, Option(help="Of the recogniser's text, such as cp932 or euc-jp.")]


@dataclass
class Shared:
    """The argument and options of every bridge."""

    bot: Annotated[str, Argument(help="The bot's config, or an endpoint like tcp://HOST:PORT.")]
    state: Annotated[Path | None, Option(help="The bot's --state, if it was given one.")] = None
    session: Annotated[str, Option(help="The session to talk in. [default: the command]")] = ""
    lang: Annotated[str | None, Option(help="The language spoken, if there is only one.")] = None
    speak: Annotated[
        str | None,
        Option(metavar="COMMAND", help="Run for each reply, with the text on its stdin."),
    ] = None
    barge_in: Annotated[
        bool, Option("--barge-in", help="Keep listening while speaking, and stop when spoken to.")
    ] = False
    settle: Annotated[
        float, Option(min=0, help="Seconds to go on ignoring the microphone after speaking.")
    ] = 0.3
    json: Annotated[bool, Option("--json", help="Print each answer as a line of JSON.")] = False
    key: Annotated[Path | None, Option(help="This client's .key_secret file.")] = None
    server_key: Annotated[Path | None, Option(help="The bot's server.key file.")] = None

    def __post_init__(self) -> None:
        check_session(self.session)
        if self.lang and not (self.lang.isprintable() and len(self.lang) <= 35):
            raise UserError("--lang must be a language code, such as ja or en.")
        self.endpoint, self.languages = self.bot, ["ja", "en"]
        if "://" not in self.bot:
            config = load_config(self.bot)
            self.endpoint = local_endpoint(self.state or config.state)
            self.languages = config.languages
            if self.key or self.server_key:
                raise UserError("Keys go with a tcp:// endpoint, not with the bot's config.")
        if self.lang:  # Recognisers know `en`, but not `en-US`.
            self.languages = [self.lang.lower().replace("_", "-").partition("-")[0]]

    def run(
        self,
        source: AsyncIterator[Sound | Hypothesis],
        recogniser: Recogniser | None = None,
        *,
        live: bool,
        pause: float | None = None,
    ) -> None:
        async def operate() -> None:
            keys = {"key": self.key, "server_key": self.server_key}
            async with AsyncClient(
                self.endpoint, session=self.session, timeout=None, **keys
            ) as bot:
                loop = VoiceLoop(
                    bot,
                    Terminal(source, self.json),
                    recogniser,
                    None if self.speak is None else CommandPlayback(self.speak),
                    only_lang=self.lang,
                    pause=pause,
                    live=live,
                    barge_in=self.barge_in,
                    settle=self.settle,
                )
                task, watching = map(asyncio.create_task, (loop.run(), _watch(bot)))
                task.add_done_callback(lambda _: watching.cancel())
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
                await task

        with suppress(BrokenPipeError, asyncio.CancelledError):
            asyncio.run(operate())


async def _watch(client: AsyncClient) -> None:
    was_connected = True
    while True:
        await asyncio.sleep(1)
        if client.connected and not was_connected:
            note("Connected to the bot.")
        elif was_connected and not client.connected:
            where = client.endpoint
            note(f"Waiting for the bot at {where}. Is it running, and are any keys right?")
        was_connected = client.connected


def _command(function: Callable[..., None]) -> Callable[..., None]:
    """Register a bridge, with `Shared`'s fields in the place of its first parameter."""
    shared = inspect.signature(Shared).parameters
    own = list(inspect.signature(function).parameters.values())[1:]

    def command(**values: Any) -> None:
        values["session"] = values["session"] or function.__name__
        function(Shared(**{name: values.pop(name) for name in shared}), **values)

    bot, *options = shared.values()
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (bot, *own, *options)]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    app.command(function.__name__, help=function.__doc__)(command)
    return function


@_command
def whisper(
    shared: Shared,
    files: Files = None,
    model: Annotated[str, Option(help="A name on the hub, or a folder.")] = WHISPER_MODEL,
    ignore: Annotated[
        list[str] | None, Option(metavar="PHRASE", help="Another phrase that Whisper makes up.")
    ] = None,
    rate: Rate = 16_000,
    pause: Pause = None,
) -> None:
    """Recognise files or a microphone with Whisper."""
    require_extra("whisper", *WHISPER_MODULES, *AUDIO_MODULES)

    def load() -> Recogniser:
        from dialogue_plugins.voice.recognisers.whisper import Whisper

        return Whisper(shared.languages, model, ignore or ())

    _listen(shared, files, load, rate, pause)


@_command
def wyoming(
    shared: Shared,
    files: Files = None,
    server: Annotated[str, Option(metavar="HOST:PORT")] = "127.0.0.1:10300",
    append: Annotated[
        bool, Option("--append", help="The server's partials hold only the new text.")
    ] = False,
    rate: Rate = 16_000,
    pause: Pause = None,
) -> None:
    """Send files or a microphone to a Wyoming speech-to-text server."""
    require_extra("audio", *AUDIO_MODULES)
    languages = shared.languages if shared.lang else ()
    recogniser = WyomingRecogniser(languages, server, append, patience=10)
    _listen(shared, files, lambda: recogniser, rate, pause)


@_command
def vosk(shared: Shared) -> None:
    """Read Vosk's JSON results on stdin."""
    shared.run(vosk_format.hypotheses(streams.stdin()), live=_stdin_is_live())


@_command
def julius(
    shared: Shared,
    server: Annotated[str, Option(metavar="HOST:PORT")] = "127.0.0.1:10500",
    encoding: Encoding = "utf-8",
) -> None:
    """Connect to Julius in module mode."""
    heard = julius_format.from_server(Address.parse(server), _checked(encoding))
    shared.run(heard, live=True)


@_command
def lines(shared: Shared, encoding: Encoding = "utf-8") -> None:
    """Read an utterance a line on stdin."""
    heard = streams.plain_lines(streams.stdin(), _checked(encoding))
    shared.run(heard, live=_stdin_is_live())


def _listen(
    shared: Shared,
    files: list[Path] | None,
    load: Callable[[], Recogniser],
    rate: int,
    pause: float | None,
) -> None:
    from dialogue_plugins.asr import audio

    for path in files or ():
        audio.open_file(path).close()
    if not files and os.isatty(0):
        raise UserError("Name sound files, or pipe sound in: arecord -f S16_LE -r 16000 | ...")
    recogniser = load()
    live = not files and _stdin_is_live()
    # Nobody is waiting at a recording's pauses, so nothing is gained by cutting it at short ones.
    pause = pause if live else pause or PLAIN_PAUSE
    if files:
        sound = audio.from_files(files, pause or 0)
    else:
        note("Listening.")
        sound = audio.from_stream(streams.stdin(), rate)
    shared.run(sound, recogniser, live=live, pause=pause)


def _stdin_is_live() -> bool:
    return not stat.S_ISREG(os.fstat(0).st_mode)


def _checked(encoding: str) -> str:
    try:
        b"a".decode(encoding, errors="replace")
    except (LookupError, ValueError):
        raise UserError(f"--encoding {encoding} is not a text encoding, such as cp932.") from None
    return encoding
