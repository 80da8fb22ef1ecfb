"""A client of a Wyoming text-to-speech server."""

import asyncio
from contextlib import closing

import numpy as np

from dialogue_plugins.voice.interfaces import RATES, EngineError, Sound
from dialogue_plugins.voice.network import Address
from dialogue_plugins.voice.wyoming import read_event, write_event

_PATIENCE = 30
_LONGEST = 120
"""Seconds of sound for one sentence."""


class WyomingSpeaker:
    def __init__(self, server: str = "127.0.0.1:10200", voice: str | None = None) -> None:
        self._address = Address.parse(server, "The Wyoming server")
        self._voice = voice

    async def __call__(self, text: str, lang: str) -> Sound:
        try:
            async with asyncio.timeout(_PATIENCE):
                return await self._synthesise(text)
        except (OSError, EOFError, ValueError) as error:
            cause = error if isinstance(error, ValueError) else f"gave no sound: {error!r}"
            raise EngineError(f"The Wyoming server at {self._address} {cause}") from None

    async def _synthesise(self, text: str) -> Sound:
        reader, writer = await self._address.connect()
        with closing(writer):
            # Asked for a language in place of a name, Piper's server looks for a voice so named.
            voice = {"voice": {"name": self._voice}} if self._voice else {}
            await write_event(writer, "synthesize", {"text": text, **voice})
            pcm, rate, channels = bytearray(), 16_000, 1
            while (event := await read_event(reader)).type != "audio-stop":
                if event.type == "audio-chunk":
                    rate, channels = event.data.rate or 0, event.data.channels or 1
                    if event.data.width != 2 or rate not in RATES:
                        raise ValueError("sent sound that is not 16-bit at a usual rate.")
                    pcm += event.payload
                    if len(pcm) > _LONGEST * 2 * rate:
                        raise ValueError(f"sent over {_LONGEST} seconds for one sentence.")
        return Sound(np.frombuffer(pcm, "<i2")[::channels].tobytes(), rate)
