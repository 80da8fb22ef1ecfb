"""Telephone calls, through Asterisk's AudioSocket.

A message is a byte for its kind, two for its length, and its payload. AudioSocket can say only
"hang up", so the dialplan asks the same port, by FastAGI, how the call ended.
"""

import asyncio
import struct
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from uuid import UUID

from dialogue import Option
from dialogue.messages import Reply
from dialogue_plugins.voice.calls import Calls
from dialogue_plugins.voice.interfaces import NOTHING, Hypothesis, Sound

_HANG_UP, _UUID, _KEY, _ERROR = 0x00, 0x01, 0x03, 0xFF
_KHZ = 8, 12, 16, 24, 32, 44.1, 48, 96, 192
_RATES = {0x10 + number: round(khz * 1000) for number, khz in enumerate(_KHZ)}
"""The kinds that carry sound."""
_PATIENCE = 5
_GAP = 0.2
"""Seconds without a message that count as silence: a line may send nothing while nobody speaks."""
_BETWEEN_KEYS = 2.5
_MOST_KEYS = 40
_MOST_ENDINGS = 1000


class Switchboard:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._endings: dict[str, str] = {}

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async with asyncio.timeout(_PATIENCE):
            header = await reader.readexactly(3)
            if header == b"agi":
                return await self._tell_ending(reader, writer)
            if header != struct.pack(">BH", _UUID, 16):
                raise ValueError("An AudioSocket call must begin with its UUID.")
            id = str(UUID(bytes=await reader.readexactly(16)))
        line = TelephoneLine(reader, writer)
        try:
            ending = await self._calls.answer(
                line, f"phone:{id}", telephone=True, metadata={"call": id}
            )
            self._endings[id] = ending
            if len(self._endings) > _MOST_ENDINGS:
                del self._endings[next(iter(self._endings))]
        finally:
            line.send(_HANG_UP)
        # Closing with sound unread would reset the connection, which Asterisk takes for a fault.
        writer.write_eof()
        async with asyncio.timeout(_PATIENCE):
            while await reader.read(1 << 16):
                pass

    async def _tell_ending(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        ending = "failed"
        while line := (await reader.readline()).decode(errors="replace").strip():
            if line.startswith("agi_network_script:"):
                ending = self._endings.get(line.partition(":")[2].strip().lower(), ending)
        writer.write(f"SET VARIABLE DIALOGUE_ENDING {ending}\n".encode())
        await reader.readline()


class TelephoneLine:
    rate = 8000
    """Every Asterisk plays this, whatever it sends."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._sent_at = time.monotonic()
        self._keypad = _Keypad()

    def send(self, kind: int, payload: bytes = b"") -> None:
        self._sent_at = time.monotonic()
        if not self._writer.is_closing():
            self._writer.write(struct.pack(">BH", kind, len(payload)) + payload)

    async def play(self, pcm: bytes) -> None:
        self.send(0x10, pcm)

    async def show(self, message: object) -> None:
        if isinstance(message, Reply):
            self._keypad.follow(message)

    async def receive(self) -> AsyncIterator[Sound | Hypothesis]:
        rate = self.rate
        with suppress(EOFError, OSError):
            while True:
                if entered := self._keypad.timed_out():
                    yield entered
                try:
                    async with asyncio.timeout(_GAP):
                        kind, length = struct.unpack(">BH", await self._reader.readexactly(3))
                except TimeoutError:
                    if time.monotonic() > self._sent_at + 1:  # Asterisk allows two idle seconds.
                        await self.play(bytes(320))
                    yield Sound(bytes(2 * int(_GAP * rate)), rate)
                    continue
                async with asyncio.timeout(_PATIENCE):
                    payload = await self._reader.readexactly(length)
                if kind in (_HANG_UP, _ERROR):
                    return
                if kind in _RATES:
                    if length % 2:
                        raise ValueError("AudioSocket's sound must be 16-bit linear (slin).")
                    yield Sound(payload, rate := _RATES[kind])
                elif kind == _KEY and (entered := self._keypad.press(payload.decode("latin-1"))):
                    yield entered


class _Keypad:
    """A key picks one of the bot's options. Other digits end at # or a pause, and * clears them."""

    def __init__(self) -> None:
        self._digits = ""
        self._pressed_at = 0.0
        self._lang: str | None = None
        self._options: list[Option] = []

    def follow(self, reply: Reply) -> None:
        self._lang = reply.lang
        self._options = reply.expects.options if reply.expects else []

    def press(self, key: str) -> Hypothesis | None:
        self._pressed_at = time.monotonic()
        if key in ("#", "*") or len(self._digits) >= _MOST_KEYS:
            return self._enter("" if key == "*" else self._digits)
        if len(key) != 1 or key not in "0123456789":
            return None
        # Where the options are themselves numbers, a key means its number.
        by_place = not self._digits and not any(o.title.isdecimal() for o in self._options)
        if by_place and 0 < int(key) <= len(self._options) < 10:
            option = self._options[int(key) - 1]
            return self._enter(option.payload or option.title)
        self._digits += key
        return Hypothesis(self._digits, final=False, lang=self._lang, typed=True)

    def timed_out(self) -> Hypothesis | None:
        is_over = self._digits and time.monotonic() > self._pressed_at + _BETWEEN_KEYS
        return self._enter(self._digits) if is_over else None

    def _enter(self, text: str) -> Hypothesis:
        self._digits = ""
        return Hypothesis(text, lang=self._lang, typed=True) if text else NOTHING
