"""Weighing the network against the n-gram scorer, so that confidences mean what they say."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from dialogue_models.understander.arrays import Array
from dialogue_models.understander.model import Scores

# Typical of fits on public data. They stand alone where too few rows can be held out.
_USUAL = (0.55, 3.5)
_NETWORK_ALONE = (1.0, 1.0)
_ROWS_THAT_USUAL_IS_WORTH = 15


def usual_weights(ngrams: bool) -> tuple[float, float]:
    return _USUAL if ngrams else _NETWORK_ALONE


def fit_weights(task: str, scores: Sequence[Scores], truth: Sequence[int]) -> tuple[float, float]:
    """The factors on the logits and on the margins that make the true labels likeliest."""
    logits = np.array([one.logits[task] for one in scores], np.float64)
    margins = np.array([one.margins.get(task, 0 * one.logits[task]) for one in scores])
    usual = np.log(usual_weights(task in scores[0].margins))

    def cost(logs: Array) -> float:
        network, ngrams = np.exp(logs)
        likelihoods = log_softmax(network * logits + ngrams * margins, 1)[range(len(truth)), truth]
        return float(_ROWS_THAT_USUAL_IS_WORTH * ((logs - usual) ** 2).sum() - likelihoods.sum())

    network, ngrams = np.exp(minimize(cost, usual, method="Nelder-Mead").x).round(4).tolist()
    return network, ngrams
