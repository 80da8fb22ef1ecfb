"""Predictions for rows that the model didn't learn from."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from dialogue import UserError
from dialogue_models.data.dataset import Example
from dialogue_models.understander.metrics import Outcome
from dialogue_models.understander.model import Understander
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.rows import Row, folds, split, word_texts
from dialogue_plugins.understander.entries import targets
from dialogue_plugins.understander.faq import Faq
from dialogue_plugins.understander.index_file import IndexFile
from dialogue_plugins.understander.model import Model
from dialogue_plugins.understander.training_job import TrainingJob

Search = Callable[[list[Example]], Faq]
"""Builds the search over some of the examples."""


def predict_all(model: Model, rows: Sequence[Row]) -> list[Outcome]:
    return [Outcome(row, model.predict(row.text, row.lang, row.words).prediction) for row in rows]


def cross_validate(
    training: TrainingJob, recipe: Recipe, name: str = "", search: Search | None = None
) -> list[Outcome]:
    """Each row's prediction by a model that was made without that row's fold."""
    data, count = training.data, training.settings.folds
    examples = data.dataset.examples if search else data.for_network
    pairs = [pair for pair in zip(examples, training.rows(examples), strict=True) if pair[1].words]
    rows = [row for _, row in pairs]
    numbers = folds(rows, count, recipe.seed)
    if not search and set(numbers) <= {None}:
        raise UserError(
            "Cross-validation needs a label with two different texts. Add rows, or set `test`."
        )
    # An intent's only text is held out too, though only another language can then teach it.
    lone: dict[tuple[str, ...], int] = {}
    for place, row in enumerate(rows):
        if numbers[place] is None and row.labels.get(data.task) not in data.entries:
            numbers[place] = lone.setdefault(word_texts(row.words), len(lone) % count)
    outcomes = []
    for fold in sorted({number for number in numbers if number is not None}):
        _, held_out = split(rows, numbers, fold)
        job = f"{name} fold {fold + 1} of {count}".strip()
        network = _train_without(held_out, training, recipe, job) if data.for_network else None
        kept = [pair[0] for pair, number in zip(pairs, numbers, strict=True) if number != fold]
        outcomes += predict_all(Model(network, search(kept) if search else None), held_out)
    return outcomes


def validate(training: TrainingJob, index: IndexFile) -> tuple[list[Outcome], str]:
    """Outcomes with no test files, and the method that gave them."""
    data, method = training.data, f"{training.settings.folds}-fold cross-validation"
    if not data.entries:
        return cross_validate(training, training.recipe), method

    def search(examples: list[Example]) -> Faq:
        found = targets(replace(data.dataset, examples=examples), data.settings.out_of_scope)
        return index.build(data.task, found, training.bench.tokenize)

    outcomes = cross_validate(training, training.recipe, search=search)
    # An entry with no question to spare has to be found by its answer alone.
    scored = {(row.lang, row.text) for row, _ in outcomes}
    asked: list[Example] = []
    rest: list[Example] = []
    for row in data.dataset.examples:
        is_lone = row.labels.get(data.task) in data.entries and (row.lang, row.text) not in scored
        (asked if is_lone else rest).append(row)
    if not asked:
        return outcomes, method
    searched = predict_all(Model(None, search(rest)), training.rows(asked))
    alone = "searching the answers alone for each question"
    return outcomes + searched, f"{method} and by {alone}" if outcomes else alone


def _train_without(
    held_out: Sequence[Row], training: TrainingJob, recipe: Recipe, job: str
) -> Understander:
    corpus, texts = training.corpus, {(row.lang, row.text) for row in held_out}
    part = corpus._replace(
        train=[row for row in corpus.train if (row.lang, row.text) not in texts],
        outside=[row for row in corpus.outside if (row.lang, row.text) not in texts],
    )
    with tempfile.TemporaryDirectory() as folder:
        network = training.train(part, recipe, Path(folder), job).open(training.views)
    if training.settings.threshold is not None:
        network.threshold = training.settings.threshold
    return network
