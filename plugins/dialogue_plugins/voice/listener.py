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

    async def hear(
        self, source: AsyncIterator[Sound | Hypothesis]
    ) -> AsyncIterator[Hypothesis | Trouble]:
        """`STARTED` each time that the user starts or goes on, then partials and a final."""
        arrivals = asyncio.Queue[bytes | Hypothesis | Trouble | Exception | None](2000)
        reading = asyncio.create_task(self._read(source, arrivals.put))
        detector = VoiceDetector()
        recent: deque[bytes] = deque(maxlen=_LEAD_IN)
        attempt: _Attempt | None = None
        voiced, silence = 0, 0.0
        short_pause = self.pause or _SHORT_PAUSE
        try:
            while True:
                await asyncio.sleep(0)  # A backlog mustn't keep the loop to itself.
                try:
                    async with asyncio.timeout(_STALL + short_pause if attempt else None):
                        arrival = await arrivals.get()
                except TimeoutError:
                    arrival = b""
                if isinstance(arrival, Exception):
                    raise arrival
                if isinstance(arrival, Hypothesis | Trouble):
                    yield arrival
                    continue
                speaking = attempt is not None and not attempt.speech.ended
                # It takes less to stay in speech than to enter it.
                is_voice = (detector(arrival) if arrival else 0) > (0.35 if speaking else 0.5)
                voiced = voiced + 1 if is_voice else 0
                silence = 0 if is_voice and speaking else silence + _FRAME_SECONDS
                if arrival:
                    (attempt.speech.add if attempt and speaking else recent.append)(arrival)
                if not speaking and voiced >= _ONSET:
                    before = attempt.abandon() if attempt else []
                    attempt, silence = _Attempt(self, self.new_speech([*before, *recent])), 0
                    recent.clear()
                    yield STARTED
                if attempt:
                    too_long = (len(attempt.speech.frames) + 1) * _FRAME_SECONDS > LONGEST
                    if cut := too_long or not arrival:
                        silence = np.inf
                    if silence >= short_pause:
                        attempt.speech.end()
                    if silence >= (self.pause or _SHORT_PAUSE + LAG):
                        await attempt.task
                    if cut or (not voiced and silence >= attempt.wait):
                        if too_long:
                            yield Trouble("noise", f"The sound has gone on for {LONGEST} seconds.")
                        if attempt.trouble:
                            yield attempt.trouble
                        yield attempt.final
                        attempt = None
                    elif attempt.partial:
                        partial, attempt.partial = attempt.partial, None
                        yield partial
                if arrival is None:
                    return
        finally:
            reading.cancel()
            if attempt:
                attempt.abandon()

    async def _read(
        self, source: AsyncIterator[Sound | Hypothesis], put: Callable[[Any], Awaitable[None]]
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
