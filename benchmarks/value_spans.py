"""How many of the spans that people labelled as dates, times and parties the parsers can read.

    python benchmarks/value_spans.py FOLDER [--split train|dev] [--errors]

FOLDER holds `restaurants-8k`, `sgd`, `massive` and `jmultiwoz`. Spans have no labelled values, so
they measure coverage. JMultiWOZ has values and no spans: a booking's date or time counts where the
turn that led to it holds the digits, and is right if the scan of that turn finds it.
"""

import argparse
import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from dialogue import fold
from dialogue.text import normal
from dialogue_plugins.entities.scan import scan
from dialogue_plugins.entities.spans import read_span

NOW = datetime(2018, 8, 1, 9)  # RESTAURANTS-8K names weekdays with dates of that summer.

Result = tuple[str, str, str, bool]
"""The data set, the kind of value, the words, and whether they were read."""


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def spans(name: str, turns: list[dict[str, Any]]) -> Iterator[Result]:
    for turn in turns:
        for slot in turn["slots"]:
            kind = slot["name"].rpartition("_")[2]
            if kind in ("date", "time", "people"):
                text, start, end = turn["text"], slot["start"], slot["end"]
                # MASSIVE's times include lengths of time.
                kinds = [kind, "duration"] if (name[:7], kind) == ("massive", "time") else [kind]
                read = any(read_span(text, start, end, each, NOW).options for each in kinds)
                words = f"{text[:start][-12:]}[{text[start:end]}]{text[end:][:12]}"
                yield name, kind, words, read


def bookings(turns: list[dict[str, Any]]) -> Iterator[Result]:
    for turn in turns:
        for call in turn.get("calls", []):
            given = call["arguments"]
            for kind, first, second, mark in (
                ("date", "month", "day", "-"),
                ("time", "hour", "minute", ":"),
            ):
                said = rf"(?<!\d){given.get(first)}[/月:時]0?{given.get(second)}(?!\d)"
                if re.search(said, normal(turn["text"])):
                    value = f"{given[first]:02}{mark}{given[second]:02}"
                    found = scan(fold(turn["text"], punctuation=True), NOW)
                    options = [
                        str(option)
                        for each in found
                        if each.kind == kind
                        for option in each.options
                    ]
                    yield "jmultiwoz", kind, turn["text"], any(o.endswith(value) for o in options)


def results(folder: Path, split: str) -> Iterator[Result]:
    def user_turns(name: str) -> list[dict[str, Any]]:
        dialogues = rows(folder / f"{name}.{split}.jsonl.gz")
        return [turn for each in dialogues for turn in each["turns"] if turn["speaker"] == "user"]

    yield from spans("restaurants-8k", rows(folder / f"restaurants-8k/en.{split}.jsonl.gz"))
    yield from spans("sgd", user_turns("sgd/en"))
    for lang in "en", "ja":
        yield from spans(f"massive {lang}", rows(folder / f"massive/{lang}.{split}.jsonl.gz"))
    yield from bookings(user_turns("jmultiwoz/ja"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=["train", "dev"], default="dev")
    parser.add_argument("--errors", action="store_true", help="list what wasn't read")
    arguments = parser.parse_args()
    counts: dict[tuple[str, str], Counter[bool]] = defaultdict(Counter)
    for name, kind, words, read in results(arguments.folder, arguments.split):
        counts[name, kind][read] += 1
        if arguments.errors and not read:
            print(name, kind, repr(words), sep="\t")
    for (name, kind), count in counts.items():
        print(f"{name:15} {kind:7} {count[True] / count.total():6.1%} of {count.total()}")


if __name__ == "__main__":
    main()
