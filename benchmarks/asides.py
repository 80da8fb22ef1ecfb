"""How often real talk changes the example's open booking, when it should and when it shouldn't.

python benchmarks/asides.py DATA_FOLDER [--half report|tune] [--errors]

The booking holds a party, a day and a time, and asks for a name or a yes. Each turn has a value.
"""

import argparse
import asyncio
import json
import random
import zlib
from datetime import datetime
from pathlib import Path

from forms import Score, rows

from dialogue import fold
from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue.config import load_config
from dialogue_plugins.entities.scan import scan

NOW = datetime(2027, 1, 4, 9)
HELD = {"people": 17, "date": "2027-11-23", "time": "21:10"}
CORPORA = {"real-persona-chat": "ja", "self-dialogue": "en", "restaurants-8k": "en"}
CASES = 150


def has_a_value(text: str) -> bool:
    return any(
        found.options and (found.kind in ("date", "time") or text[found.end - 1] in "人名")
        for found in scan(fold(text, punctuation=True), NOW)
    )


def turns(data: Path, corpus: str, half: str) -> list[str]:
    every = [
        turn for row in rows(data, corpus, CORPORA[corpus]) for turn in row.get("turns", [row])
    ]
    texts = {
        turn["text"]
        for turn in every
        if len(turn["text"]) < 90 and zlib.crc32(turn["text"].encode()) % 2 == (half == "report")
        if any(slot["name"] in HELD for slot in turn.get("slots", ()))
        or ("speaker" in turn and has_a_value(turn["text"]))
    }
    return random.Random(0).sample(sorted(texts), min(CASES, len(texts)))


async def measure(data: Path, half: str, score: Score) -> None:
    config = load_config(Path(__file__).parents[1] / "examples" / "chat.toml")
    async with (
        Bot(config, scratch=True, clock=NOW.timestamp) as bot,
        AsyncClient(bot.endpoint) as client,
    ):
        for corpus, lang in CORPORA.items():
            for number, text in enumerate(turns(data, corpus, half)):
                await client.reset()
                opening = HELD | ({"name": "Sato"} if number % 2 else {})
                await client.say(f"/booking{json.dumps(opening)}", lang=lang)
                await client.say(text, lang=lang)
                forms = (await bot.session_state(client.session))["flows"].get("forms")
                changed = bool(forms) and not forms[0].get("values", {}).items() >= HELD.items()
                wrong = changed != (corpus == "restaurants-8k")
                score.add(f"{corpus} turns that change the booking", changed, wrong and text)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=["report", "tune"], default="report")
    parser.add_argument("--errors", action="store_true")
    options = parser.parse_args()
    score = Score(options.errors)
    asyncio.run(measure(options.data, options.half, score))
    score.report()


if __name__ == "__main__":
    main()
