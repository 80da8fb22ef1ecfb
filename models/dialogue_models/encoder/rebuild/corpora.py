"""Reading the public corpora, which are gzipped JSON Lines in a folder each."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def read(data: Path, corpus: str, language: str) -> list[dict[str, Any]]:
    with gzip.open(data / corpus / f"{language}.train.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def english_texts(data: Path) -> Iterator[str]:
    for corpus in ("mintaka", "ms-personality-chat", "restaurants-8k"):
        yield from (row["text"] for row in read(data, corpus, "en"))
    for corpus in ("sgd", "self-dialogue", "primock57"):
        for row in read(data, corpus, "en")[:8000]:
            yield from (turn["text"] for turn in row["turns"])
