"""The slot values of the training data, which the tagger is nudged towards."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from dialogue_models.understander.arrays import Array, Floats, from_strings, to_strings
from dialogue_models.understander.rows import Row, Words
from dialogue_models.understander.tagging import Unit, split_units, to_tags

_LONGEST = 16
"""In units."""


class Gazetteer:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._values: dict[str, list[tuple[int, float]]] = {}
        entries = arrays["value_tags"].tolist(), arrays["value_shares"].tolist()
        for value, tag, share in zip(to_strings(arrays["values"]), *entries, strict=True):
            self._values.setdefault(value, []).append((tag, share))
        self._beginnings = {value[:2] for value in self._values}

    def occurrences(self, words: Words, units: Sequence[Unit]) -> Iterator[tuple[str, int, int]]:
        """Each known value among the units, with its start and end."""
        texts = _texts(words, units)
        for start in range(len(texts)):
            value = ""
            for end, text in enumerate(texts[start : start + _LONGEST], start + 1):
                value += text
                if value in self._values:
                    yield value, start, end
                elif len(value) > 1 and value[:2] not in self._beginnings:
                    break

    def bonus(self, words: Words, units: Sequence[Unit], tags: int) -> Floats:
        """Shaped (units, tags): the share of a value's occurrences that were marked so."""
        bonus = np.zeros((len(units), tags), np.float32)
        for value, start, end in self.occurrences(words, units):
            for tag, share in self._values[value]:
                for place in range(start, end):
                    column = tag + (place > start)
                    bonus[place, column] = max(bonus[place, column], share)
        return bonus


def fit_gazetteer(rows: Sequence[Row], names: Sequence[str]) -> dict[str, Array]:
    tagged = [
        (row, split_units(row.text, row.words)) for row in rows if names and row.slots is not None
    ]
    marked: Counter[tuple[str, int]] = Counter()
    for row, units in tagged:
        texts = _texts(row.words, units)
        for slot in row.slots or ():
            tags = to_tags(units, [slot], names)
            if found := [(text, tag) for text, tag in zip(texts, tags, strict=True) if tag]:
                marked["".join(text for text, _ in found), found[0][1]] += 1
    arrays = {
        "values": from_strings(value for value, _ in marked),
        "value_tags": np.array([tag for _, tag in marked], np.int32),
        "value_shares": np.ones(len(marked)),
    }
    find = Gazetteer(arrays).occurrences
    seen = Counter(value for row, units in tagged for value, _, _ in find(row.words, units))
    shares = [count / (max(seen[value], count) + 0.5) for (value, _), count in marked.items()]
    return arrays | {"value_shares": np.array(shares, np.float16)}


def _texts(words: Words, units: Sequence[Unit]) -> list[str]:
    return [words[word][0] if place < 0 else words[word][0][place] for word, place, _, _ in units]
