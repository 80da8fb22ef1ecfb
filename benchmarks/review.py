"""How long `dialogue review` takes on 100,000 stored turns.

python benchmarks/review.py CONFIG TEXTS.jsonl.gz, where each line of TEXTS has a `text`.
"""

import asyncio
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue.config import load_config
from dialogue.messages import to_wire
from dialogue.store import Session, TurnRecord
from dialogue_models.data.files import read_objects

TURNS, TURNS_A_SESSION, REPLIES = 100_000, 4, 200


async def fill(config: Path, texts: list[str], state: Path) -> None:
    """Store the bot's real replies to some of the texts, again and again, under all of them."""
    async with Bot(load_config(config), state=state) as bot, AsyncClient(bot.endpoint) as client:
        asked = random.sample(texts, REPLIES)
        replies = [to_wire(await client.say(text, session=text[:200])) for text in asked]
        for number in range(TURNS):
            text, now = random.choice(texts), time.time()
            turn = TurnRecord(str(number), now, text, random.choice(replies) | {"timings": {}})
            async with bot.store.hold(str(number // TURNS_A_SESSION)) as held:
                await held.commit(Session(), now, turn)


def main(config: Path, data: Path) -> None:
    random.seed(0)
    with tempfile.TemporaryDirectory() as state:
        asyncio.run(fill(config, [row["text"] for _, row in read_objects(data)], Path(state)))
        command = [sys.executable, "-m", "dialogue", "review", config, "--state", state, "--json"]
        began = time.perf_counter()
        found = json.loads(subprocess.check_output(command))
        seconds, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{found['turns']:,} turns, {found['texts_to_review']:,} texts to review: {seconds:.1f} s, "
        f"{used.ru_utime + used.ru_stime:.1f} s of CPU"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
