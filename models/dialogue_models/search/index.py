"""Measures of how well a query matches each document, by words and by meaning."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dialogue_models.search.postings import Numbers, Postings, spans
from dialogue_models.search.texts import Analysis, Text
from dialogue_models.understander.arrays import Array, Floats, unit_length
from dialogue_models.understander.tagging import UNSPACED

_MATCHES = ("nearest", "whitened", "gist", "grams", "bm25", "constant")
FEATURES = (
    *_MATCHES,
    *(f"{name} × support" for name in _MATCHES),
    *("vote", "has answer", "rarity", "unseen", "documents", "elliptical", "underspecified"),
)
"""The README beside this file describes them."""
_SHORTLIST = 24
_MOST_NEIGHBOURS = 192
_RIDGE = 0.4
_MOST_WORDS = 100
_ANSWER_SHARE = 0.7


class Document(NamedTuple):
    questions: Sequence[Text]
    """At least one."""
    answers: Sequence[Text] = ()


class Scan(NamedTuple):
    """A query's scores against the whole index."""

    vector: Floats
    cosines: Floats
    """For each question."""
    grams: Floats
    """For each question."""
    gists: Floats
    """For each document."""
    bm25: Floats
    """For each document."""
    rarity: float
    unseen: float
    elliptical: float


class Index:
    """Safe to share between threads."""

    def __init__(
        self, documents: Sequence[Document], analyses: Mapping[Text, Analysis], ellipsis: Array
    ) -> None:
        """`ellipsis` is a logistic regression, bias last, that knows "how much is it?"."""
        questions = [analyses[text] for one in documents for text in one.questions]
        self._sizes = np.array([len(one.questions) for one in documents])
        self._starts = np.append(0, self._sizes.cumsum())
        self._owners = np.repeat(np.arange(len(documents)), self._sizes)
        self._has_answer = np.array([bool(one.answers) for one in documents])
        self.languages = [{text.lang for text in one.questions} for one in documents]

        self._vectors = np.array([question.vector for question in questions], np.float32)
        asked = unit_length(np.add.reduceat(self._vectors, self._starts[:-1]))
        answers = np.zeros_like(asked)
        for total, document in zip(answers, documents, strict=True):
            for text in document.answers:
                total += analyses[text].vector
        self._gists = unit_length(asked + _ANSWER_SHARE * unit_length(answers))
        self._ellipsis = ellipsis.astype(np.float32)
        self._elliptical = np.maximum.reduceat(
            self._how_elliptical(self._vectors), self._starts[:-1]
        )
        self._whitening = _whitening(self._vectors)
        self._whitened = unit_length(self._gists @ self._whitening)

        self._words = Postings(
            " ".join(analyses[text].terms for text in (*one.questions, *one.answers)).split()
            for one in documents
        )
        self._words.saturate()
        self._grams = Postings(_grams(question.terms.split()) for question in questions)
        self._grams.normalise()
        self._question_grams = self._grams.by_document()

    def scan(self, query: Analysis) -> Scan:
        """The query needs at least one word. With a vector of zeros, only its words count."""
        words = query.terms.split()[:_MOST_WORDS]
        terms, grams = self._words.find(words), self._grams.find(_grams(words))
        weights = self._words.idf[terms]
        shares = weights**1.5 / (weights**1.5).sum()  # Politeness adds many common words.
        vector = query.vector.astype(np.float32)
        return Scan(
            vector,
            cosines=np.vecdot(self._vectors, vector),
            grams=self._grams.sum(grams, unit_length(self._grams.idf[grams])),
            gists=np.vecdot(self._gists, vector),
            bm25=self._words.sum(terms, shares),
            rarity=np.log1p(weights.sum() / self._words.idf[-1]),
            unseen=shares[self._words.frequencies[terms] == 0].sum(),
            elliptical=float(self._how_elliptical(vector)),
        )

    def _how_elliptical(self, vectors: Floats) -> Floats:
        odds: Floats = np.exp(vectors @ self._ellipsis[:-1] + self._ellipsis[-1])
        return odds / (1 + odds)

    def shortlist(self, scan: Scan) -> Numbers:
        """The documents that are worth a closer look, in the index's order."""
        nearest = np.maximum.reduceat(scan.cosines + scan.grams / 2, self._starts[:-1])
        return _greatest(nearest + scan.gists + scan.bm25, _SHORTLIST)

    def features(self, scan: Scan, documents: Numbers) -> Floats:
        """Shaped (documents, FEATURES)."""
        questions, sizes = spans(self._starts, documents)
        firsts, ones = sizes.cumsum() - sizes, np.ones(len(documents))
        matches = np.array(
            [
                np.maximum.reduceat(scan.cosines[questions], firsts),
                self._whitened[documents] @ unit_length(scan.vector @ self._whitening),
                scan.gists[documents],
                np.maximum.reduceat(scan.grams[questions], firsts),
                scan.bm25[documents],
                ones,
            ]
        )
        support = 1 - 1 / np.sqrt(sizes)
        others = [
            self._votes(scan)[documents] * support if support.any() else support,
            self._has_answer[documents],
            *np.outer([scan.rarity, scan.unseen, np.log(len(self._sizes)), scan.elliptical], ones),
            np.maximum(scan.elliptical - self._elliptical[documents], 0) ** 2,
        ]
        return np.vstack([matches, matches * support, others], dtype=np.float32).T

    def _votes(self, scan: Scan) -> Array:
        """Kernel ridge regression on the nearest questions, which learns what tells them apart."""
        likeness = scan.cosines * scan.cosines * scan.cosines + scan.grams
        near = _greatest(likeness, min(32 + 4 * self._sizes.max(), _MOST_NEIGHBOURS))
        starts, all_grams, values = self._question_grams
        places, sizes = spans(starts, near)
        grams, columns = np.unique(all_grams[places], return_inverse=True)
        rows = np.zeros((len(near), len(grams)), np.float32)
        rows[np.repeat(np.arange(len(near)), sizes), columns] = values[places]
        vectors = self._vectors[near] * scan.vector.any()
        cosines = vectors @ vectors.T
        kernel = cosines * cosines * cosines + rows @ rows.T + _RIDGE * np.eye(len(near))
        shares = np.linalg.solve(kernel, likeness[near])
        return np.bincount(self._owners[near], shares, len(self._sizes))


def _whitening(vectors: Floats) -> Floats:
    """A map that plays down what the questions share. With few of them it changes little."""
    moments = vectors.T @ vectors + (2 + len(vectors) / 256) * np.eye(vectors.shape[1])
    return np.linalg.cholesky(np.linalg.inv(moments)).astype(np.float32)


def _grams(words: Sequence[str]) -> list[str]:
    """Pairs of words, and runs of letters, which match across compounds, endings and typos."""
    grams = [f"{first} {second}" for first, second in pairwise(["", *words, ""])]
    for word in words:
        starts = range(max(len(word) - 1, 1))
        if UNSPACED.match(word):
            grams += [word[start : start + 2] for start in starts]
            grams += [letter for letter in word if letter >= "\u3400"]
        else:
            marked = f"<{word}>"
            grams += [marked[start : start + 4] for start in starts]
    return grams


def _greatest(scores: Floats, count: int) -> Numbers:
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.sort(np.argpartition(scores, -count)[-count:])
