"""Getting a reply from the bot, and queueing it to be said."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

from dialogue.client import BotError
from dialogue.messages import Delta, Error, Id, Reply
from dialogue.text import SENTENCE_END
from dialogue_plugins.voice.playback import Passage, Playback

T = TypeVar("T")

_RETRY = 0.5
_STREAMING = 0.03
"""Seconds after which a delta is taken for part of a stream. Any other has its reply right behind
it, whose `speech` may differ."""
_LONGEST_SENTENCE = 300


async def insist(request: Callable[[], Awaitable[T]]) -> T | Error:
    """The answer, once the bot can give one. It is `busy` while it shuts down, too."""
    while True:
        try:
            return await request()
        except BotError as refusal:
            if refusal.code not in ("busy", "rate_limited"):
                return refusal.error
        await asyncio.sleep(_RETRY)


class SpokenReply:
    """One reply on its way to the playback, from its first whole sentence."""

    def __init__(self, playback: Playback | None, id: Id | None, lang: str) -> None:
        self.id = id
        self.queued = 0
        """Code points of its text that the playback has had."""
        self.cut = False
        self._playback = playback
        self._lang = lang
        self._text = ""

    async def follow(self, answers: AsyncIterator[Delta | Reply]) -> Reply:
        timers: list[asyncio.TimerHandle] = []
        try:
            async for answer in answers:
                if isinstance(answer, Delta) and self._playback and self._playback.by_sentence:
                    self._text += answer.text
                    timers.append(asyncio.get_running_loop().call_later(_STREAMING, self._flush))
        finally:
            for timer in timers:
                timer.cancel()
        assert isinstance(answer, Reply)
        return answer

    def finish(self, reply: Reply) -> None:
        self._lang = reply.lang
        self._text = reply.text if self.queued else reply.speech or reply.text
        essential = reply.due is not None or reply.outcome in ("completed", "handed_over")
        self._flush(whole=True, scale=len(reply.text) / (len(self._text) or 1), essential=essential)

    def _flush(self, *, whole: bool = False, scale: float = 1, essential: bool = False) -> None:
        text, playback = self._text, self._playback
        while playback and not self.cut and (start := self.queued) < len(text):
            end, most = len(text), start + _LONGEST_SENTENCE
            if playback.by_sentence:
                if match := SENTENCE_END.search(text, start, most):
                    end = match.end()
                elif most < end:
                    end = max(text.rfind(" ", start, most), text.rfind("、", start, most)) + 1
                    end = end or most
                elif not whole:
                    return
            span = round(start * scale), round(end * scale)
            playback.add(Passage(text[start:end], self._lang, self.id, *span, essential))
            self.queued = end
