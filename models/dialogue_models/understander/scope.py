"""Whether a text is one that the bot was trained for, judged without out-of-scope examples."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

WEIGHTS = Path(__file__).with_name("scope.json")
"""Two logistic regressions that benchmarks/understander_scope.py fits. A bundle keeps a copy."""
USUAL_THRESHOLD = 0.5


class Evidence(NamedTuple):
    """What is known of a text and its best label."""

    confidence: float
    margin: float
    """The n-gram scorer's: about 1 on the label's examples, and -1 on everything else."""
    familiar: float
    """The share of the text's n-grams that training saw."""
    nonsense: float
    """The share of its letters in words that neither the data nor the lexicon has."""
    likeness: float
    """The cosine between the text's mean word vector and the label's."""
    log_words: float
    log_support: float
    """Of the label's rows in a language. With more, an in-scope text is nearer to one."""
    log_labels: float
    """Of the task's labels. With more, any text is nearer to one."""
    nearest: float = 0.0
    """The encoder's cosine with the label's nearest example."""
    discriminant: float = 0.0
    """The encoder's score for the label."""
    bias: float = 1.0


def fitted_weights() -> dict[str, dict[str, float]]:
    """For `quick` evidence, and for `full` evidence, which has the encoder's."""
    weights: dict[str, dict[str, float]] = json.loads(WEIGHTS.read_bytes())
    return weights


def scope_score(evidence: Evidence, weights: Mapping[str, float]) -> float:
    logit = sum(weight * getattr(evidence, name) for name, weight in weights.items())
    return (1 + math.tanh(logit / 2)) / 2


def choose_threshold(scores: Sequence[float], labels: Sequence[str]) -> float:
    """One half, or less if that would turn away over one in twenty of these held-out rows.

    A label counts as the root of its rows, so that one large, easy label can't hide the others.
    """
    if not scores:
        return USUAL_THRESHOLD
    sizes = Counter(labels)
    weights = [sizes[label] ** -0.5 for label in labels]
    lowest = np.quantile(scores, 0.05, weights=weights, method="inverted_cdf")
    return float(np.clip(lowest, 0.15, USUAL_THRESHOLD))
