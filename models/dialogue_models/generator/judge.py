"""How well a sentence fits as part of the next reply, judged from the encoder's meanings."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from dialogue_models.encoder.model import Floats
from dialogue_models.generator.conditions import EARLIER_MEANING, Conditions
from dialogue_models.onnx_session import open_session

GOOD_MOOD, BAD_MOOD = "mood=good", "mood=bad"
_CHEERFUL = 1.1
"""In log odds: how much better a cheerful sentence suits good news than bad."""


class Judge:
    def __init__(self, graph: bytes, conditions: Conditions, openings: Mapping[str, int]) -> None:
        """`openings` counts the sentences that the voice most often starts with."""
        self._session, self._conditions, self._openings = open_session(graph), conditions, openings
        self.is_cheerful = lru_cache(maxsize=1024)(self._is_cheerful)

    def fit(self, conditions: Floats, sentences: Iterable[str]) -> dict[str, float]:
        """For each, the log odds that the voice would say it here and not just anywhere.

        A sentence that suits any turn gets about 0. It must suit both the whole turn and the labels
        alone, since the meaning of "the wedding's off" would otherwise outvote its mood.
        """
        views, texts = np.stack([conditions, conditions]), list(sentences)
        views[1, : EARLIER_MEANING.stop] = 0
        return dict(zip(texts, self._score(views, texts).min(0).tolist(), strict=True))

    def openings(self, conditions: Floats) -> list[str]:
        """The voice's common openings, likeliest here first."""
        fits = self.fit(conditions, self._openings)
        return sorted(fits, key=lambda one: -fits[one] - math.log(self._openings[one]))

    def _is_cheerful(self, sentence: str) -> bool:
        """Never, if the voice wasn't conditioned on moods."""
        views = np.stack([self._conditions.of_labels({mood: 1}) for mood in (GOOD_MOOD, BAD_MOOD)])
        [good], [bad] = self._score(views, [sentence])
        return bool(good - bad > _CHEERFUL)

    def _score(self, two_views: Floats, sentences: list[str]) -> Floats:
        meanings = np.array([[*map(self._conditions.meaning, sentences)]] * 2)
        inputs = {"conditions": two_views, "sentences": meanings}
        scores: Floats = self._session.run(None, inputs)[0]
        return scores
