"""Sentences into sound, and that sound out through a transport at the pace of speech."""

import asyncio
import time
from collections.abc import Mapping

import numpy as np
import soxr

from dialogue import guess_language
from dialogue_plugins.voice.interfaces import EngineError, Sound, Speaker, Transport
from dialogue_plugins.voice.playback import Passage, Playback
from dialogue_plugins.voice.pronunciation import LINK, spoken

_CHUNK = 0.02
LEAD = 0.06
"""Seconds of sound sent ahead, against jitter. They still play when the user interrupts."""
_BETWEEN = 0.25
"""Seconds between sentences."""
_LAST_WORD = 0.6
_MOST_KEPT = 128


class Voices:
    """Every call's speakers. A bot says much the same to everyone, so recent sound is kept."""

    def __init__(self, speakers: Mapping[str, Speaker]) -> None:
        self.languages = list(speakers)
        self._speakers = speakers
        self._sounds: dict[tuple[str, str], asyncio.Task[Sound | EngineError]] = {}

    def prepare(self, text: str, lang: str) -> asyncio.Task[Sound | EngineError]:
        key = text.strip(), lang
        task = self._sounds.pop(key, None)
        if not task or (task.done() and isinstance(task.result(), EngineError)):
            task = asyncio.create_task(self._synthesise(*key))
        self._sounds[key] = task
        if len(self._sounds) > _MOST_KEPT:
            del self._sounds[next(iter(self._sounds))]
        return task

    async def say(self, text: str, lang: str) -> Sound:
        sound = await asyncio.shield(self.prepare(text, lang))
        if isinstance(sound, EngineError):
            raise sound
        return sound

    def close(self) -> None:
        for task in self._sounds.values():
            task.cancel()

    async def _synthesise(self, text: str, lang: str) -> Sound | EngineError:
        if lang not in self._speakers:
            return EngineError(f"No voice speaks {lang}. Name one under [plugins.voice.speakers].")
        # A sheet's answer is said as it is written, whichever language the question was in.
        likeliest, possible = guess_language(LINK.sub("", text), self.languages, lang)
        lang = lang if lang in possible else likeliest
        try:
            pcm, rate = await self._speakers[lang](spoken(text, lang), lang)
            samples = np.frombuffer(pcm, "<i2")
        except Exception as error:  # Anyone's speaker may be here, and other calls go on.
            return error if isinstance(error, EngineError) else EngineError(repr(error))
        # Voices begin with up to a third of a second of silence, which the user would wait for.
        loud, edge = np.flatnonzero(np.abs(samples) > 150), rate // 100
        start, end = (max(loud[0] - edge, 0), loud[-1] + edge) if len(loud) else (0, 0)
        return Sound(samples[start:end].tobytes(), rate)


class SynthesisedPlayback(Playback):
    by_sentence = True

    def __init__(self, voices: Voices, transport: Transport) -> None:
        super().__init__()
        self._voices = voices
        self._transport = transport
        self._seconds_left = np.inf

    @property
    def has_more(self) -> bool:
        return len(self._queue) > 1 or (self.busy and self._seconds_left > _LAST_WORD)

    async def _say(self, passage: Passage) -> None:
        self._seconds_left, rate = np.inf, self._transport.rate
        sound = await self._voices.say(passage.text, passage.lang)
        pcm = soxr.resample(np.frombuffer(sound.pcm, "<i2"), sound.rate, rate).tobytes()
        size, due, following = 2 * round(_CHUNK * rate), 0.0, None
        for start in range(0, len(pcm), size):
            if len(self._queue) > 1 and not following:
                following = self._voices.prepare(self._queue[1].text, self._queue[1].lang)
            self._seconds_left = (len(pcm) - start) / 2 / rate
            if self.has_more or not start:
                await self._take_floor()
            await self._transport.play(pcm[start : start + size].ljust(size, b"\0"))
            passage.progress = min((start + size) / len(pcm), 1)
            due = max(due, time.monotonic()) + _CHUNK
            await asyncio.sleep(due - LEAD - time.monotonic())
        self._seconds_left = 0
        await asyncio.sleep(due - time.monotonic() + (_BETWEEN - LEAD if following else 0))
