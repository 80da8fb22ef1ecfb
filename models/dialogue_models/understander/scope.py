"""Whether a text is one that the bot was trained for, judged without out-of-scope examples."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Evidence(NamedTuple):
    confidence: float
    """Of the best label."""
    margin: float
    """The n-gram scorer's for that label: about 1 on its examples, and -1 on everything else."""
    familiar: float
    """The share of the text's n-grams that training saw."""


def scope_score(evidence: Evidence) -> float:
    return 1 / (1 + math.exp(-(5 * evidence.margin + 2.2)))


def choose_threshold(held_out: Sequence[float]) -> float:
    """One half, or somewhat less if that would turn away over one in twenty held-out rows."""
    return float(np.clip(np.quantile(held_out, 0.05), 0.35, 0.5)) if held_out else 0.5
