"""The voice loop's three kinds of part, and the values that pass between them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

from dialogue.messages import Alternative, Error, Reply

RATE = 16_000
"""Of the sound that a recogniser gets."""
RATES = range(4000, 384_001)
LONGEST = 30
"""Seconds after which an utterance is cut. Whisper can hear no more at once."""
PLAIN_PAUSE = 0.7
"""Seconds of silence that end an utterance, where the bot can't tell whether it is finished."""


class EngineError(Exception):
    """A recogniser or a speaker failed this time. It may work the next."""


class Sound(NamedTuple):
    pcm: bytes
    """16-bit little-endian mono."""
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.pcm) / 2 / self.rate


class Hypothesis(NamedTuple):
    text: str
    final: bool = True
    lang: str | None = None
    confidence: float | None = None
    alternatives: Sequence[Alternative] = ()
    typed: bool = False
    """From keys, and so neither an echo nor a backchannel."""


STARTED = Hypothesis("", final=False)
"""Someone has begun to speak."""
NOTHING = Hypothesis("")
"""The utterance is over, and whatever was heard of it is withdrawn."""
TYPED = Hypothesis("", typed=True)
"""The user has taken a turn some other way, so what the bot was saying or asking is stale."""


class Speech:
    """An utterance's frames at `RATE`. They can be read while they arrive, and more than once."""

    def __init__(
        self, frames: Iterable[bytes] = (), lang: str | None = None, hints: Sequence[str] = ()
    ) -> None:
        self.frames = list(frames)
        self.lang = lang
        """The conversation's language so far."""
        self.hints = hints
        """Words that the bot expects."""
        self.ended = False
        self._changed = asyncio.Event()

    def add(self, frame: bytes) -> None:
        self.frames.append(frame)
        self._changed.set()

    def end(self) -> None:
        self.ended = True
        self._changed.set()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        index = 0
        while index < len(self.frames) or not self.ended:
            if index < len(self.frames):
                yield self.frames[index]
                index += 1
            else:
                self._changed.clear()
                await self._changed.wait()


Recogniser = Callable[[Speech], AsyncIterator[Hypothesis]]
"""Yields any partials, then a final. If the user goes on, it is called again with all the sound."""

Speaker = Callable[[str, str], Awaitable[Sound]]
"""Takes a sentence and its language."""


class Heard(NamedTuple):
    """What the user has said so far. Empty text withdraws it."""

    id: str
    text: str
    final: bool


class Trouble(NamedTuple):
    kind: Literal["recogniser", "speaker", "noise", "rate", "encoding", "busy"]
    text: str
    """For whoever runs the bot. It may name files and servers."""


class Transport(Protocol):
    rate: int
    """Of the sound that it plays."""

    def receive(self) -> AsyncIterator[Sound | Hypothesis]:
        """The user's sound, or words that need no recogniser. It ends when the user leaves."""

    async def play(self, pcm: bytes) -> None:
        """Take the bot's next 20 ms, just before they are due."""

    async def show(self, message: Heard | Reply | Error | Trouble) -> None:
        """Follow the conversation in text, if there is anywhere to."""
