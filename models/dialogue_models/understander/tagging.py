"""Slots as begin/inside tags on units: the characters of Japanese words, and other words whole."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialogue_models.data.markup import Span
from dialogue_models.understander.arrays import Floats
from dialogue_models.understander.rows import Words

UNSPACED = re.compile("[ぁ-ヿ々〆\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]")
# Tag 0 is outside any slot; slot n begins with tag 2n + 1 and continues with tag 2n + 2.
_FORBIDDEN = -1e4
_BEAM = 12.0


class Unit(NamedTuple):
    word: int
    """Which word it is part of."""
    place: int
    """Which of the word's characters it is, or -1 for the whole word."""
    start: int
    end: int


def split_units(text: str, words: Words) -> list[Unit]:
    units = []
    for index, (word, start, end, _, _) in enumerate(words):
        spans = _characters(text, start, end) if len(word) > 1 and UNSPACED.search(word) else []
        if len(spans) == len(word):
            units += [Unit(index, place, *span) for place, span in enumerate(spans)]
        else:
            units.append(Unit(index, -1, start, end))
    return units


def _characters(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The spans of a word's characters, where ｶﾞ is one and a recogniser's space is none."""
    spans: list[tuple[int, int]] = []
    for position in range(start, end):
        kind = unicodedata.category(text[position])[0]
        if spans and (kind == "M" or text[position] in "ﾞﾟ"):
            spans[-1] = spans[-1][0], position + 1
        elif kind not in "ZPC":
            spans.append((position, position + 1))
    return spans


def to_tags(units: Sequence[Unit], slots: Sequence[Span], names: Sequence[str]) -> list[int]:
    tags = [0] * len(units)
    for name, start, end in slots:
        if name in names:
            inside = [n for n, unit in enumerate(units) if unit.start < end and start < unit.end]
            for index in inside:
                tags[index] = 2 * names.index(name) + (1 if index == inside[0] else 2)
    return tags


def to_spans(units: Sequence[Unit], tags: Sequence[int], names: Sequence[str]) -> list[Span]:
    spans: list[Span] = []
    for unit, tag in zip(units, tags, strict=True):
        if tag % 2:
            spans.append(Span(names[tag // 2], unit.start, unit.end))
        elif tag:
            spans[-1] = spans[-1]._replace(end=unit.end)
    return spans


def grammar(slot_count: int) -> Floats:
    """Scores, from tag by to tag, that let a slot continue only after it has begun."""
    tags = np.arange(2 * slot_count + 1)
    slot = (tags + 1) // 2
    continues = (tags > 0) & (tags % 2 == 0)
    return np.where(continues & (slot[:, None] != slot), _FORBIDDEN, 0).astype(np.float32)


def best_probability(scores: Floats, transitions: Floats) -> float:
    """The probability of the sequence that `best_tags` finds, by the forward algorithm."""
    tags = _plausible(scores)
    if len(tags) == 1:
        return 1.0
    steps = np.exp(scores[:, tags] - scores.max(1, keepdims=True), dtype=np.float64)
    moves = np.exp(transitions[tags][:, tags], dtype=np.float64)
    best = every = moves[0] * steps[0]
    for step in steps[1:]:
        step /= every.sum()  # The same factor on both, which keeps them in range.
        best, every = (best[:, None] * moves).max(0) * step, every @ moves * step
    return float(best.max() / every.sum())


def _plausible(scores: Floats) -> NDArray[np.intp]:
    """The tags that come near the best on some unit, and those that lead to them."""
    close = (scores >= scores.max(1, keepdims=True) - _BEAM).any(0)
    close[0] = True
    close[1::2] |= close[2::2]
    return np.flatnonzero(close)


def best_tags(scores: Floats, transitions: Floats) -> list[int]:
    """Viterbi search over (units, tags) scores, starting from outside any slot."""
    tags = _plausible(scores)
    if len(tags) == 1:
        return [0] * len(scores)
    scores, arrivals = scores[:, tags], transitions[tags][:, tags].T
    totals = [arrivals[:, 0] + scores[0]]
    for step in scores[1:]:
        totals.append((arrivals + totals[-1]).max(1) + step)
    path = [totals.pop().argmax()]
    for total in reversed(totals):
        path.append((arrivals[path[-1]] + total).argmax())
    return [int(tags[index]) for index in reversed(path)]
