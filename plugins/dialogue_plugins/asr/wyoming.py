"""A client of a Wyoming speech-to-text server."""

import asyncio
import json
import math
import time
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from dialogue_plugins.asr.hypothesis import Hypothesis
from dialogue_plugins.asr.recogniser import LONGEST, RATE, RecogniserError, Speech
from dialogue_plugins.asr.streams import LIMIT, Address

_FORMAT = {"rate": RATE, "width": 2, "channels": 1}
_Length = Annotated[int, Field(ge=0, le=LIMIT)]


class _Data(BaseModel):
    text: str = ""
    language: str | None = None


class _Header(BaseModel):
    type: str
    data: dict[str, Any] | None = None
    data_length: _Length | None = None
    payload_length: _Length | None = None


@dataclass
class Wyoming:
    server: Address
    lang: str | None = None
    append: bool = False
    """Each `transcript-chunk` is only the new text, as some older servers send it."""
    patience: float = 10
    """Seconds to keep trying a server that is down, since recognising twice does no harm."""
    timeout: float = LONGEST + 60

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
        raise RecogniserError(f"The Wyoming server at {self.server} {cause}")

    async def _transcribe(self, speech: Speech) -> AsyncIterator[Hypothesis]:
        # A connection for each utterance, because servers hang up after a transcript.
        reader, writer = await self.server.connect()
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
        async def send(kind: str, data: dict[str, Any], payload: bytes = b"") -> None:
            header = {"type": kind, "data": data, "payload_length": len(payload)}
            writer.write(json.dumps(header).encode() + b"\n" + payload)
            await writer.drain()

        with suppress(OSError):  # The reader finds out too.
            await send("transcribe", {"language": self.lang} if self.lang else {})
            await send("audio-start", _FORMAT)
            async for frame in speech:
                await send("audio-chunk", _FORMAT, frame)
            await send("audio-stop", {})


async def hypotheses(reader: asyncio.StreamReader, append: bool) -> AsyncIterator[Hypothesis]:
    """One utterance's partials and final. Raises `EOFError` or `ValueError` if there is none."""
    text, lang = "", None
    while True:
        kind, data = await _read_event(reader)
        lang = data.language or lang
        if kind == "transcript-chunk":
            text = (text + data.text)[:LIMIT] if append else data.text
            yield Hypothesis(text, final=False, lang=lang)
        elif kind == "transcript":
            yield Hypothesis(data.text, lang=lang)
            return
        elif kind == "error":
            raise ValueError(f"reported an error: {data.text[:200]}")


async def _read_event(reader: asyncio.StreamReader) -> tuple[str, _Data]:
    try:
        header = _Header.model_validate_json(await reader.readuntil())
        data = header.data or {}
        if header.data_length:
            data |= _Data.model_validate_json(
                await reader.readexactly(header.data_length)
            ).model_dump(exclude_unset=True)
        await reader.readexactly(header.payload_length or 0)
        return header.type, _Data.model_validate(data)
    except (ValueError, asyncio.LimitOverrunError):
        raise ValueError(f"sent what is not a Wyoming event of up to {LIMIT} bytes.") from None
