"""CPU time of the flows plugin: a turn, a long session, and start-up with large files.

Last comes the wall-clock time of a form's turn through the whole example bot.

python benchmarks/flows.py
"""

import asyncio
import random
import statistics
import tempfile
import time
from pathlib import Path

from dialogue import Catalog, Exchange, Label, Turn, Understanding
from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue.config import load_config, parse_config
from dialogue.turn.stages import apply_response
from dialogue_plugins.flows.plugin import FlowsPlugin
from dialogue_plugins.flows.settings import FlowsSettings
from dialogue_plugins.tokenizers.english import split_words
from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

FLOWS = """
slots.people = { type = "integer" }
slots.day = { type = "date" }
slots.time = { type = "time", hours = [11, 22] }

[forms.booking]
fields.people = { ask = "For how many people?", check = "1 <= people <= 8" }
fields.day.ask = "For which day?"
fields.time.ask = "What time?"
fields.name.ask = "What name?"
confirm = "{{ people }} on {{ day | date }} at {{ time | time }} for {{ name }}?"
set.booked = "day"
say = "Booked."

[[rule]]
intent = "greet"
say = "Hello!"

[[rule]]
intent = "clock"
say = "It's {{ now | time }}."

[[rule]]
intent = "count"
action = "actions.py:count"
say = "{{ result }}"

[[rule]]
intent = "await"
action = "actions.py:count_async"
say = "{{ result }}"

[[rule]]
intent = "book"
form = "booking"

[[rule]]
pattern = ["want to die", "死にたい"]
urgent = true
say = "Please talk to someone."
"""
ACTIONS = """
def count(call):
    return len(call.state)

async def count_async(call):
    return len(call.state)
"""
SCRIPT = [
    ("no rule applies", "I like films", None, None),
    ("fixed reply", "Hello there", "greet", "Hello!"),
    ("template", "What time is it?", "clock", "It's"),
    ("`async def` action", "How many are there?", "await", ""),
    ("`def` action", "How many are there?", "count", ""),
    ("form: three values, ja", "明後日の夜7時半に4人で予約したい", "book", "What name?"),
    ("form: free text", "田中です", None, "4 on"),
    ("form: correction", "いや、5人で", None, "5 on"),
    ("form: yes", "はい", None, "Booked."),
    ("form: two values, en", "Book a table for four on the 3rd of May", "book", "What time?"),
    ("form: digression", "Hello there", "greet", "Hello! What time?"),
    ("form: bare answer", "quarter past six", None, "What name?"),
    ("form: cancel", "never mind", None, "All right"),
]
BOOKINGS = [
    "Book a table|me and my son|tomorrow, no wait, Thursday|7|call me Vivian|make it 8pm|correct",
    "予約したい|大人2人と子供1人です|明日|7時、いや7時半で|田中です|いや、4人で|はい",
]
ROUNDS = 100
split_japanese = JapaneseTokenizer(JapaneseSettings()).split


def started(folder: Path, flows: str, intents: list[str]) -> tuple[FlowsPlugin, float]:
    (folder / "flows.toml").write_text(flows, encoding="utf-8")
    settings = FlowsSettings.model_validate({}, context={"folder": folder})
    bot = {"languages": ["ja", "en"], "plugins": {"japanese": {}}}
    plugin = FlowsPlugin(settings, parse_config(bot, folder / "bot.toml").context("flows", folder))
    labels = {"intent": ["greet", "clock", "count", "await", "book", *intents]}
    before = time.process_time()
    plugin.start(Catalog(labels=labels, slots=["name"], tokenizer_plugins=["japanese"]))
    return plugin, time.process_time() - before


async def session(plugin: FlowsPlugin) -> dict[str, list[float]]:
    """The milliseconds that each line of the script took, each time round one session."""
    costs: dict[str, list[float]] = {name: [] for name, *_ in SCRIPT}
    state, history = {}, []
    for name, text, intent, expected in SCRIPT * ROUNDS:
        label = Label(name=intent or "chat", confidence=0.9)
        turn = Turn(
            text=text,
            lang="en" if text.isascii() else "ja",
            tokens=split_words(text) if text.isascii() else split_japanese(text),
            understanding=Understanding(in_scope=bool(intent), labels={"intent": label}),
            state=state,
            history=history[-8:],
            now=1.8e9,
        )
        before = time.process_time()
        turn.understanding = await plugin.refine(turn)
        response = await plugin.respond(turn)
        costs[name].append((time.process_time() - before) * 1000)
        if response:
            assert response.text.startswith(expected) and not response.errors, response
            state, _ = apply_response(turn, response)
            history.append(Exchange(user=text, bot=response.text))
    return costs


async def form_turns_in_the_example() -> list[float]:
    config = load_config(Path(__file__).parents[1] / "examples" / "chat.toml")
    costs = []
    async with Bot(config, scratch=True) as bot, AsyncClient(bot.endpoint) as client:
        for booking in BOOKINGS * 20:
            await client.reset()
            for text in booking.split("|"):
                before = time.perf_counter()
                reply = await client.say(text)
                costs.append((time.perf_counter() - before) * 1000)
            assert reply.outcome == "completed", reply
    return costs


def many_rules(count: int, say: str) -> tuple[str, list[str]]:
    intents = [f"faq/{number}" for number in range(count)]
    rules = [
        f'[[rule]]\nintent = "{name}"\nsay.en = "{name} {say}"\nsay.ja = "{name}の答え"\n'
        for name in intents
    ]
    return FLOWS + "".join(rules), intents


def main(folder: Path) -> None:
    (folder / "actions.py").write_text(ACTIONS)
    small, _ = started(folder, FLOWS, [])
    large, seconds = started(folder, *many_rules(5000, "is the answer"))
    costs, with_many = asyncio.run(session(small)), asyncio.run(session(large))
    print(f"{'median ms':<26}5 rules  5,000 rules")
    for name in costs:
        print(f"{name:<26}{statistics.median(costs[name]):7.3f}", end="")
        print(f"{statistics.median(with_many[name]):13.3f}")
    rounds = [statistics.mean(each) for each in zip(*costs.values(), strict=True)]
    early, late = statistics.median(rounds[1:11]), statistics.median(rounds[-10:])
    print(f"mean turn, early and after {len(SCRIPT) * ROUNDS} turns: {early:.3f}, {late:.3f} ms")

    print(f"start with 5,000 rules: {seconds:.2f} s")
    _, seconds = started(folder, *many_rules(5000, "for {{ name }}"))
    print(f"start with 5,000 templated rules: {seconds:.2f} s")
    draw = random.Random(0).choices
    alphabets = {"English": "abcdefghijklmnop", "Japanese": "山川田中村木本井佐藤高橋小林松原"}
    for script, letters in alphabets.items():
        rows = ("".join(draw(letters, k=5)) + "\n" for _ in range(200_000))
        (folder / "names.csv").write_text("".join(rows), encoding="utf-8")
        _, seconds = started(folder, 'slots.name.table = "names.csv"\n' + FLOWS, [])
        print(f"start with a lookup of 200,000 {script} rows: {seconds:.1f} s")
    turns = statistics.quantiles(asyncio.run(form_turns_in_the_example()), n=10)
    print(f"a form's turn in the example: median {turns[4]:.1f} ms, 90% under {turns[8]:.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
