"""The sheets and queries that the search's weights are fitted on. All may ship."""

import csv
import gzip
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dialogue_models.encoder import rebuild
from dialogue_models.search.index import Document
from dialogue_models.search.texts import ANSWER_PIECES, Text
from dialogue_models.understander.noise import noise_texts

WRITTEN = Path(__file__).with_name("faq_queries")
_ENCODER_QUERIES = Path(rebuild.__file__).with_name("queries")
_CORPUS_QUERIES = 400


class Query(NamedTuple):
    text: Text
    right: set[str]
    """The entries that answer it, if any do."""
    topic: str | None = None
    """The entry that was answered just before."""


class Sheet(NamedTuple):
    name: str
    entries: dict[str, Document]
    queries: list[Query]
    weight: float


@cache
def read(data: Path, name: str) -> list[dict]:
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def _table(name: str, folder: Path = WRITTEN) -> list[list[str]]:
    return [line.split("\t") for line in (folder / f"{name}.tsv").read_text("utf-8").splitlines()]


def _document(question: str, answer: str, lang: str) -> Document:
    return Document([Text(question, lang)], [Text(answer, lang, ANSWER_PIECES)])


def written_sheets(data: Path) -> Iterator[Sheet]:
    """Three sheets with model-written queries in both languages, and follow-ups."""
    with (data / "faq/raw/kosodate.csv").open(encoding="utf-8-sig", newline="") as file:
        kosodate = [(str(int(row[0])), row[2], row[3]) for row in list(csv.reader(file))[1:]]
    for name, lang, other, rows in [
        ("kosodate", "ja", "en", kosodate),
        ("carrier", "ja", "en", _table("carrier.sheet")),
        ("campus", "en", "ja", _table("campus.sheet")),
    ]:
        entries = {key: _document(question, answer, lang) for key, question, answer in rows}
        queries = [
            Query(Text(text, language), set(right.split()))
            for right, *texts in _table(f"{name}.queries")
            for text, language in zip(texts, (lang, other), strict=False)
        ]
        queries += [
            Query(Text(text, lang), set(right.split()), topic)
            for topic, text, right in _table(f"{name}.follow-ups")
        ]
        remarks = [row[lang == "en"] for row in _table("remarks")]
        queries += [
            Query(Text(text, lang), set(), row[0]) for text, row in zip(remarks, rows, strict=False)
        ]
        yield Sheet(name, entries, queries, 1.0)


def smaller(data: Path, sheet: Sheet, size: int, chance: random.Random) -> list[Sheet]:
    """Some of the entries, which leaves many of the queries with no answer."""
    kept = chance.sample(sorted(sheet.entries), size)
    answered = [query for query in sheet.queries if query.right.intersection(kept)]
    rest = [query for query in sheet.queries if not query.right.intersection(kept)]
    queries = answered + chance.sample(rest, min(len(rest), len(answered) // 3 + 1))
    queries = [query for query in queries if query.topic in (None, *kept)]
    entries = {key: sheet.entries[key] for key in kept}
    cut = Sheet(f"{sheet.name}, cut", entries, queries, 0.5)
    return [cut, strays(data, cut, chance, 2)]


def strays(data: Path, sheet: Sheet, chance: random.Random, count: int = 20) -> Sheet:
    """Keyboard mash, small talk and requests for an assistant."""
    queries = []
    for lang in "ja", "en":
        talk = read(data, f"ms-personality-chat/{lang}.dev") + read(data, f"massive/{lang}.dev")
        texts = chance.sample([row["text"] for row in talk], 3 * count)
        texts += chance.sample(noise_texts(lang, 0), count)
        texts += chance.sample([row[lang == "en"] for row in _table("remarks")], count // 2)
        queries += [Query(Text(text, lang), set()) for text in texts]
    return Sheet(f"{sheet.name}, strays", sheet.entries, queries, 0.5)


def corpus_sheets(data: Path, corpus: str, lang: str, chance: random.Random) -> Iterator[Sheet]:
    """Intents as entries with no answer text, and more or fewer phrasings. Some are left out."""
    phrasings = defaultdict(dict)
    for row in read(data, f"{corpus}/{lang}.train"):
        phrasings[row["labels"]["intent"]][Text(row["text"], lang)] = None
    phrasings.pop("oos", None)
    intents = chance.sample(sorted(phrasings), min(len(phrasings) * 9 // 10, 60))
    pools = {key: chance.sample(list(phrasings[key]), len(phrasings[key])) for key in intents}
    queries = []
    for language in ("ja", "en") if corpus == "massive" else (lang,):
        rows = read(data, f"{corpus}/{language}.dev")
        inside = [row for row in rows if row["labels"]["intent"] in pools]
        outside = [row for row in rows if row["labels"]["intent"] not in pools]
        count = _CORPUS_QUERIES if language == lang else _CORPUS_QUERIES // 4
        rows = chance.sample(inside, count) + chance.sample(outside, count // 8)
        queries += [Query(Text(row["text"], language), {row["labels"]["intent"]}) for row in rows]
    for sizes in (1,), (3,), (10,), (30,), (300,), (1, 1, 2, 5, 30):
        entries = {key: Document(pool[: chance.choice(sizes)]) for key, pool in pools.items()}
        name = f"{corpus} {lang}, {'/'.join(map(str, dict.fromkeys(sizes)))}"
        yield Sheet(name, entries, queries, 0.04 if min(sizes) < 10 else 0.1)


def joined(sheet: Sheet, intents: Sheet, chance: random.Random) -> Sheet:
    """A sheet in a bot that also has intents."""
    entries = sheet.entries | {key: intents.entries[key] for key in list(intents.entries)[:20]}
    asked = [query for query in intents.queries if query.right & entries.keys()]
    queries = [query for query in sheet.queries if not query.topic] + chance.sample(asked, 60)
    return Sheet(f"{sheet.name}, with intents", entries, queries, 0.3)


def fitting_sheets(data: Path) -> list[Sheet]:
    chance = random.Random(0)
    sheets = []
    for corpus, lang in ("clinc150", "en"), ("massive", "ja"), ("massive", "en"):
        sheets += corpus_sheets(data, corpus, lang, chance)
    by_name = {sheet.name: sheet for sheet in sheets}
    for sheet in written_sheets(data):
        intents = by_name[f"massive {sheet.queries[0].text.lang}, 30"]
        sheets += [sheet, strays(data, sheet, chance), joined(sheet, intents, chance)]
        for size in 3, 5, 8, 12, 20, 30, 100, 300:
            if size < len(sheet.entries):
                sheets += smaller(data, sheet, size, chance)
    return sheets


def ellipsis_examples(data: Path) -> dict[Text, bool]:
    """Questions that leave their subject out, and texts that don't."""
    chance, examples = random.Random(0), {}
    for sheet in written_sheets(data):
        examples |= {entry.questions[0]: False for entry in sheet.entries.values()}
    for place, lang in enumerate(("ja", "en")):
        rows = read(data, f"massive/{lang}.dev") + read(data, f"ms-personality-chat/{lang}.dev")
        examples |= {Text(row["text"], lang): False for row in chance.sample(rows, 300)}
        examples |= {Text(row[place], lang): False for row in _table("remarks")}
        examples |= {Text(row[place], lang): True for row in _table("elliptical")}
    for name in "helpdesk", "city":  # Terse, but with a subject.
        texts = [text for row in _table(name, _ENCODER_QUERIES) for text in row[1:4]]
        examples |= {Text(text, "en" if text.isascii() else "ja"): False for text in texts}
    rows = chance.sample(read(data, "clinc150/en.dev"), 300)
    return examples | {Text(row["text"], "en"): False for row in rows}
