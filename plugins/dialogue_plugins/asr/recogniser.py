"""One utterance's sound, and what a recogniser of it looks like."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable

from dialogue_plugins.asr.hypothesis import Hypothesis

RATE = 16_000
LONGEST = 30
"""Seconds after which an utterance is cut. Whisper can hear no more at once."""


class RecogniserError(Exception):
    """One utterance couldn't be recognised. The next may be."""


class Speech:
    """16-bit mono frames. They can be read while they still arrive, and more than once."""

    def __init__(self, frames: Iterable[bytes] = ()) -> None:
        self.frames = list(frames)
        self._ended = False
        self._changed = asyncio.Event()

    def add(self, frame: bytes) -> None:
        self.frames.append(frame)
        self._changed.set()

    def end(self) -> None:
        self._ended = True
        self._changed.set()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        index = 0
        while index < len(self.frames) or not self._ended:
            if index < len(self.frames):
                yield self.frames[index]
                index += 1
            else:
                self._changed.clear()
                await self._changed.wait()


Recogniser = Callable[[Speech], AsyncIterator[Hypothesis]]
"""Yields any partials, then a final."""
