"""Tokenised examples, which are all that the understander knows of text."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dialogue_models.data.markup import Span

SLOTS = "slots"
"""The slot tagger's name among the tasks."""
Words = Sequence[tuple[str, int, int, str, str]]
"""Each word's text, start, end, dictionary form and reading. The last two may be empty."""


class Row(NamedTuple):
    text: str
    lang: str
    words: Words
    labels: Mapping[str, str] = {}
    slots: Sequence[Span] | None = None
    outside: bool = False
    """Whether the row is an example of what the bot should turn away."""


class Corpus(NamedTuple):
    train: Sequence[Row]
    dev: Sequence[Row] = ()
    outside: Sequence[Row] = ()
    """Out-of-scope rows to learn from, made up or the user's. They have no labels."""


def word_texts(words: Words) -> tuple[str, ...]:
    """What two spellings of one sentence, such as "Hi!" and "hi", have in common."""
    return tuple(word[0] for word in words)


def task_labels(rows: Iterable[Row]) -> dict[str, list[str]]:
    """Each task's labels, with the slots' names under `SLOTS`."""
    labels: dict[str, set[str]] = {}
    for row in rows:
        for task, label in [*row.labels.items(), *((SLOTS, s.name) for s in row.slots or ())]:
            labels.setdefault(task, set()).add(label)
    return {task: sorted(labels[task]) for task in sorted(labels)}


def main_task(labels: Mapping[str, Sequence[str]]) -> str | None:
    """The task that says what is in scope: `intent`, or else the one with the most labels."""
    tasks = [task for task in labels if task != SLOTS]
    return max(tasks, key=lambda task: (task == "intent", len(labels[task])), default=None)


def folds(rows: Sequence[Row], count: int, seed: int) -> list[int | None]:
    """A fold for each row, spreading every label evenly and keeping equal texts together.

    A label's only text gets None: it can't be held out, since nothing would be left to learn from.
    """
    task = main_task(task_labels(rows)) or ""
    keys = [(row.lang, word_texts(row.words)) for row in rows]
    groups = {
        key: (row.lang, row.labels.get(task, "")) for key, row in zip(keys, rows, strict=True)
    }
    sizes = Counter(groups.values())
    order = [key for key, group in groups.items() if sizes[group] > 1]
    random.Random(seed).shuffle(order)
    order.sort(key=groups.__getitem__)
    fold_of = {key: place % count for place, key in enumerate(order)}
    return [fold_of.get(key) for key in keys]


def split(
    rows: Sequence[Row], numbers: Sequence[int | None], fold: int
) -> tuple[list[Row], list[Row]]:
    """The rows outside the fold, and those in it."""
    pairs = list(zip(rows, numbers, strict=True))
    return [row for row, n in pairs if n != fold], [row for row, n in pairs if n == fold]
