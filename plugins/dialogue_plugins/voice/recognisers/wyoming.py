"""A client of a Wyoming speech-to-text server."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from dialogue_plugins.voice.interfaces import LONGEST, RATE, EngineError, Hypothesis, Speech
from dialogue_plugins.voice.network import Address
from dialogue_plugins.voice.wyoming import LIMIT, read_event, write_event

_FORMAT = {"rate": RATE, "width": 2, "channels": 1}


@dataclass
class WyomingRecogniser:
    languages: Sequence[str] = ()
    """The server is told the language if there is only one."""
    server: str = "127.0.0.1:10300"
    append: bool = False
    """Each `transcript-chunk` is only the new text, as some older servers send it."""
    patience: float = 2
    """Seconds to keep trying a server that is down, since recognising twice does no harm."""
    timeout: float = LONGEST + 60

    def __post_init__(self) -> None:
        self._address = Address.parse(self.server, "The Wyoming server")

    async def __call__(self, speech: Speech) -> AsyncIterator[Hypothesis]:
        deadline = math.inf
        while True:
            try:
                async for heard in self._transcribe(speech):
                    yield heard
                return
            except (OSError, EOFError) as error:
                deadline = min(deadline, time.monotonic() + self.patience)
                if time.monotonic() >= deadline or isinstance(error, TimeoutError):
                    cause = f"gave no transcript: {error!r}"
                    break
                await asyncio.sleep(0.5)
            except ValueError as error:
                cause = str(error)
                break
        raise EngineError(f"The Wyoming server at {self.server} {cause}")

    async def _transcribe(self, speech: Speech) -> AsyncIterator[Hypothesis]:
        # A connection for each utterance, because servers hang up after a transcript.
        reader, writer = await self._address.connect()
        sending = asyncio.create_task(self._send(speech, writer))
        timer = asyncio.get_running_loop().call_later(
            self.timeout, reader.set_exception, TimeoutError()
        )
        try:
            with closing(writer):
                async for heard in hypotheses(reader, self.append):
                    yield heard
        finally:
            sending.cancel()
            timer.cancel()

    async def _send(self, speech: Speech, writer: asyncio.StreamWriter) -> None:
        request: dict[str, object] = {"transcript_terms": [*speech.hints]} if speech.hints else {}
        if len(self.languages) == 1:
            request["language"] = self.languages[0]
        with suppress(OSError):  # The reader finds out too.
            await write_event(writer, "transcribe", request)
            await write_event(writer, "audio-start", _FORMAT)
            async for frame in speech:
                await write_event(writer, "audio-chunk", _FORMAT, frame)
            await write_event(writer, "audio-stop", {})


async def hypotheses(reader: asyncio.StreamReader, append: bool) -> AsyncIterator[Hypothesis]:
    """One utterance's partials and final. Raises `EOFError` or `ValueError` if there is none."""
    text, lang = "", None
    while True:
        kind, data, _ = await read_event(reader)
        lang = data.language or lang
        if kind == "transcript-chunk":
            text = (text + data.text)[:LIMIT] if append else data.text
            yield Hypothesis(text, final=False, lang=lang)
        elif kind == "transcript":
            yield Hypothesis(data.text, lang=lang)
            return
