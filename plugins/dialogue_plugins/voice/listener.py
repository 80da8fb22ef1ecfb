"""Sound into utterances: when someone starts, what they say, and when they have finished."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import numpy as np

from dialogue_plugins.voice.detector import VoiceDetector
from dialogue_plugins.voice.interfaces import (
    LONGEST,
    NOTHING,
    PLAIN_PAUSE,
    RATE,
    STARTED,
    EngineError,
    Hypothesis,
    Recogniser,
    Sound,
    Speech,
    Trouble,
)
from dialogue_plugins.voice.resampling import PaceCheck, Resampler

_FRAME = 1024
"""Bytes that the voice detector takes at a time."""
_FRAME_SECONDS = _FRAME / 2 / RATE
_ENTER_SPEECH, _STAY_IN_SPEECH = 0.5, 0.35
"""The detector's scores above which a frame is voiced."""
_ONSET = 3
"""Voiced frames in a row that start an utterance. A click or a knock is shorter."""
_LEAD_IN = 16
"""Frames kept from before that, since a word's first consonant is rarely detected."""
_SHORT_PAUSE = 0.12
"""Seconds of silence after which the words so far are recognised."""
LAG = 0.4
"""Seconds of sound that may pass during that. The rest waits, so load doesn't move a turn's end."""
_STALL = 1.5
"""Seconds with no sound at all, not even silence, that end an utterance."""
_TOO_LONG = Trouble("noise", f"The sound has gone on for {LONGEST} seconds.")

_Arrival = bytes | Hypothesis | Trouble | Exception | None
"""An empty frame means that the sound has stalled, and None that it has ended."""


def wait_after(finished: float | None) -> float:
    """The seconds of silence that end a turn, given the chance that it is finished."""
    if finished is None:
        return PLAIN_PAUSE
    return float(np.interp(finished, [0.25, 0.5, 0.75], [2.0, 1.0, 0.3]))


@dataclass
class Listener:
    recogniser: Recogniser
    pause: float | None
    """Seconds of silence that end an utterance. Without it, `finished` decides."""
    finished: Callable[[Hypothesis], Awaitable[float | None]]
    new_speech: Callable[[Iterable[bytes]], Speech]
    deaf: Callable[[], bool]

    def __post_init__(self) -> None:
        self._detector = VoiceDetector()
        self._lead_in: deque[bytes] = deque(maxlen=_LEAD_IN)
        self._attempt: _Attempt | None = None
        self._voiced = 0
        """Voiced frames in a row."""
        self._silence = 0.0
        """Seconds since the attempt last had a voiced frame."""
        self._short_pause = self.pause or _SHORT_PAUSE

    async def hear(
        self, source: AsyncIterator[Sound | Hypothesis]
    ) -> AsyncIterator[Hypothesis | Trouble]:
        """`STARTED` each time that the user starts or goes on, then partials and a final."""
        arrivals = asyncio.Queue[_Arrival](2000)
        reading = asyncio.create_task(self._read(source, arrivals.put))
        try:
            while True:
                arrival = await self._next(arrivals)
                if isinstance(arrival, Exception):
                    raise arrival
                if isinstance(arrival, Hypothesis | Trouble):
                    yield arrival
                    continue
                if arrival and self._add(arrival):
                    yield STARTED
                if self._attempt:
                    for result in await self._results(self._attempt, stalled=not arrival):
                        yield result
                if arrival is None:
                    return
        finally:
            reading.cancel()
            if self._attempt:
                self._attempt.abandon()

    async def _next(self, arrivals: asyncio.Queue[_Arrival]) -> _Arrival:
        await asyncio.sleep(0)  # A backlog mustn't keep the loop to itself.
        try:
            async with asyncio.timeout(_STALL + self._short_pause if self._attempt else None):
                return await arrivals.get()
        except TimeoutError:
            return b""

    def _add(self, frame: bytes) -> bool:
        """Take a frame, and say whether the user starts or goes on with it."""
        attempt = self._attempt
        if attempt and not attempt.speech.ended:
            attempt.speech.add(frame)
            is_voice = self._detector(frame) > _STAY_IN_SPEECH
            self._voiced = self._voiced + 1 if is_voice else 0
            self._silence = 0 if is_voice else self._silence + _FRAME_SECONDS
            return False
        self._lead_in.append(frame)
        self._voiced = self._voiced + 1 if self._detector(frame) > _ENTER_SPEECH else 0
        self._silence += _FRAME_SECONDS
        if self._voiced < _ONSET:
            return False
        frames = [*(attempt.abandon() if attempt else ()), *self._lead_in]
        self._attempt, self._silence = _Attempt(self, self.new_speech(frames)), 0
        self._lead_in.clear()
        return True

    async def _results(self, attempt: "_Attempt", *, stalled: bool) -> list[Hypothesis | Trouble]:
        """The final once the turn is over, and until then any new partial."""
        too_long = (len(attempt.speech.frames) + 1) * _FRAME_SECONDS > LONGEST
        cut = too_long or stalled
        if cut or self._silence >= self._short_pause:
            attempt.speech.end()
        if cut or self._silence >= (self.pause or _SHORT_PAUSE + LAG):
            await attempt.task
        if cut or (not self._voiced and self._silence >= attempt.wait):
            self._attempt = None
            troubles = (_TOO_LONG if too_long else None), attempt.trouble
            return [*filter(None, troubles), attempt.final]
        partial, attempt.partial = attempt.partial, None
        return [partial] if partial else []

    async def _read(
        self, source: AsyncIterator[Sound | Hypothesis], put: Callable[[_Arrival], Awaitable[None]]
    ) -> None:
        """Cut sound into frames as it arrives, which is when it may be the bot's own."""
        resampler, data, pace = None, b"", PaceCheck()
        try:
            async for sound in source:
                if isinstance(sound, Hypothesis):
                    await put(sound)
                    continue
                if trouble := pace.add(sound):
                    await put(trouble)
                if not resampler or sound.rate != resampler.rate:
                    resampler = Resampler(sound.rate)
                data += resampler.add(sound.pcm)
                whole = len(data) - len(data) % _FRAME
                for start in range(0, whole, _FRAME):
                    await put(bytes(_FRAME) if self.deaf() else data[start : start + _FRAME])
                data = data[whole:]
                await asyncio.sleep(0)
            await put(None)
        except Exception as error:
            await put(None if isinstance(error, ConnectionError) else error)


class _Attempt:
    """Recognising an utterance up to its next pause."""

    def __init__(self, listener: Listener, speech: Speech) -> None:
        self.speech = speech
        self.partial: Hypothesis | None = None
        self.final = NOTHING
        self.trouble: Trouble | None = None
        self.wait = np.inf
        self.task = asyncio.create_task(self._run(listener))

    def abandon(self) -> list[bytes]:
        self.task.cancel()
        return self.speech.frames

    async def _run(self, listener: Listener) -> None:
        results: Any = listener.recogniser(self.speech)
        try:
            async with aclosing(results):
                async for heard in results:
                    if heard.final:
                        self.final = heard
                    if heard.text and not (heard.final and listener.pause):
                        self.partial = heard._replace(final=False)
        except Exception as error:  # Anyone's recogniser may be here, and other calls go on.
            cause = str(error) if isinstance(error, EngineError) else repr(error)
            self.final, self.trouble = NOTHING, Trouble("recogniser", cause)
        async for _ in self.speech:  # A recogniser that fails at once hasn't waited for the end.
            pass
        if listener.pause or not self.final.text:
            self.wait = listener.pause or _SHORT_PAUSE
        else:
            self.wait = wait_after(await listener.finished(self.final))
