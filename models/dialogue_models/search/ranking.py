"""How likely each document is to be the one that was asked for, or none of them.

It is a multinomial logit over the shortlist, in which "none" scores zero.
"""

import json
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dialogue_models.search.index import FEATURES, Index, Scan
from dialogue_models.search.postings import Numbers
from dialogue_models.search.texts import Analysis
from dialogue_models.understander.arrays import Array, Floats

WEIGHTS = Path(__file__).with_name("weights.json")
ENCODER_LANGUAGES = ("ja", "en")
FOLLOW_UP_FEATURES = (
    *("whitened", "gist", "bm25", "constant", "rarity", "unseen", "documents"),
    *("topic's whitened", "topic's bm25", "is the topic"),
)


class Weights(NamedTuple):
    same_language: Array
    other_language: Array
    words_only: Array
    """For a language that the encoder doesn't know."""
    follow_up: Array
    answer: float
    """The least probability at which a document is the answer."""
    offer: float
    """The least probability that three documents must share to be offered."""


class Hit(NamedTuple):
    document: int
    probability: float


@cache
def shipped_weights() -> Weights:
    fitted = json.loads(WEIGHTS.read_bytes())
    for name, value in fitted.items():
        if isinstance(value, dict):
            names = FOLLOW_UP_FEATURES if name == "follow_up" else FEATURES
            fitted[name] = np.array([value[feature] for feature in names])
    return Weights(**fitted)


class Ranker:
    def __init__(self, index: Index, weights: Weights) -> None:
        self.index, self.weights = index, weights

    def rank(self, query: Analysis, languages: Collection[str]) -> list[Hit]:
        """Best first. `languages` are those that the query may be in."""
        scan = self.index.scan(query)
        documents = self.index.shortlist(scan)
        return _hits(documents, self.scores(scan, documents, languages))

    def rank_after(
        self, query: Analysis, languages: Collection[str], topic: int, question: Analysis
    ) -> list[Hit]:
        """The same for a query that may be a new question or may follow up the document `topic`."""
        documents, fresh, features = self.follow_ups(query, languages, topic, question)
        return _hits(documents, np.logaddexp(fresh, features @ self.weights.follow_up))

    def scores(self, scan: Scan, documents: Numbers, languages: Collection[str]) -> Array:
        features, weights = self.index.features(scan, documents), self.weights
        if not scan.vector.any():
            return features @ weights.words_only
        foreign = [self.index.languages[number].isdisjoint(languages) for number in documents]
        return np.where(
            foreign, features @ weights.other_language, features @ weights.same_language
        )

    def follow_ups(
        self, query: Analysis, languages: Collection[str], topic: int, question: Analysis
    ) -> tuple[Numbers, Array, Floats]:
        """Documents, their scores for the query alone, and their FOLLOW_UP_FEATURES."""
        scan, earlier = self.index.scan(query), self.index.scan(question)
        documents = np.union1d(self.index.shortlist(scan), self.index.shortlist(earlier))
        columns = {"is the topic": documents == topic}
        for prefix, one in ("", scan), ("topic's ", earlier):
            for name, column in zip(FEATURES, self.index.features(one, documents).T, strict=True):
                columns[prefix + name] = column
        features = np.stack([columns[name] for name in FOLLOW_UP_FEATURES], 1)
        return documents, self.scores(scan, documents, languages), features


def _hits(documents: Numbers, scores: Array) -> list[Hit]:
    odds = np.exp(scores)
    order = (-odds).argsort(kind="stable")
    return list(map(Hit, documents[order].tolist(), (odds[order] / (1 + odds.sum())).tolist()))
