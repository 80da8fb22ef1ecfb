"""Whisper on the CPU, without what it makes up when nobody speaks."""

import asyncio
import functools
import hashlib
import math
import re
import subprocess
import sys
import tempfile
import zlib
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from dialogue import UserError
from dialogue.text import fold
from dialogue_plugins.voice.downloads import fetch
from dialogue_plugins.voice.engines import WHISPER_MODEL
from dialogue_plugins.voice.interfaces import LONGEST, NOTHING, RATE, Hypothesis, Speech

WINDOW = 10
"""The fewest seconds that the encoder is given. It learnt on 30, and its cost grows with them."""
_MARGIN = 3
"""Seconds of silence after the speech. With less, Whisper tends to say it all again."""
_STAY = 30
"""The odds that a speaker keeps to the conversation's language. A word or two can't show it."""
_GUESS = 0.1
"""The confidence under which a result is noise. A short window is less sure of silence."""
_MOST_HINT_TOKENS = 96
_FILES = "config.json", "generation_config.json", "tokenizer.json", "model.safetensors"
# Whisper learnt from subtitles, and writes their closing lines over silence and noise.
_MADE_UP = (
    "ご視聴ありがとうございました",
    "ご視聴ありがとうございます",
    "最後までご視聴いただきありがとうございました",
    "ご清聴ありがとうございました",
    "チャンネル登録をお願いします",
    "チャンネル登録よろしくお願いします",
    "thanks for watching",
    "thank you for watching",
    "please subscribe",
    "subtitles by the amara org community",
    "you",
)
_SOUND_EFFECT = re.compile(r"[\[(（【♪][^\])）】♪]*[\])）】♪]|\*[^\W\d][^*]*\*")


class Whisper:
    def __init__(
        self, languages: Sequence[str], model: str = WHISPER_MODEL, ignore: Sequence[str] = ()
    ) -> None:
        folder = converted(model)
        self._model = ctranslate2.models.Whisper(str(folder), compute_type="int8")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._ignore = ignore
        self._languages = [
            lang
            for lang in languages
            if lang == "en"
            or (self._model.is_multilingual and self._tokenizer.token_to_id(f"<|{lang}|>"))
        ]
        if not self._languages:
            raise UserError(f"The model {model} doesn't know {' or '.join(languages)}.")
        # One utterance at a time, so that one whose speaker has gone on is dropped unstarted.
        self._thread = ThreadPoolExecutor(1)

    async def __call__(self, speech: Speech) -> AsyncIterator[Hypothesis]:
        pcm = b"".join([frame async for frame in speech])
        job = self._thread.submit(self.transcribe, pcm, speech.lang, speech.hints)
        yield await asyncio.wrap_future(job)

    def transcribe(
        self, pcm: bytes, lang: str | None = None, hints: Sequence[str] = (), window: int = WINDOW
    ) -> Hypothesis:
        samples = np.frombuffer(pcm, "<i2")[: LONGEST * RATE].astype(np.float32) / 32768
        seconds = len(samples) / RATE
        window = min(max(window, math.ceil(seconds) + _MARGIN), LONGEST)
        features = log_mel(np.pad(samples, (0, window * RATE - len(samples))), self._model.n_mels)
        encoded = self._model.encode(ctranslate2.StorageView.from_array(features[None]))
        spoken = self._language(encoded, lang)
        task = [f"<|{spoken}|>", "<|transcribe|>"] if self._model.is_multilingual else []
        prompt = [*self._hinted(hints, spoken), "<|startoftranscript|>", *task, "<|notimestamps|>"]
        most = 12 + int(12 * seconds)  # Faster than anyone speaks.
        [result] = self._model.generate(
            encoded,
            [prompt],
            beam_size=1,
            max_length=min(most + max(most, len(prompt)), 448),  # It writes half of this at most.
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        text = self._tokenizer.decode(tokens).replace("\ufffd", "")
        if window < LONGEST and (len(tokens) >= most or _repeats(text)):
            return self.transcribe(pcm, lang, hints, LONGEST)
        confidence = math.exp(result.scores[0] * len(tokens) / (len(tokens) + 1))
        heard = Hypothesis(text, lang=spoken, confidence=min(confidence, 1))
        return sift(heard, result.no_speech_prob, self._ignore)

    def _language(self, encoded: ctranslate2.StorageView, so_far: str | None) -> str:
        if len(self._languages) == 1:
            return self._languages[0]
        chances = dict(self._model.detect_language(encoded)[0])
        return max(
            self._languages,
            key=lambda lang: chances[f"<|{lang}|>"] * (_STAY if lang == so_far else 1),
        )

    def _hinted(self, hints: Sequence[str], lang: str) -> list[str]:
        """Whisper favours words that it is told were said just before."""
        text = "、".join(hints) + "。" if lang == "ja" else f" {', '.join(hints)}."
        tokens = self._tokenizer.encode(text[:500].replace("<|", ""), add_special_tokens=False)
        return ["<|startofprev|>", *tokens.tokens[:_MOST_HINT_TOKENS]] if hints else []


def _repeats(text: str) -> bool:
    """Whether it ends by saying something twice, which is how a short window goes wrong."""
    return bool(re.search(r"(\D{2,})\1$", fold(text).text.replace(" ", "")))


def sift(heard: Hypothesis, no_speech: float, ignore: Sequence[str] = ()) -> Hypothesis:
    """Drop what nobody said. But for `_GUESS`, the thresholds are those of Whisper's authors."""
    text = _SOUND_EFFECT.sub("", heard.text).strip()
    made_up = "|".join(re.escape(fold(phrase).text) for phrase in (*_MADE_UP, *ignore))
    unsure = math.log(heard.confidence or 1e-9) < -1
    is_noise = (no_speech > 0.6 and unsure) or (heard.confidence or 0) < _GUESS
    if re.fullmatch(f"(?:{made_up}|[ ♪])*", fold(text).text) or is_noise:
        return NOTHING
    # Stuck in a loop, it is sure of every token. Someone did speak, so the bot should ask again.
    looping = len(text.encode()) > 2.4 * len(zlib.compress(text.encode()))
    return heard._replace(text=text[:100], confidence=0.0) if looping else heard._replace(text=text)


def log_mel(samples: NDArray[np.float32], bands: int) -> NDArray[np.float32]:
    """Whisper's input, as [bands, frames]: 25 ms frames, one every 10 ms."""
    padded = np.pad(samples, 200, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, 400)[:-1:160]
    power = np.abs(np.fft.rfft(frames * np.hanning(401)[:-1].astype(np.float32))) ** 2
    levels = np.log10(np.maximum(_mel_filters(bands) @ power.T, 1e-10))
    return np.ascontiguousarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)


@functools.cache
def _mel_filters(bands: int) -> NDArray[np.float32]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz."""
    step = math.log(6.4) / 27
    mels = np.linspace(0, 15 + math.log(8) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.linspace(0, RATE / 2, 201)
    triangles = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, t, [0, 2 / (t[2] - t[0]), 0]) for t in triangles], np.float32)


def converted(name: str) -> Path:
    """The model in CTranslate2's format, which is kept in the hub's cache."""
    is_folder = name.startswith((".", "/")) or Path(name).exists()
    source = Path(name) if is_folder else fetch(name, _FILES)
    weights = sorted(source.glob("model*.safetensors"))
    if not weights or not all((source / file).exists() for file in _FILES[:-1]):
        raise UserError(f"Can't load the Whisper model {name}: it needs {', '.join(_FILES)}.")
    from huggingface_hub import cached_assets_path

    stamp = repr([(path.resolve(), path.stat().st_mtime_ns) for path in weights])
    cache = cached_assets_path("dialogue", "whisper")
    target = cache / hashlib.sha256(stamp.encode()).hexdigest()[:16]
    if not target.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            (made := Path(scratch, "model")).mkdir()
            command = [sys.executable, "-Pm", f"{__name__}_conversion", str(source), str(made)]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                cause = done.stderr.strip().rpartition("\n")[2]
                raise UserError(f"Can't load the Whisper model {name}: {cause}")
            with suppress(OSError):  # Another process has just done the same.
                made.rename(target)
    return target
