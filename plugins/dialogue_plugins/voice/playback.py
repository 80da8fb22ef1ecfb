"""The queue of what the bot has to say, which waits for the user and stops when interrupted."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from dialogue.messages import Id
from dialogue_plugins.voice.interfaces import EngineError, Trouble

_MOST_HELD = 10
"""Seconds that speech waits for the user to finish."""
_MOST_QUEUED = 64


@dataclass
class Passage:
    text: str
    lang: str
    reply: Id | None = None
    start: int = 0
    """With `end`, the part of the reply's text that this stands for."""
    end: int = 0
    essential: bool = False
    """The user must hear it, so it outlasts an interruption that comes before it."""
    progress: float = 0
    """How much has been said, from 0 to 1."""


class Playback(ABC):
    by_sentence: bool
    """Whether it takes a reply a sentence at a time, rather than whole."""

    def __init__(self) -> None:
        self.quiet_since = 0.0
        """When the bot last made a sound. It is infinite while the bot speaks."""
        self._queue: deque[Passage] = deque()
        self._saying: asyncio.Task[None] | None = None
        self._free = asyncio.Event()
        self._free.set()
        self._changed = asyncio.Event()

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    @property
    def has_more(self) -> bool:
        """Whether there is more to say than a last word, over which people often answer."""
        return self.busy

    def add(self, passage: Passage) -> None:
        if any(character.isalnum() for character in passage.text):
            self._queue.append(passage)
            self._changed.set()

    def hold(self) -> None:
        self._free.clear()

    def release(self) -> None:
        self._free.set()

    def interrupt(self) -> dict[Id | None, int]:
        """Stop speaking. Gives each reply that was cut, and its code points that were said."""
        kept = {p.reply for p in self._queue if p.essential and not (p.start or p.progress)}
        cut = {
            passage.reply: passage.start + int(passage.progress * (passage.end - passage.start))
            for passage in reversed(self._queue)
            if passage.reply not in kept
        }
        if self._saying and self._queue and self._queue[0].reply in cut:
            self._saying.cancel()
        self._queue = deque(passage for passage in self._queue if passage.reply not in cut)
        self._changed.set()
        return cut

    async def drain(self, down_to: int = 0) -> None:
        while len(self._queue) > down_to:
            self._changed.clear()
            await self._changed.wait()

    async def make_room(self) -> None:
        await self.drain(_MOST_QUEUED)

    async def run(self, report: Callable[[Trouble], Awaitable[None]]) -> None:
        async def say(passage: Passage) -> None:
            try:
                await self._say(passage)
            except EngineError as error:
                await report(Trouble("speaker", str(error)))
            finally:
                self.quiet_since = min(self.quiet_since, time.monotonic())

        while True:
            while not self._queue:
                self._changed.clear()
                await self._changed.wait()
            passage = self._queue[0]
            async with asyncio.TaskGroup() as group:
                self._saying = group.create_task(say(passage))
            if self._queue and self._queue[0] is passage:
                self._queue.popleft()
            self._changed.set()

    async def _take_floor(self) -> None:
        try:
            async with asyncio.timeout(_MOST_HELD):
                await self._free.wait()
        except TimeoutError:
            self.release()
        self.quiet_since = float("inf")

    @abstractmethod
    async def _say(self, passage: Passage) -> None:
        """Call `_take_floor` before making a sound, and keep `progress` up to date."""
