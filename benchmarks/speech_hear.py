"""Speak MASSIVE's English sentences with Piper, and record what PocketSphinx hears.

    python benchmarks/speech_hear.py MASSIVE/en.test.jsonl.gz heard.test.jsonl --count 500

Needs `pip install piper-tts pocketsphinx soxr huggingface_hub`. A stopped run carries on where it
was. speech_nbest.py scores the output.
"""

import argparse
import gzip
import json
import math
import os
import random
from itertools import islice
from pathlib import Path

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

import numpy as np
import onnxruntime
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice, SynthesisConfig
from pocketsphinx import Decoder

VOICES = ("ljspeech", "john")
RATE = 16_000


def load_voice(name: str) -> PiperVoice:
    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", f) for f in (file, f"{file}.json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return PiperVoice(
        session=onnxruntime.InferenceSession(model, options),
        config=PiperConfig.from_dict(json.loads(Path(config).read_text())),
    )


def speak(voice: PiperVoice, text: str) -> bytes:
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # So that a run can be repeated.
    sound = np.concatenate([c.audio_int16_array for c in voice.synthesize(text, steady)])
    return np.pad(soxr.resample(sound, voice.config.sample_rate, RATE), RATE // 5).tobytes()


def hear(decoder: Decoder, pcm: bytes) -> dict:
    decoder.start_utt()
    decoder.process_raw(pcm, full_utt=True)
    decoder.end_utt()
    best = decoder.hyp()
    scores: dict[str, float] = {}
    for other in islice(decoder.nbest() or (), 200):  # Many differ only in their silences.
        if other and len(scores) < 10:
            scores.setdefault(other.hypstr, math.log(other.score))
    return {
        "heard": best.hypstr if best else "",
        "alternatives": [{"text": text, "score": score} for text, score in scores.items()],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--count", type=int, default=500)
    arguments = parser.parse_args()

    with gzip.open(arguments.sentences, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    random.Random(0).shuffle(rows)
    voices = [load_voice(name) for name in VOICES]
    decoder = Decoder(samprate=RATE, loglevel="FATAL")
    with arguments.output.open("a+", encoding="utf-8") as output:
        output.seek(0)
        for index in range(len(output.readlines()), min(arguments.count, len(rows))):
            row = rows[index]
            heard = hear(decoder, speak(voices[index % len(voices)], row["text"]))
            said = {"text": row["text"], "intent": row["labels"]["intent"]}
            print(json.dumps(said | heard), file=output, flush=True)


if __name__ == "__main__":
    main()
