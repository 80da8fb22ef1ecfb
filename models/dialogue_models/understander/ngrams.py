"""A linear model over word and character n-grams and the sentence's vector."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from dialogue_models.understander.arrays import Array, Floats, to_strings
from dialogue_models.understander.rows import Words
from dialogue_models.understander.tagging import UNSPACED


def ngrams(words: Words) -> tuple[list[str], list[str]]:
    """The distinct n-grams of words, and those of characters."""
    forms = [word[3] or word[0] for word in words]
    whole = [f"|{form}" for form in forms]
    whole += [f"{first}|{second}" for first, second in pairwise(["^", *forms, "$"])]
    texts = [word[0] for word in words]
    if UNSPACED.search(joined := "".join(texts)):
        # Recognisers and typists disagree about kanji, but seldom about the reading.
        whole += [f"~{word[4]}" for word in words if word[4]]
        runs, sizes = [f" {joined} "], (1, 2, 3)
    else:
        runs, sizes = [f" {text} " for text in texts], (2, 3, 4)
    letters = [run[at : at + n] for run in runs for n in sizes for at in range(len(run) - n + 1)]
    return list(dict.fromkeys(whole)), list(dict.fromkeys(letters))


def _hashes(grams: list[str]) -> Array:
    # Python hashes a string's bytes in memory, which are the same for "ab" and 扡.
    return np.array([hash(gram) ^ len(gram) for gram in grams])


class NgramTable:
    """Numbers and weighs n-grams. Number 0 is any that training never saw."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        # Sorted 64-bit hashes take a tenth of the memory of a dict of the strings.
        hashes = _hashes(["", *to_strings(arrays["ngrams"])])
        self._numbers = hashes.argsort()
        self._hashes = hashes[self._numbers]
        self._rarity = arrays["rarity"].astype(np.float32)

    def __call__(self, words: Words) -> tuple[Array, Floats]:
        whole, letters = ngrams(words)
        hashes = _hashes(whole + letters)
        places = self._hashes[:-1].searchsorted(hashes)
        numbers = self._numbers[places] * (self._hashes[places] == hashes)
        values = self._rarity[numbers]
        # Unseen n-grams count in the length, so an unfamiliar sentence scores low for every label.
        for group in values[: len(whole)], values[len(whole) :]:
            group /= np.sqrt(group @ group)
        return numbers, values


class NgramScorer:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._table = NgramTable(arrays)
        # Each n-gram has a run of weights, for the few labels that it says anything about.
        self._counts = arrays["ngram_counts"].astype(np.int32)
        self._ends = self._counts.cumsum()
        self._labels, self._weights = arrays["ngram_labels"], arrays["ngram_weights"]
        self._scales = arrays["ngram_scales"]
        self._sentence_weights, self._bias = arrays["sentence_weights"], arrays["bias"]
        self.centres = arrays["centres"]
        """The direction of each label's sentences."""
        self.support = arrays["support"]
        """How many rows each label has in a language."""

    def __call__(self, words: Words, sentence: Floats) -> tuple[Floats, float]:
        """Every task's margins, end to end, and the share of the n-grams that training saw."""
        numbers, values = self._table(words)
        counts = self._counts[numbers]
        ends = counts.cumsum()
        places = (self._ends[numbers] - ends).repeat(counts) + np.arange(ends[-1])
        terms = values.repeat(counts) * self._weights.take(places)
        sums = np.bincount(self._labels.take(places), terms, len(self._scales))
        margins = sums.astype(np.float32) * self._scales
        margins += sentence @ self._sentence_weights + self._bias
        seen = values[numbers > 0]
        return margins, float(seen @ seen) / 2
