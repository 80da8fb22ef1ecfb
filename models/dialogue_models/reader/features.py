"""From a question and an utterance to the network's inputs, for training and serving alike.

The network reads pieces but tags *units*: words, numbers and single Japanese characters. A piece
often straddles a value's edge (人で in 3人で), so tags on pieces couldn't mark the value.
"""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from dialogue_models.encoder.vocabulary import END, START, load_vocabulary

WINDOW = 96
"""The pieces of an utterance that one pass reads. A longer one takes overlapping passes."""
_OVERLAP = 12
_QUESTION_HEAD, _QUESTION_TAIL = 6, 16

QUESTION, UTTERANCE, LAST = range(3)
_DEEPEST = 3
_HIRAGANA = range(0x3040, 0x30A0)
PLACES = (_DEEPEST + 1) ** 2
CHARACTERS = len(_HIRAGANA) + 4

_MARKS = "\u0300-\u036f\u3099\u309a\ufe0f\uff9e\uff9f"
_UNIT = re.compile(rf"(?:[A-Za-zＡ-Ｚａ-ｚÀ-ÖØ-öø-ɏ][{_MARKS}]*)+|\d+|\S[{_MARKS}]*")


class Window(NamedTuple):
    ids: list[int]
    """START, the question, END, some of the utterance, END."""
    segments: list[int]
    """For each id: QUESTION, UTTERANCE or LAST."""
    units: list[tuple[int, int, int]]
    """For each unit: its piece's index in `ids`, its place in that piece, and its character."""


class Features(NamedTuple):
    spans: list[tuple[int, int]]
    """Each unit's code points in the utterance."""
    windows: list[Window]
    """They hold each unit once, in order. Empty if there is nothing to read."""


def featurise(question: str, text: str) -> Features:
    vocabulary = load_vocabulary()
    ids, piece_spans = vocabulary.split(_without_shouting(text))
    if not ids:
        return Features([], [])
    asked = vocabulary.ids(_without_shouting(question))
    del asked[_QUESTION_HEAD:-_QUESTION_TAIL]
    prefix = [START, *asked, END]

    spans = [match.span() for match in _UNIT.finditer(text)]
    ends = [end for _, end in piece_spans]
    pieces = [min(bisect_right(ends, start), len(ids) - 1) for start, _ in spans]
    windows = []
    for read, tagged in _passes(len(ids)):
        shift = len(prefix) - read.start
        units = [
            (pieces[n] + shift, _place(pieces, n), _character(text[spans[n][0]]))
            for n in range(bisect_left(pieces, tagged.start), bisect_left(pieces, tagged.stop))
        ]
        if units:
            segments = [QUESTION] * len(prefix) + [UTTERANCE] * len(read) + [LAST]
            windows.append(Window([*prefix, *ids[read.start : read.stop], END], segments, units))
    return Features(spans, windows)


def _passes(count: int) -> list[tuple[range, range]]:
    """The pieces that each pass reads, and those of them that it tags."""
    if count <= WINDOW:
        return [(range(count), range(count))]
    passes = -(-count // (WINDOW - 2 * _OVERLAP))
    edges = [count * n // passes for n in range(passes + 1)]
    return [
        (range(max(start - _OVERLAP, 0), min(end + _OVERLAP, count)), range(start, end))
        for start, end in pairwise(edges)
    ]


def _without_shouting(text: str) -> str:
    """Capitals shatter into pieces that mean nothing. Offsets must survive, which İ's don't."""
    return text.lower() if text.isupper() and len(text.lower()) == len(text) else text


def _place(pieces: list[int], n: int) -> int:
    before = n - bisect_left(pieces, pieces[n])
    after = bisect_right(pieces, pieces[n]) - n - 1
    return min(before, _DEEPEST) * (_DEEPEST + 1) + min(after, _DEEPEST)


def _character(first: str) -> int:
    """Each hiragana, since particles end values; else a digit, Latin, other letter or sign."""
    if ord(first) in _HIRAGANA:
        return 4 + _HIRAGANA.index(ord(first))
    if first.isalpha():
        return 1 if first.isascii() else 2
    return 0 if first.isdigit() else 3
