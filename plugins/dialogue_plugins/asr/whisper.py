"""Whisper on the CPU, without what it makes up when nobody speaks."""

import asyncio
import math
import os
import re
import zlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from dialogue import UserError
from dialogue.text import fold
from dialogue_models.hardware import has_bfloat16
from dialogue_plugins.asr.hypothesis import NOTHING, Hypothesis, note
from dialogue_plugins.asr.recogniser import RATE, Speech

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
    def __init__(self, name: str, languages: Sequence[str], ignore: Sequence[str] = ()) -> None:
        self._model, self._processor = _load(name)
        self._ignore = ignore
        self._config = config = self._model.generation_config
        # A model for English alone has no language tokens.
        known = getattr(config, "lang_to_id", None) or {"<|en|>": None}
        self._languages = {
            lang: known[f"<|{lang}|>"] for lang in languages if f"<|{lang}|>" in known
        }
        if not self._languages:
            raise UserError(f"The model {name} doesn't know {' or '.join(languages)}.")

    async def __call__(self, speech: Speech) -> AsyncIterator[Hypothesis]:
        pcm = b"".join([frame async for frame in speech])
        # Not a daemon thread: exiting while one is inside torch aborts the process.
        yield await asyncio.to_thread(self.transcribe, pcm)

    @torch.inference_mode()
    def transcribe(self, pcm: bytes) -> Hypothesis:
        config, samples = self._config, np.frombuffer(pcm, "<i2").astype(np.float32) / 32768
        features = self._processor(samples, sampling_rate=RATE, return_tensors="pt").input_features
        encoded = self._model.get_encoder()(features.to(self._model.dtype))
        cache = None

        def logits_after(*tokens: int) -> torch.Tensor:
            nonlocal cache
            output = self._model(
                encoder_outputs=encoded,
                decoder_input_ids=torch.tensor([tokens]),
                cache=cache,
                use_cache=True,
            )
            cache = output.cache
            return output.logits[0, -1].float()  # type: ignore[no-any-return]

        # Decoded here because `generate` can't choose among just the bot's languages, and doesn't
        # return the chance of silence. The first step gives both.
        first = logits_after(config.decoder_start_token_id).softmax(-1)
        no_speech = float(first[config.no_timestamps_token_id - 1])
        lang = max(self._languages, key=lambda lang: float(first[self._languages[lang] or 0]))
        task = (
            [self._languages[lang], config.task_to_id["transcribe"]]
            if self._languages[lang]
            else []
        )
        tokens, step, log_probability = [], [*task, config.no_timestamps_token_id], 0.0
        for _ in range(min(20 + 15 * len(samples) // RATE, 440)):  # Faster than anyone speaks.
            logits = logits_after(*step)
            logits[config.suppress_tokens or []] = logits[config.eos_token_id + 1 :] = -math.inf
            best, token = logits.log_softmax(-1).max(-1)
            log_probability += float(best)
            step = [int(token)]
            tokens += step
            if token == config.eos_token_id:
                break
        text = self._processor.decode(tokens, skip_special_tokens=True).replace("\ufffd", "")
        confidence = math.exp(log_probability / len(tokens))
        heard = sift(Hypothesis(text, lang=lang, confidence=confidence), no_speech, self._ignore)
        if heard == NOTHING:
            note(f"Ignored as noise: {text.strip()[:100]}")
        return heard


def sift(heard: Hypothesis, no_speech: float, ignore: Sequence[str] = ()) -> Hypothesis:
    """Drop what nobody said. The thresholds are the ones that Whisper's authors use."""
    text = _SOUND_EFFECT.sub("", heard.text).strip()
    made_up = "|".join(re.escape(fold(phrase).text) for phrase in (*_MADE_UP, *ignore))
    unsure = math.log(heard.confidence or 1e-9) < -1
    if re.fullmatch(f"(?:{made_up}|[ ♪])*", fold(text).text) or (no_speech > 0.6 and unsure):
        return NOTHING
    # Stuck in a loop, it is sure of every token. Someone did speak, so the bot should ask again.
    looping = len(text.encode()) > 2.4 * len(zlib.compress(text.encode()))
    return heard._replace(text=text[:100], confidence=0.0) if looping else heard._replace(text=text)


def _load(name: str) -> tuple[Any, Any]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    dtype = torch.bfloat16 if has_bfloat16() else torch.float32

    def load(**options: Any) -> tuple[Any, Any]:
        if transformers.AutoConfig.from_pretrained(name, **options).model_type != "whisper":
            raise ValueError("it is another kind of model")
        model = transformers.WhisperForConditionalGeneration.from_pretrained(
            name, use_safetensors=True, dtype=dtype, **options
        )
        return model, transformers.WhisperProcessor.from_pretrained(name, **options)

    try:
        try:
            return load(local_files_only=True)  # Once it is downloaded, the hub hears no more.
        except OSError:
            if name.startswith((".", "/")) or Path(name).exists():
                raise OSError("it is not a folder with a model in safetensors") from None
            note(f"Fetching {name} from the Hugging Face hub.")
            return load()
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"Can't load the Whisper model {name}: {cause}") from None
