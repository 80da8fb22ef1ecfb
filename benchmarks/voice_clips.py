"""Synthesised callers. Their clips are kept in a folder, so that a rerun hears the same."""

import hashlib
from pathlib import Path

import numpy as np
import soxr

from dialogue_plugins.voice.interfaces import RATE
from dialogue_plugins.voice.speakers.open_jtalk import OpenJTalk
from dialogue_plugins.voice.speakers.piper import Piper


class Clips:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._english = [Piper("en_US-ljspeech-medium"), Piper("en_US-john-medium")]
        self._japanese = None

    async def say(self, text: str, lang: str, caller: int = 0) -> np.ndarray:
        """16-bit samples at 16 kHz, with no silence at either end."""
        caller = caller % 2 if lang == "en" else 0
        path = self._folder / f"{hashlib.sha256(f'{caller}{text}'.encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            if lang == "ja":
                self._japanese = self._japanese or OpenJTalk()
            sound = await (self._japanese if lang == "ja" else self._english[caller])(text, lang)
            samples = soxr.resample(np.frombuffer(sound.pcm, "<i2") * 0.7, sound.rate, RATE)
            loud = np.flatnonzero(abs(samples) > 200)
            np.save(path, samples[loud[0] : loud[-1]].astype("<i2"))
        return np.load(path)

    async def aclose(self) -> None:
        for speaker in self._english:
            await speaker.aclose()
