"""How good predictions are, by language and task."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from dialogue_models.understander.model import Prediction
from dialogue_models.understander.rows import SLOTS, Row, main_task, task_labels

_BINS = 15
_OUTSIDE_RECALL = 0.7


class Outcome(NamedTuple):
    row: Row
    prediction: Prediction


class Guess(NamedTuple):
    text: str
    truth: str
    label: str
    """Empty where the model has no answer: the row has no words, or the cell was never trained."""
    confidence: float


def guesses(outcomes: Sequence[Outcome]) -> dict[tuple[str, str], list[Guess]]:
    """By language and task."""
    cells = defaultdict(list)
    for row, prediction in outcomes:
        for task, truth in row.labels.items():
            best = prediction.ranking.get(task, [("", 0.0)])[0]
            cells[row.lang, task].append(Guess(row.text, truth, *best))
    return dict(sorted(cells.items()))


def measure(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Any]]:
    """For each language: its `tasks`, its `slots` if any are marked or found, and `rejection`."""
    cells = guesses(outcomes)
    metrics = {}
    for lang in sorted({row.lang for row, _ in outcomes}):
        own = [outcome for outcome in outcomes if outcome.row.lang == lang]
        tasks = {task: _classification(cell) for (of, task), cell in cells.items() if of == lang}
        slots = slot_scores(own)
        metrics[lang] = {"tasks": tasks, **({SLOTS: slots} if slots else {})}
        metrics[lang]["rejection"] = _rejection(own)
    return metrics


def headlines(metrics: dict[str, dict[str, Any]]) -> dict[str, float]:
    """Each language and task's accuracy, or its slots' F1, as a percentage."""
    scores = {}
    for lang, measured in metrics.items():
        for task, one in measured["tasks"].items():
            scores[f"{lang} {task}"] = 100 * one["accuracy"]
        if SLOTS in measured:
            scores[f"{lang} {SLOTS}"] = 100 * measured[SLOTS]["f1"]
    return scores


def _classification(cell: Sequence[Guess]) -> dict[str, float]:
    _, truth, labels, _ = zip(*cell, strict=True)
    error = sum(rows * abs(said - right) for said, right, rows in reliability(cell)) / len(cell)
    macro = f1_score(truth, labels, labels=sorted(set(truth)), average="macro", zero_division=0)
    return {
        "rows": len(cell),
        "accuracy": sum(guess.truth == guess.label for guess in cell) / len(cell),
        "macro_f1": float(macro),
        "calibration_error": error,
    }


def reliability(cell: Sequence[Guess]) -> list[tuple[float, float, int]]:
    """The mean confidence, accuracy and size of each of 15 equally wide bins of confidence."""
    said = np.array([guess.confidence for guess in cell])
    right = np.array([guess.truth == guess.label for guess in cell])
    bins = np.minimum(said * _BINS, _BINS - 1).astype(int)
    members = [bins == number for number in np.unique(bins)]
    return [(float(said[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def slot_scores(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """A slot is right only if its name, start and end all are."""
    pairs = [(set(row.slots), set(said.slots)) for row, said in outcomes if row.slots is not None]
    marked, found = sum(len(truth) for truth, _ in pairs), sum(len(said) for _, said in pairs)
    if not marked + found:
        return {}
    right = sum(len(truth & said) for truth, said in pairs)
    return {
        "marked": marked,
        "precision": right / max(found, 1),
        "recall": right / max(marked, 1),
        "f1": 2 * right / (marked + found),
    }


def _rejection(outcomes: Sequence[Outcome]) -> dict[str, float]:
    inside = [outcome for outcome in outcomes if not outcome.row.outside]
    outside = [prediction for row, prediction in outcomes if row.outside]
    metrics: dict[str, float] = {"in_scope_rows": len(inside), "out_of_scope_rows": len(outside)}
    if inside:
        metrics["in_scope_accepted"] = sum(said.in_scope for _, said in inside) / len(inside)
    if outside:
        metrics["out_of_scope_rejected"] = sum(not said.in_scope for said in outside) / len(outside)
    task = main_task(task_labels(row for row, _ in inside))
    if task and outside:
        scopes = [said.scope for _, said in outcomes]
        metrics["auroc"] = float(roc_auc_score([not row.outside for row, _ in outcomes], scopes))
        cut = np.quantile([said.scope for said in outside], _OUTSIDE_RECALL, method="inverted_cdf")
        kept = [
            task in said.ranking
            and said.scope > float(cut)
            and said.ranking[task][0][0] == row.labels[task]
            for row, said in inside
            if task in row.labels
        ]
        metrics["accuracy_at_70_recall"] = float(np.mean(kept))
    return metrics
