"""The texts that the encoder learns from. Public corpora are gzipped JSON Lines, a folder each."""

import csv
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

_QUERIES = Path(__file__).with_name("queries")
_TEMPLATE_NOTES = re.compile(r"▼.*|（[^（）]*(URL|記載)[^（）]*）|例「|\s+")
_SIMILAR = 3.6
"""Of 5, in JSTS."""

Group = list[str]
"""Texts that belong together: paraphrases, translations, or a question and its answer."""


class Source(NamedTuple):
    groups: list[Group]
    share: int
    """Of the batches, against the other sources' shares."""
    texts: int = 2
    """How many of a group's texts a batch takes."""
    related: bool = False
    """Whether neighbouring groups are on one subject, and so make hard negatives."""


def english_texts(data: Path) -> Iterator[str]:
    for corpus in ("mintaka", "ms-personality-chat", "restaurants-8k"):
        yield from (row["text"] for row in _read(data, corpus, "en"))
    for corpus in ("sgd", "self-dialogue", "primock57"):
        for row in _read(data, corpus, "en")[:8000]:
            yield from (turn["text"] for turn in row["turns"])


def sources(data: Path) -> dict[str, Source]:
    written = [path for path in sorted(_QUERIES.glob("*.tsv")) if path.stem != "kosodate"]
    pairs = _read(data, "sentence-pairs", "ja")
    answers = [[row["a"], row["b"]] for row in pairs if "similarity" not in row]
    captions = [[row["a"], row["b"]] for row in pairs if row.get("similarity", 0) >= _SIMILAR]
    japanese, english = (_read(data, "mintaka", lang) for lang in ("ja", "en"))
    translations = [[ja["text"], en["text"]] for ja, en in zip(japanese, english, strict=True)]
    return {
        "written": Source([row for path in written for row in _table(path)], 7, 3, related=True),
        "kosodate": Source(_kosodate(data), 4, 3, related=True),
        "jaquad": Source([pair for pair in answers if len(pair[1]) < 70], 2, related=True),
        "jsts": Source(captions, 1),
        "mintaka": Source(translations, 1),
        "small talk": Source(_small_talk(data), 2, 3),
        "sgd": Source(_requests(data), 2, 3),
    }


def _read(data: Path, corpus: str, language: str) -> list[dict[str, Any]]:
    with gzip.open(data / corpus / f"{language}.train.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def _table(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def _kosodate(data: Path) -> list[Group]:
    queries = {number: texts for number, *texts in _table(_QUERIES / "kosodate.tsv")}
    with (data / "faq/raw/kosodate.csv").open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file)
    groups = [
        [question, _TEMPLATE_NOTES.sub("", answer), *queries.get(number, [])]
        for _, number, question, answer, *_ in rows
    ]
    return [[text for text in group if text] for group in groups]


def _small_talk(data: Path) -> list[Group]:
    groups = defaultdict(list)
    for lang in "ja", "en":
        for row in _read(data, "ms-personality-chat", lang):
            groups[row["labels"]["intent"]].append(row["text"])
    return list(groups.values())


def _requests(data: Path) -> list[Group]:
    """Users' turns that start the same task, or that ask for the same one fact."""
    groups = defaultdict(list)
    for dialogue in _read(data, "sgd", "en"):
        for turn in dialogue["turns"]:
            acts = [tuple(act) for act in turn["acts"] if act[0] != "inform"]
            asks = len(acts) == 1 and acts[0][0] in ("inform_intent", "request")
            if turn["speaker"] == "user" and asks:
                groups[acts[0]].append(turn["text"])
    return list(groups.values())
