"""Intent accuracy on recognised speech: clean text, the best hypothesis, and the n-best list.

    python benchmarks/speech_nbest.py MASSIVE_FOLDER WORK_FOLDER

Trains an English understander on en.train.jsonl.gz, has speech_hear.py speak and recognise
sentences of en.test.jsonl.gz, and sends the results to a bot. Both steps are kept in WORK_FOLDER.
"""

import argparse
import asyncio
import json
import subprocess
import sys
from pathlib import Path

from scipy.stats import binomtest

from dialogue import Understanding
from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue.config import load_config
from dialogue.messages import Alternative

CONFIG = """
languages = ["en"]
[plugins.english]
[plugins.understander]
data = [{train}]
dev = [{dev}]
"""


def word_errors(said: list[str], heard: list[str]) -> int:
    costs = list(range(len(heard) + 1))
    for word in said:
        above, costs = costs, [costs[0] + 1]
        for index, other in enumerate(heard):
            costs.append(min(above[index] + (word != other), above[index + 1] + 1, costs[-1] + 1))
    return costs[-1]


async def understand(config: Path, rows: list[dict]) -> dict[str, list[Understanding]]:
    async with Bot(load_config(config), scratch=True) as bot, AsyncClient(bot.endpoint) as client:

        async def meaning(text: str, alternatives: list[dict]) -> Understanding:
            if not text:  # Nothing was heard, which counts as wrong.
                return Understanding()
            others = [Alternative(**alternative) for alternative in alternatives]
            return (await client.say(text, alternatives=others)).understanding

        return {
            "clean text": [await meaning(row["text"], []) for row in rows],
            "1-best": [await meaning(row["heard"], []) for row in rows],
            "n-best": [await meaning(row["heard"], row["alternatives"]) for row in rows],
        }


def report(rows: list[dict], results: dict[str, list[Understanding]]) -> None:
    errors = sum(word_errors(row["text"].split(), row["heard"].split()) for row in rows)
    words = sum(len(row["text"].split()) for row in rows)
    print(f"{len(rows)} sentences, word error rate {errors / words:.1%}")
    print(f"{'':<12}{'intent right':>14}{'right, in scope':>18}{'wrong, in scope':>18}")
    right = {}
    for name, understandings in results.items():
        right[name] = [
            "intent" in u.labels and u.labels["intent"].name == row["intent"]
            for row, u in zip(rows, understandings, strict=True)
        ]
        acted = [ok for ok, u in zip(right[name], understandings, strict=True) if u.in_scope]
        shares = [n / len(rows) for n in (sum(right[name]), sum(acted), acted.count(False))]
        print(f"{name:<12}{shares[0]:>14.1%}{shares[1]:>18.1%}{shares[2]:>18.1%}")
    pairs = list(zip(right["1-best"], right["n-best"], strict=True))
    mended, spoilt = pairs.count((False, True)), pairs.count((True, False))
    chance = binomtest(mended, mended + spoilt).pvalue if mended + spoilt else 1
    print(f"n-best mended {mended} and spoilt {spoilt} (two-sided sign test, p = {chance:.2g})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("massive", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--count", type=int, default=1000)
    arguments = parser.parse_args()

    files = {s: arguments.massive.absolute() / f"en.{s}.jsonl.gz" for s in ("train", "dev", "test")}
    config, heard = arguments.work / "bot.toml", arguments.work / f"{arguments.split}.jsonl"
    arguments.work.mkdir(parents=True, exist_ok=True)
    config.write_text(CONFIG.format(**{s: json.dumps(str(path)) for s, path in files.items()}))
    hear = Path(__file__).with_name("speech_hear.py"), files[arguments.split], heard
    subprocess.run([sys.executable, "-m", "dialogue", "train", config], check=True)
    subprocess.run([sys.executable, *hear, f"--count={arguments.count}"], check=True)
    rows = [json.loads(line) for line in heard.read_text().splitlines()][: arguments.count]
    report(rows, asyncio.run(understand(config, rows)))


if __name__ == "__main__":
    main()
