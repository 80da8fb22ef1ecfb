"""Scoring labels from the encoder's vector for a sentence."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dialogue_models.understander.arrays import Array, Floats


class Similarities(NamedTuple):
    """Each array has every task's labels, end to end."""

    discriminants: Floats
    """From a linear discriminant analysis, scaled to a spread of about 1."""
    nearest: Floats
    """The cosine with the label's nearest example."""
    outside: float
    """The cosine with the nearest example that the user marked out of scope, or 0."""


class EncoderScorer:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._planes = arrays["discriminant_weights"] * arrays["discriminant_scales"]
        self._bias = arrays["discriminant_bias"]
        self._basis = arrays["example_basis"].astype(np.float32)
        self._examples = arrays["examples"] * arrays["example_scales"]
        self._members, self._starts = arrays["members"], arrays["member_starts"]

    def __call__(self, sentence: Floats) -> Similarities:
        # The sentence has a vector from each of several layers, and the last holds its meaning.
        cosines = self._examples @ (sentence[-len(self._basis) :] @ self._basis)
        nearest = np.maximum.reduceat(cosines.take(self._members), self._starts)
        return Similarities(sentence @ self._planes + self._bias, nearest[:-1], float(nearest[-1]))
