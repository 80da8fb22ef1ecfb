"""Weighing the scorers against each other, so that confidences mean what they say."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from dialogue_models.understander.arrays import Array, Floats
from dialogue_models.understander.metrics import Outcome, measure
from dialogue_models.understander.model import Scores, Understander
from dialogue_models.understander.rows import Row
from dialogue_models.understander.scope import choose_threshold

# By the number of scorers, in the order of `Scores.labels`. They are typical of fits on public
# data, and stand alone where too few rows can be held out.
USUAL = {1: [1.0], 2: [0.55, 3.5], 4: [0.4, 1.0, 1.8, 2.5]}
_ROWS_THAT_USUAL_IS_WORTH = 15


def calibrate(model: Understander, dev: Sequence[Row]) -> dict[str, Any]:
    """Fit the manifest's weights in place, and return a threshold and the metrics on `dev`."""
    quick = [(r, model.score(r.text, r.lang, r.words)) for r in dev if r.lang in model.tasks]
    viewed = model.manifest["encoder_languages"]
    full = [(r, model.rescore(s, model.view(r.words)) if r.lang in viewed else s) for r, s in quick]
    _fit_tasks(model.manifest["weights"], model.labels, quick)
    encoded = [(row, scores) for row, scores in full if scores.outside is not None]
    _fit_tasks(model.manifest["full_weights"], model.labels, encoded)
    answers = []
    for (row, first), (_, second) in zip(quick, full, strict=True):
        said = model.decide(first)
        answers.append((row, model.decide(second) if model.needs_encoder(first, said) else said))
    main = model.manifest["scope_tasks"]
    threshold = choose_threshold(
        [said.scope for row, said in answers if row.labels],
        [row.labels.get(main[row.lang], "") for row, _ in answers if row.labels],
    )
    outcomes = [Outcome(r, said._replace(in_scope=said.scope >= threshold)) for r, said in answers]
    return {"threshold": threshold, "metrics": measure(outcomes)}


def _fit_tasks(
    weights: dict[str, list[float]],
    labels: Mapping[str, Sequence[str]],
    scored: Sequence[tuple[Row, Scores]],
) -> None:
    for task in weights:
        number_of = {name: number for number, name in enumerate(labels[task])}
        known = [(r, s) for r, s in scored if task in s.labels and r.labels.get(task) in number_of]
        if known:
            truth = [number_of[row.labels[task]] for row, _ in known]
            weights[task] = fit_weights([scores.labels[task] for _, scores in known], truth)


def fit_weights(rows: Sequence[Sequence[Floats]], truth: Sequence[int]) -> list[float]:
    """A factor on each scorer, such that the true labels are likeliest."""
    scores = np.array(rows, np.float32)  # (rows, scorers, labels)
    usual = np.log(USUAL[scores.shape[1]])
    true_scores = scores[range(len(truth)), :, truth].sum(0, np.float64)

    def cost(logs: Array) -> tuple[float, Array]:
        weights = np.exp(logs)
        likelihoods = log_softmax(weights.astype(np.float32) @ scores, 1)
        expected = (scores @ np.exp(likelihoods)[:, :, None]).sum((0, 2), np.float64)
        prior = _ROWS_THAT_USUAL_IS_WORTH * (logs - usual)
        loss = prior @ (logs - usual) - likelihoods[range(len(truth)), truth].sum(dtype=np.float64)
        return loss, 2 * prior + weights * (expected - true_scores)

    found = minimize(cost, usual, jac=True, method="L-BFGS-B", bounds=[(-5, 5)] * len(usual))
    weights: list[float] = np.exp(found.x).round(4).tolist()
    return weights
