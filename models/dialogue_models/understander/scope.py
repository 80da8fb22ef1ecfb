"""Whether a text is one that the bot was trained for, judged without out-of-scope examples."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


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
    """The cosine between the text's vector and the mean of the label's."""
    words: int
    support: float
    """How many rows the label has in a language. With more, an in-scope text is nearer to one."""


def scope_score(evidence: Evidence) -> float:
    """A logistic regression, first fitted on small bots cut from training and dev splits.

    `familiar` and `nonsense` then got more weight, since random kana often spell short real words.
    """
    logit = (
        2.1
        + 1.7 * evidence.confidence
        + 3.9 * evidence.margin
        + 4.0 * evidence.familiar
        - 4.0 * evidence.nonsense
        + 3.7 * evidence.likeness
        - 0.9 * math.log(min(evidence.words, 20))
        - 1.3 * math.log(min(max(evidence.support, 3), 50))
    )
    return (1 + math.tanh(logit / 2)) / 2


def choose_threshold(held_out: Sequence[float]) -> float:
    """One half, or less if that would turn away over one in twenty held-out rows."""
    return float(np.clip(np.quantile(held_out, 0.05), 0.15, 0.5)) if held_out else 0.5
