"""From tokenised rows to an exported, calibrated understander."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.errors import ModelError
from dialogue_models.understander import batches, calibration, metrics
from dialogue_models.understander.arrays import from_strings, pack
from dialogue_models.understander.features import Vocabulary
from dialogue_models.understander.lexicon import no_meaning, shipped_lexicon
from dialogue_models.understander.model import Understander, load_meaning
from dialogue_models.understander.network import Inputs, Network
from dialogue_models.understander.network_training import Learner, Progress, fit
from dialogue_models.understander.ngram_training import fit_ngrams
from dialogue_models.understander.pretrained import Pretrained
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.rows import (
    SLOTS,
    Corpus,
    Row,
    folds,
    main_task,
    split,
    task_labels,
)
from dialogue_models.understander.scope import choose_threshold
from dialogue_models.understander.sharing import Strategy, resolve

# Fewer held-out rows than this say less than the usual calibration does.
_LEAST_HELD_OUT = 40
_MOST_HELD_OUT = 3000


class Trained(NamedTuple):
    manifest: dict[str, Any]
    files: dict[str, bytes]

    def open(self) -> Understander:
        return Understander(self.manifest, self.files.__getitem__)


@dataclass(frozen=True)
class Job:
    """Where a training run keeps its checkpoints, and whom it tells of its progress."""

    folder: Path
    digest: str
    """Of the data and settings."""
    progress: Progress = lambda *_: None

    def checkpoint(self, stage: str) -> Checkpoint:
        return Checkpoint(self.folder / f"checkpoint-{stage}.pt", self.digest)


def train(corpus: Corpus, recipe: Recipe, strategy: Strategy, job: Job) -> Trained:
    """Without dev rows, some are held out to stop and calibrate, and then learnt from too."""
    # A small network's threads mostly wait for each other, for minutes if the machine is busy.
    small = recipe.hidden <= 200 and not recipe.pretrained
    with threadpool_limits(1 if small else None):
        return _train(corpus, recipe, strategy, job)


def _train(corpus: Corpus, recipe: Recipe, strategy: Strategy, job: Job) -> Trained:
    torch.manual_seed(recipe.seed)
    rows, dev = (corpus.train, corpus.dev) if corpus.dev else _hold_out(corpus.train, recipe.seed)
    student = _Student(corpus, recipe, strategy)
    epochs = student.study(rows, dev, recipe, job, "learning")
    trained = student.export(rows, job)
    trained.manifest.update(epochs=epochs, **_calibrate(trained, dev))
    if dev and not corpus.dev and recipe.method == "cycle":
        epochs, rate = max(1, recipe.epochs // 4), recipe.learning_rate / 2
        brief = replace(recipe, epochs=epochs, learning_rate=rate)
        student.study(corpus.train, [], brief, job, "finishing")
        trained = Trained(trained.manifest, student.export(corpus.train, job).files)
    for stage in "learning", "finishing":
        job.checkpoint(stage).discard()
    return trained


def _hold_out(rows: Sequence[Row], seed: int) -> tuple[Sequence[Row], Sequence[Row]]:
    numbers = folds(rows, max(7, len(rows) // _MOST_HELD_OUT), seed)
    return split(rows, numbers, 0) if numbers.count(0) >= _LEAST_HELD_OUT else (rows, [])


class _Student:
    """The network for one corpus, with what turns rows into its inputs."""

    def __init__(self, corpus: Corpus, recipe: Recipe, strategy: Strategy) -> None:
        self.outside = corpus.outside
        self.recipe = recipe
        self.labels = task_labels(corpus.train)
        if not self.labels:
            raise ModelError("The understander's data has no row with both words and a label.")
        cells: dict[str, list[str]] = {}
        self.vocabularies = {}
        for lang in sorted({row.lang for row in corpus.train}):
            rows = [row for row in corpus.train if row.lang == lang]
            if tasks := list(task_labels(rows)):
                cells[lang] = tasks
                self.vocabularies[lang] = Vocabulary.count(
                    (row.words for row in rows), recipe.subwords, recipe.min_count
                )
        self.routes = resolve(strategy, cells)
        self.scope_tasks = {
            lang: main_task({task: self.labels[task] for task in tasks})
            for lang, tasks in cells.items()
        }
        encoder = Pretrained(recipe.pretrained) if recipe.pretrained else None
        self.lexicon = shipped_lexicon() if recipe.lexicon and not encoder else None
        source = encoder or self.lexicon
        sizes = {lang: len(one.features) for lang, one in self.vocabularies.items()}
        size = source.size if source else 0
        network = Network(self.routes, strategy, sizes, self.labels, size, recipe)
        self.learner = Learner(network, encoder, recipe)

    def sample(self, row: Row) -> batches.Sample:
        if self.learner.encoder:
            pieces, vectors = self.learner.encoder.pieces(row.words)
        else:
            pieces, vectors = np.zeros(0, np.int64), (self.lexicon or no_meaning)(row.words).words
        return batches.to_sample(row, self.vocabularies[row.lang], self.labels, pieces, vectors)

    def study(
        self, rows: Sequence[Row], dev: Sequence[Row], recipe: Recipe, job: Job, stage: str
    ) -> int:
        datasets = []
        for lang, tasks in self.routes.items():
            samples = [[self.sample(r) for r in part if r.lang == lang] for part in (rows, dev)]
            groups = [[task] for task in tasks] if recipe.method == "paper" else [list(tasks)]
            datasets += [batches.dataset(lang, group, *samples) for group in groups]
        datasets = [dataset for dataset in datasets if dataset.train]
        return fit(self.learner, datasets, recipe, job.checkpoint(stage), job.progress)

    def export(self, rows: Sequence[Row], job: Job) -> Trained:
        job.progress(0, 2, "exporting")
        network, encoder = self.learner.network, self.learner.encoder
        files = encoder.export() if encoder else {}
        manifest = {
            "recipe": asdict(self.recipe),
            "lexicon": self.lexicon.digest if self.lexicon else None,
            "labels": self.labels,
            "routes": self.routes,
            "scope_tasks": self.scope_tasks,
            "weights": dict.fromkeys(self.labels, calibration.usual_weights(self.recipe.ngrams)),
            "threshold": choose_threshold([]),
        }
        meaning = load_meaning(manifest, files.__getitem__)
        tables = {"transitions": network.chain.transitions().detach().numpy()}
        for index, (lang, vocabulary) in enumerate(self.vocabularies.items()):
            words = [("a", 0, 1, "", "")] * 3
            arrays = vocabulary.encode(words), meaning(words).words, np.zeros((4, 3), np.int64)
            example = Inputs(*(torch.from_numpy(array)[None] for array in arrays))
            files[f"network{index}.onnx"] = network.export(lang, example)
            tables[f"vocabulary{index}"] = from_strings(vocabulary.features)
        job.progress(1, 2, "fitting n-grams")
        if self.recipe.ngrams and set(self.labels) != {SLOTS}:
            rows = [*(row for row in rows if row.labels), *self.outside]
            with ThreadPoolExecutor(torch.get_num_threads()) as pool:
                sentences = np.array(list(pool.map(lambda row: meaning(row.words).sentence, rows)))
            tables |= fit_ngrams(rows, sentences, self.labels, self.scope_tasks.values())
        job.progress(2, 2, "")
        return Trained(manifest, {**files, "tables.npz": pack(tables)})


def _calibrate(trained: Trained, dev: Sequence[Row]) -> dict[str, Any]:
    """Fit the exported model's weights in place, and return its threshold and dev metrics."""
    if not dev:
        return {"metrics": {}}
    model = trained.open()
    dev = [row for row in dev if row.lang in model.tasks]
    scored = [(row, model.score(row.text, row.lang, row.words)) for row in dev]
    for task, names in model.labels.items():
        known = [(r, s) for r, s in scored if task in s.logits and r.labels.get(task) in names]
        if known:
            truth = [names.index(row.labels[task]) for row, _ in known]
            weights = calibration.fit_weights(task, [scores for _, scores in known], truth)
            trained.manifest["weights"][task] = weights
    scopes = [model.decide(row.lang, scores).scope for row, scores in scored if row.labels]
    model.threshold = choose_threshold(scopes)
    outcomes = [metrics.Outcome(row, model.decide(row.lang, scores)) for row, scores in scored]
    return {"threshold": model.threshold, "metrics": metrics.measure(outcomes)}
