"""What an FAQ bot loses when its Japanese questions are spoken, not typed.

    python benchmarks/voice_faq.py DATA runs/clips [--count 60] [--models openai/whisper-base ...]

DATA is as for faq.py. The queries are those of Amagasaki's dev set that have an answer and are
short enough to say in a breath.
"""

import argparse
import asyncio
import random
import tempfile
import time
from pathlib import Path

import numpy as np
from faq import share, write_sheet
from faq_sheets import read
from measure import DIALOGUE, timed
from voice_clips import Clips

from dialogue.bot import Bot
from dialogue.client import AsyncClient, new_id
from dialogue.config import load_config
from dialogue_plugins.voice import RATE, Hypothesis
from dialogue_plugins.voice.recognisers.whisper import Whisper

LONGEST_QUERY = 35


async def score(bot: Bot, heard: list[Hypothesis], answers: list[set[str]]) -> str:
    results = []
    async with AsyncClient(bot.endpoint) as client:
        for one, right in zip(heard, answers, strict=True):
            reply = await client.say(one.text or "…", session=new_id(), confidence=one.confidence)
            label = reply.understanding.labels.get("intent")
            first = bool(label) and (await client.say(f"/{label.name}")).text in right
            said_wrong = reply.outcome == "answered" and reply.text not in right
            results.append((first, reply.text in right, said_wrong))
    names = "first", "said right", "said wrong"
    return ", ".join(f"{n} {share(flags)}" for n, *flags in zip(names, *results, strict=True))


async def main(options: argparse.Namespace, folder: Path) -> None:
    sheet = {row["id"]: row for row in read(options.data, "faq/amagasaki.sheet")}
    queries = read(options.data, "faq/amagasaki.dev")
    short = [q for q in queries if q["answered_by"] and len(q["text"]) <= LONGEST_QUERY]
    queries = random.Random(0).sample(short, options.count)
    answers = [{sheet[id]["answer"].strip() for id in query["answered_by"]} for query in queries]
    write_sheet(folder / "faq.csv", [(row["question"], row["answer"]) for row in sheet.values()])
    timed(DIALOGUE, "init", folder, "--from", folder / "faq.csv")
    clips = Clips(options.clips)
    sounds = [np.pad(await clips.say(q["text"], "ja"), (RATE // 3, RATE // 8)) for q in queries]
    rows = {"typed": [Hypothesis(query["text"]) for query in queries]}
    for model in options.models:
        whisper, started = Whisper(["ja"], model), time.process_time()
        rows[model] = [whisper.transcribe(sound.tobytes()) for sound in sounds]
        print(f"{model}: {(time.process_time() - started) / len(sounds):.2f} CPU s a query")
    async with Bot(load_config(folder / "chat.toml"), scratch=True) as bot:
        for name, heard in rows.items():
            print(f"{name}: {await score(bot, heard, answers)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument(
        "--models", nargs="+", default=["openai/whisper-base", "openai/whisper-small"]
    )
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(parser.parse_args(), Path(folder)))
