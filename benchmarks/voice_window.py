"""Whisper's errors with its window shortened, against the full 30 seconds.

    python benchmarks/voice_window.py MASSIVE_FOLDER runs/clips [--split dev] [--count 200]

English counts words and Japanese characters, after folding case and punctuation.
"""

import argparse
import asyncio
import gzip
import json
import random
import statistics
import time
from pathlib import Path

import numpy as np
from voice_clips import Clips

from dialogue.text import fold
from dialogue_plugins.voice.interfaces import LONGEST, RATE
from dialogue_plugins.voice.recognisers.whisper import WINDOW, Whisper


def units(text: str, lang: str) -> list[str]:
    return fold(text).text.split() if lang == "en" else list(fold(text).text)


def edit_distance(said: list[str], heard: list[str]) -> int:
    row = list(range(len(heard) + 1))
    for i, one in enumerate(said, 1):
        above, row = row, [i]
        for j, other in enumerate(heard):
            row.append(min(above[j] + (one != other), above[j + 1] + 1, row[j] + 1))
    return row[-1]


async def main(arguments: argparse.Namespace) -> None:
    clips, whisper = Clips(arguments.clips), Whisper(["ja", "en"], arguments.model)
    for lang in arguments.languages:
        with gzip.open(arguments.massive / f"{lang}.{arguments.split}.jsonl.gz", "rt") as file:
            texts = random.Random(0).sample([json.loads(r)["text"] for r in file], arguments.count)
        sounds = [await clips.say(text, lang, n) for n, text in enumerate(texts)]
        total = sum(len(units(text, lang)) for text in texts)
        for window in arguments.windows:
            errors, costs = 0, []
            for text, sound in zip(texts, sounds, strict=True):
                pcm, started = np.pad(sound, (RATE // 3, RATE // 8)).tobytes(), time.process_time()
                heard = whisper.transcribe(pcm, lang, window=window).text
                costs.append(time.process_time() - started)
                errors += (wrong := edit_distance(units(text, lang), units(heard, lang)))
                if arguments.errors and wrong:
                    print(f"{window}\t{wrong}\t{text}\t{heard}")
            print(
                f"{lang}, {window} s window: {errors / total:.1%} of {total} wrong; CPU ms a clip: "
                f"median {statistics.median(costs) * 1000:.0f}, mean {np.mean(costs) * 1000:.0f}",
                flush=True,
            )
    await clips.aclose()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("massive", type=Path)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--languages", nargs="+", default=["en", "ja"])
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--windows", type=int, nargs="+", default=[WINDOW, LONGEST])
    parser.add_argument("--errors", action="store_true")
    asyncio.run(main(parser.parse_args()))
