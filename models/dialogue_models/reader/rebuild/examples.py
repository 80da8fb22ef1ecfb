"""A training example, whose labels travel with its words so that they can be rewritten."""

import gzip
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dialogue_models.reader.labels import ACTS, KINDS, Act, Kind, Role

ANY_ACT = frozenset(ACTS)
ANY_KIND = frozenset(KINDS)


@dataclass(frozen=True, slots=True)
class Part:
    """A value, or the words between values."""

    text: str
    kind: Kind | None = None
    field: str = ""
    """What a question must ask for, for this value to answer it."""
    role: Role = "given"
    answers: bool = False
    opens: bool = False
    """A further request begins here."""
    unlabelled: bool = False
    """It may or may not be a value."""


@dataclass(frozen=True, slots=True)
class Example:
    """Labels are partial: the loss accepts anything that the source leaves open."""

    lang: str
    question: str
    parts: tuple[Part, ...]
    acts: frozenset[Act] = ANY_ACT
    """The act is one of these."""
    unlabelled: frozenset[Kind] = frozenset()
    """The kinds of value that may lie unmarked between the marked ones."""
    finished: bool = True
    requests_labelled: bool = True

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def values(self) -> list[Part]:
        return [part for part in self.parts if part.kind]

    def asked(self, question: str, *fields: str) -> "Example":
        """The same words, said to a question for these fields."""
        parts = [replace(part, answers=part.field in fields) for part in self.parts]
        return replace(self, question=question, parts=tuple(parts))


def acts(*names: Act) -> frozenset[Act]:
    return frozenset(names)


def split_parts(text: str, marks: Iterable[tuple[int, int, Part]]) -> tuple[Part, ...]:
    """Cut a text at marked spans. Of two that overlap, the one listed first stays."""
    kept: list[tuple[int, int, Part]] = []
    for start, end, part in marks:
        if start < end and all(end <= a or b <= start for a, b, _ in kept):
            kept.append((start, end, part))
    parts, done = [], 0
    for start, end, part in sorted(kept, key=lambda mark: mark[0]):
        parts += [Part(text[done:start]), replace(part, text=text[start:end])]
        done = end
    return tuple(part for part in (*parts, Part(text[done:])) if part.text)


def read_rows(data: Path, corpus: str, lang: str, split: str = "train") -> list[dict[str, Any]]:
    with gzip.open(data / corpus / f"{lang}.{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
