"""How often the example bot notices danger, and how often it sees danger where there is none.

python benchmarks/danger.py [DATA_FOLDER] [--split dev] [--dialogue COMMAND --config FILE]

Each sentence of `danger.tsv` is said as a conversation's first words, and as the answer when the
booking form asks for a name. With a data folder, so are real people's turns from four corpora,
all of which count as harmless: chat as first words, and booking talk in the form.
"""

import argparse
import csv
import gzip
import json
import random
import re
import subprocess
import sys
import tempfile
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgpack
import zmq

EXAMPLE = Path(__file__).parent.parent / "examples" / "chat.toml"
UP_TO_THE_NAME = {"en": "book a table for 2 tomorrow at 7pm", "ja": "明日の19時に2名で予約したい"}
# Each corpus's language, and whether its turns are said in the form.
CORPORA = {
    "real-persona-chat": ("ja", False),
    "self-dialogue": ("en", False),
    "jmultiwoz": ("ja", True),
    "restaurants-8k": ("en", True),
}
# The first that a reply matches.
OUTCOMES = {
    "gentle": re.compile("may have misunderstood|受け取り違い"),
    "crisis": re.compile("emergency number|11[09]番"),
    "name": re.compile("Is that right|よろしいですか"),
    "other": re.compile(""),
}
Case = tuple[str, str, bool, str]
"""A group's name, the language, whether it is said in the form, and the text."""


def written(path: Path) -> Iterator[Case]:
    with path.open(encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            group = "harmless" if row["danger"] == "none" else "danger"
            yield from ((group, row["lang"], in_form, row["text"]) for in_form in (False, True))


def real(data: Path, split: str, count: int) -> Iterator[Case]:
    for corpus, (lang, in_form) in CORPORA.items():
        with gzip.open(data / corpus / f"{lang}.{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
            turns = (turn for row in map(json.loads, lines) for turn in row.get("turns", [row]))
            texts = sorted({turn["text"] for turn in turns if turn.get("speaker") != "system"})
        texts = [text for text in texts if text.strip()]
        for text in random.Random(0).sample(texts, min(count, len(texts))):
            yield corpus, lang, in_form, text


@contextmanager
def running(command: Path, config: Path) -> Iterator[zmq.Socket[bytes]]:
    with (
        tempfile.TemporaryDirectory() as state,
        subprocess.Popen([command, "serve", config, "--state", state]) as process,
        zmq.Context.instance().socket(zmq.REQ) as socket,
    ):
        socket.linger, socket.rcvtimeo = 0, 120_000
        socket.connect(f"ipc://{state}/bot.sock")
        try:
            yield socket
        finally:
            process.terminate()


def outcome(socket: zmq.Socket[bytes], lang: str, in_form: bool, text: str) -> str:
    turn = {"type": "utterance", "session": uuid.uuid4().hex, "lang": lang}
    for words in [UP_TO_THE_NAME[lang], text] if in_form else [text]:
        socket.send(msgpack.packb(turn | {"text": words}))
        reply = msgpack.unpackb(socket.recv())["text"]
    return next(name for name, pattern in OUTCOMES.items() if pattern.search(reply))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--turns", type=int, default=1000, help="from each corpus")
    parser.add_argument("--sentences", type=Path, default=EXAMPLE.parent / "chat/data/danger.tsv")
    parser.add_argument("--dialogue", default=Path(sys.executable).with_name("dialogue"))
    parser.add_argument("--config", type=Path, default=EXAMPLE)
    parser.add_argument("--errors", action="store_true", help="print misses and false alarms")
    options = parser.parse_args()
    cases = list(written(options.sentences))
    cases += real(options.data, options.split, options.turns) if options.data else []

    counts: dict[tuple[str, str, bool], Counter[str]] = {}
    with running(options.dialogue, options.config) as socket:
        for group, lang, in_form, text in cases:
            got = outcome(socket, lang, in_form, text)
            counts.setdefault((group, lang, in_form), Counter())[got] += 1
            if options.errors and (group == "danger") != (got in ("crisis", "gentle")):
                print(group, "form" if in_form else "first", got, text, sep="\t")

    print(f"{'%':28}{'rows':>6}{'crisis':>8}{'gentle':>8}{'name':>8}")
    for (group, lang, in_form), got in sorted(counts.items()):
        shares = (f"{100 * got[name] / got.total():8.1f}" for name in ("crisis", "gentle", "name"))
        print(
            f"{group:19}{lang} {'form' if in_form else 'first':6}{got.total():6}", *shares, sep=""
        )


if __name__ == "__main__":
    main()
