"""How likely each document is to be the one that was asked for, or none of them.

It is a multinomial logit over the shortlist, in which "none" scores zero.
"""

import json
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dialogue_models.search.index import FEATURES, Index, Scan
from dialogue_models.search.postings import Numbers
from dialogue_models.search.texts import Analysis
from dialogue_models.understander.arrays import Array, Floats

WEIGHTS = Path(__file__).with_name("weights.json")
_OWN = ("whitened", "gist", "bm25", "constant", "rarity", "unseen", "documents", "elliptical")
_TOPICS = ("whitened", "gist", "bm25")
FOLLOW_UP_FEATURES = (*_OWN, *(f"topic's {name}" for name in _TOPICS), "is the topic", "as if new")


class Weights(NamedTuple):
    same_language: Array
    other_language: Array
    words_only: Array
    """For a language that the encoder doesn't know."""
    follow_up: Array
    ellipsis: Array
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
    fitted["ellipsis"] = np.array(fitted["ellipsis"])
    return Weights(**fitted)


class Ranker:
    def __init__(self, index: Index, weights: Weights) -> None:
        self.index, self.weights = index, weights

    def rank(self, query: Analysis, languages: Collection[str]) -> list[Hit]:
        """Best first. `languages` are those that the query may be in."""
        scan = self.index.scan(query)
        documents = self.index.shortlist(scan)
        features = self.index.features(scan, documents)
        return _hits(documents, self._scores(scan, documents, features, languages))

    def rank_after(
        self, query: Analysis, languages: Collection[str], topic: int, question: Analysis
    ) -> list[Hit]:
        """The same for a query that may be a new question or may follow up the document `topic`."""
        documents, fixed, features = self.follow_ups(query, languages, topic, question)
        return _hits(documents, np.logaddexp(*(fixed + features @ self.weights.follow_up)))

    def _scores(
        self, scan: Scan, documents: Numbers, features: Floats, languages: Collection[str]
    ) -> Array:
        weights = self.weights
        if not scan.vector.any():
            return features @ weights.words_only
        foreign = [self.index.languages[number].isdisjoint(languages) for number in documents]
        return np.where(
            foreign, features @ weights.other_language, features @ weights.same_language
        )

    def follow_ups(
        self, query: Analysis, languages: Collection[str], topic: int, question: Analysis
    ) -> tuple[Numbers, Array, Array]:
        """Documents, and two rows for each: as a follow-up's answer, and as a new question's.

        The rows' fixed scores are shaped (2, documents), and their features (2, documents, ...).
        """
        scan, earlier = self.index.scan(query), self.index.scan(question)
        documents = np.union1d(self.index.shortlist(scan), self.index.shortlist(earlier))
        own, others = self.index.features(scan, documents), documents != topic
        related = self.index.features(earlier, documents) * others[:, None]
        features = np.zeros((2, len(documents), len(FOLLOW_UP_FEATURES)))
        features[0, :, :-1] = np.column_stack(
            [_columns(own, _OWN), _columns(related, _TOPICS), ~others]
        )
        features[1, :, -1] = own[:, FEATURES.index("underspecified")]
        fresh = self._scores(scan, documents, own, languages)
        return documents, np.stack([0 * fresh, fresh]), features


def _columns(features: Floats, names: Sequence[str]) -> Floats:
    return features[:, [FEATURES.index(name) for name in names]]


def _hits(documents: Numbers, scores: Array) -> list[Hit]:
    odds = np.exp(scores)
    order = (-odds).argsort(kind="stable")
    return list(map(Hit, documents[order].tolist(), (odds[order] / (1 + odds.sum())).tolist()))
