"""Passing a streamed reply on: at once, or through the revisers a sentence at a time."""

import asyncio
from collections.abc import Awaitable, Callable

from dialogue.hosting.dispatcher import OnDelta, PluginFailure
from dialogue.text import SENTENCE_END


class SentenceStream:
    def __init__(
        self, send: OnDelta, revise: Callable[[str], Awaitable[str | None]] | None, limit: int
    ) -> None:
        """`revise` gives a sentence's new text, or None if it failed."""
        self.length = 0
        self.failed = False
        self.rest = ""
        """What came after the last whole sentence."""
        self._send = send
        self._revise = revise
        self._limit = limit
        self._sentences = asyncio.Queue[str | None]()

    def add(self, piece: str) -> None:
        self.length += len(piece)
        if self.length > self._limit:
            raise PluginFailure(f"streamed more than {self._limit} characters")
        if self.failed:
            raise PluginFailure("was stopped, since its text couldn't be revised")
        if not self._revise:
            return self._send(piece)
        unsearched = max(len(self.rest) - 8, 0)  # An ending may straddle two pieces.
        self.rest += piece
        while end := SENTENCE_END.search(self.rest, unsearched):
            self._sentences.put_nowait(self.rest[: end.end()])
            self.rest, unsearched = self.rest[end.end() :], 0

    def end(self) -> None:
        self._sentences.put_nowait(None)

    async def run(self) -> None:
        """Revise and send the sentences in order, until the end or a failure."""
        while self._revise and (sentence := await self._sentences.get()):
            if (revised := await self._revise(sentence)) is None:
                self.failed = True
                return
            self._send(revised)
