"""Bringing live sound to the recogniser's rate."""

import math
import time

import numpy as np
import soxr

from dialogue_plugins.voice.interfaces import RATE, Sound, Trouble

_USUAL_RATES = 8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000


class Resampler:
    """It holds back 10 ms, where soxr's own stream would hold a telephone's sound for over 100."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._step = rate // math.gcd(rate, RATE)
        """The fewest samples that become a whole number of samples."""
        self._margin = self._step * math.ceil(rate / 100 / self._step)
        self._held = np.zeros(self._margin, "<i2")

    def add(self, pcm: bytes) -> bytes:
        if self.rate == RATE:
            return pcm
        held = self._held = np.append(self._held, np.frombuffer(pcm, "<i2"))
        ready = (len(held) - 2 * self._margin) // self._step * self._step
        if ready <= 0:
            return b""
        self._held = held[ready:]
        start, end = (n * RATE // self.rate for n in (self._margin, self._margin + ready))
        return bytes(soxr.resample(held, self.rate, RATE)[start:end])


class PaceCheck:
    """Notices live sound that comes at another rate than it claims."""

    def __init__(self) -> None:
        self._start = 0.0
        self._samples = 0
        self._judged = False

    def add(self, sound: Sound) -> Trouble | None:
        if not self._start:
            self._start = time.monotonic() + 1  # Until then, a backlog may be coming in.
        if self._judged or (seconds := time.monotonic() - self._start) < 0:
            return None
        self._samples += len(sound.pcm) // 2
        self._judged = seconds >= 4
        for rate in (sound.rate // 2, *_USUAL_RATES) if self._judged else ():
            if abs(self._samples / seconds / rate - 1) < 0.04 < abs(sound.rate / rate - 1) - 0.1:
                text = f"Sound is arriving at {rate} samples a second, not {sound.rate}."
                return Trouble("rate", f"{text} Is its rate or its format set wrongly?")
        return None
