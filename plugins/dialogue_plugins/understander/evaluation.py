"""Predictions for rows that the model didn't learn from."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from dialogue import UserError
from dialogue_models.understander.metrics import Outcome
from dialogue_models.understander.model import Understander
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.rows import Row, folds, split
from dialogue_plugins.understander.training_job import TrainingJob


def predict_all(model: Understander, rows: Sequence[Row]) -> list[Outcome]:
    return [Outcome(row, model.predict(row.text, row.lang, row.words)) for row in rows]


def cross_validate(training: TrainingJob, recipe: Recipe, name: str = "") -> list[Outcome]:
    """Each row's prediction by a model that was trained without that row's fold."""
    corpus, count = training.corpus, training.settings.folds
    rows = [*corpus.train, *(row for row in corpus.outside if row.outside)]
    noise = [row for row in corpus.outside if not row.outside]
    numbers = folds(rows, count, recipe.seed)
    outcomes = []
    for fold in sorted({number for number in numbers if number is not None}):
        kept, held_out = split(rows, numbers, fold)
        part = corpus._replace(
            train=[row for row in kept if not row.outside],
            outside=[*(row for row in kept if row.outside), *noise],
        )
        with tempfile.TemporaryDirectory() as folder:
            job = f"{name} fold {fold + 1} of {count}".strip()
            model = training.train(part, recipe, Path(folder), job).open()
        if training.settings.threshold is not None:
            model.threshold = training.settings.threshold
        outcomes += predict_all(model, held_out)
    if not outcomes:
        raise UserError(
            "Cross-validation needs a label with two different texts. Add rows, or set `test`."
        )
    return outcomes
