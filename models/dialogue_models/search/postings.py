"""An inverted index, and the two ways of scoring a query's terms against it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from dialogue_models.understander.arrays import Floats

Numbers = NDArray[np.intp]
_SATURATION, _LENGTH_SHARE = 0.9, 0.4
"""BM25's k1 and b."""


class Postings:
    """For each term, the documents that have it and how often."""

    def __init__(self, documents: Iterable[Sequence[str]]) -> None:
        numbers: dict[str, int] = defaultdict(count().__next__)
        terms: list[int] = []
        lengths = []
        for document in documents:
            terms += map(numbers.__getitem__, document)
            lengths.append(len(document))
        self.numbers = dict(numbers)
        self.size, self.lengths = len(lengths), np.array(lengths)
        owners = np.repeat(np.arange(self.size), lengths)
        pairs, counts = np.unique(np.array(terms, int) * self.size + owners, return_counts=True)
        self.documents = (pairs % self.size).astype(np.int32)
        self.values = counts.astype(np.float32)
        # One more term, which is in no document, stands for every unknown one.
        self.frequencies = np.bincount(pairs // self.size, minlength=len(numbers) + 1)
        self._starts = [0, *self.frequencies.cumsum().tolist()]
        odds = (self.size - self.frequencies + 0.5) / (self.frequencies + 0.5)
        self.idf: Floats = np.log1p(odds, dtype=np.float32)

    def find(self, terms: Iterable[str]) -> Numbers:
        """The number of each distinct term."""
        unknown = len(self.numbers)
        return np.array([self.numbers.get(term, unknown) for term in dict.fromkeys(terms)], np.intp)

    def saturate(self) -> None:
        """Make `sum` give BM25, with each term's value between 0 and 1."""
        relative = self.lengths[self.documents] / max(self.lengths.mean(), 1)
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative)
        self.values /= self.values + damping

    def normalise(self) -> None:
        """Make `sum` give a cosine, with each term weighing its IDF."""
        values = np.repeat(self.idf, self.frequencies)
        lengths = np.sqrt(np.bincount(self.documents, values * values, self.size))
        self.values = (values / lengths[self.documents]).astype(np.float32)

    def sum(self, terms: Numbers, weights: Floats) -> Floats:
        """For each document, the weighted sum of its values for these terms."""
        parts = [slice(self._starts[term], self._starts[term + 1]) for term in terms.tolist()]
        documents = np.concatenate([self.documents[part] for part in parts])
        values = np.concatenate([self.values[part] for part in parts])
        values *= np.repeat(weights, self.frequencies[terms])
        return np.bincount(documents, values, self.size).astype(np.float32)

    def by_document(self) -> tuple[Numbers, Numbers, Floats]:
        """Where each document starts, and then the terms and values in that order."""
        order = self.documents.argsort(kind="stable")
        terms = np.repeat(np.arange(len(self.frequencies)), self.frequencies)
        sizes = np.bincount(self.documents, minlength=self.size)
        return np.append(0, sizes.cumsum()), terms[order], self.values[order]


def spans(starts: Numbers, chosen: Numbers) -> tuple[Numbers, Numbers]:
    """The places from `starts[i]` up to `starts[i + 1]` for each chosen i, and their counts."""
    sizes = starts[chosen + 1] - starts[chosen]
    shifts = np.repeat(starts[chosen] - sizes.cumsum() + sizes, sizes)
    return np.arange(len(shifts)) + shifts, sizes
