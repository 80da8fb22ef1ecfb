"""From tokenised rows to an exported, calibrated understander."""

import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.encoder.model import ENCODER_LANGUAGES
from dialogue_models.errors import ModelError
from dialogue_models.understander import batches, calibration
from dialogue_models.understander.arrays import Array, from_strings, pack
from dialogue_models.understander.encoder_training import fit_encoder_scorer
from dialogue_models.understander.encoder_view import (
    PretrainedView,
    ShippedView,
    View,
    Views,
    join,
)
from dialogue_models.understander.features import Vocabulary
from dialogue_models.understander.gazetteer import fit_gazetteer
from dialogue_models.understander.lexicon import Meaning, no_meaning, shipped_lexicon
from dialogue_models.understander.model import Understander
from dialogue_models.understander.network import Inputs, Network
from dialogue_models.understander.network_training import Learner, Progress, fit
from dialogue_models.understander.ngram_training import fit_ngrams
from dialogue_models.understander.pretrained_export import export_pretrained
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.rows import (
    SLOTS,
    Corpus,
    Row,
    folds,
    main_task,
    split,
    task_labels,
    word_texts,
)
from dialogue_models.understander.scope import USUAL_THRESHOLD, fitted_weights
from dialogue_models.understander.sharing import Strategy, resolve

# Fewer held-out rows than this say less than the usual calibration does.
_LEAST_HELD_OUT = 40
_MOST_HELD_OUT = 3000
_ENCODED_AT_ONCE = 2000


class Trained(NamedTuple):
    manifest: dict[str, Any]
    files: dict[str, bytes]

    def open(self, views: Views | None = None) -> Understander:
        return Understander(self.manifest, self.files.__getitem__, views)


class _Scorers(NamedTuple):
    """All that is fitted apart from the network."""

    tables: dict[str, Array]
    files: dict[str, bytes]


@dataclass(frozen=True)
class Job:
    """Where a training run keeps its checkpoints, and whom it tells of its progress."""

    folder: Path
    digest: str
    """Of the data and settings."""
    progress: Progress = lambda *_: None
    views: Views = field(default_factory=dict)
    """Runs with one encoder can share them."""

    def checkpoint(self, stage: str) -> Checkpoint:
        return Checkpoint(self.folder / f"checkpoint-{stage}.pt", self.digest)


def train(corpus: Corpus, recipe: Recipe, strategy: Strategy, job: Job) -> Trained:
    """Without dev rows, some are held out to stop and calibrate, and then learnt from too."""
    # A small network's threads mostly wait for each other, for minutes if the machine is busy.
    small = recipe.hidden <= 200
    with threadpool_limits(1 if small else None), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")  # Of few rows, or conflicting ones.
        return _train(corpus, recipe, strategy, job)


def _train(corpus: Corpus, recipe: Recipe, strategy: Strategy, job: Job) -> Trained:
    rows, dev = (corpus.train, corpus.dev) if corpus.dev else _hold_out(corpus.train, recipe.seed)
    finish = dev and not corpus.dev and recipe.method == "cycle"
    trainer = _Trainer(corpus, recipe, strategy, job)
    # The linear scorers need nothing from the network, so another core fits them meanwhile.
    background = ThreadPoolExecutor(1)
    try:
        fitting = background.map(trainer.fit_scorers, [rows, corpus.train] if finish else [rows])
        epochs = trainer.fit_network(rows, dev, recipe, "learning")
        job.progress(0, 1, "fitting the linear scorers")
        scorers = list(fitting)
    finally:
        background.shutdown(cancel_futures=True)
    trained = trainer.export(scorers[0])
    trained.manifest["epochs"] = epochs
    if dev:
        job.progress(0, 1, "calibrating")
        trained.manifest.update(calibration.calibrate(trained.open(job.views), dev))
    if finish:
        epochs, rate = max(1, recipe.epochs // 4), recipe.learning_rate / 2
        brief = replace(recipe, epochs=epochs, learning_rate=rate)
        trainer.fit_network(corpus.train, [], brief, "finishing")
        trained = Trained(trained.manifest, trainer.export(scorers[1]).files)
    job.progress(1, 1, "")
    for stage in "learning", "finishing":
        job.checkpoint(stage).discard()
    return trained


def _hold_out(rows: Sequence[Row], seed: int) -> tuple[Sequence[Row], Sequence[Row]]:
    numbers = folds(rows, max(7, len(rows) // _MOST_HELD_OUT), seed)
    return split(rows, numbers, 0) if numbers.count(0) >= _LEAST_HELD_OUT else (rows, [])


class _Trainer:
    """The network for one corpus, with what turns rows into its inputs."""

    def __init__(self, corpus: Corpus, recipe: Recipe, strategy: Strategy, job: Job) -> None:
        self.job = job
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
        self.files = export_pretrained(recipe.pretrained) if recipe.pretrained else {}
        self.encoder_languages = [
            lang
            for lang in cells
            if recipe.pretrained or (recipe.encoder and lang in ENCODER_LANGUAGES)
        ]
        self.view_size = self._encode([*corpus.train, *corpus.dev, *corpus.outside])
        self.lexicon = shipped_lexicon() if recipe.lexicon else None
        sizes = {lang: len(one.features) for lang, one in self.vocabularies.items()}
        size = self.lexicon.size if self.lexicon else 0
        torch.manual_seed(recipe.seed)
        network = Network(self.routes, strategy, sizes, self.labels, size, self.view_size, recipe)
        self.learner = Learner(network, recipe)

    def _encode(self, rows: Sequence[Row]) -> int:
        """Keep the encoder's view of the user's rows, and return the size of a word's."""
        encoder: View
        if self.files:
            encoder = PretrainedView(self.files.__getitem__)
        elif self.recipe.encoder and self.encoder_languages:
            encoder = ShippedView(self.recipe.encoder)
        else:
            return 0
        wanted = {word_texts(row.words): row.words for row in rows if self._has_view(row)}
        # Like lengths together, which fills the encoder's batches.
        keys = sorted((key for key in wanted if key not in self.job.views), key=len)
        for start in range(0, len(keys), _ENCODED_AT_ONCE):
            self.job.progress(start, len(keys), "encoding")
            part = keys[start : start + _ENCODED_AT_ONCE]
            self.job.views.update(zip(part, encoder.many([wanted[k] for k in part]), strict=True))
        return int(next(iter(self.job.views.values())).words.shape[1])

    def _has_view(self, row: Row) -> bool:
        is_noise = not row.labels and row.slots is None and not row.outside
        return row.lang in self.encoder_languages and not is_noise

    def view(self, row: Row) -> Meaning | None:
        return self.job.views[word_texts(row.words)] if self._has_view(row) else None

    def sample(self, row: Row) -> batches.Sample:
        vectors = (self.lexicon or no_meaning)(row.words).words
        meaning = self.view(row)
        view = meaning.words if meaning else np.zeros((len(row.words), self.view_size), np.float16)
        return batches.to_sample(row, self.vocabularies[row.lang], self.labels, vectors, view)

    def fit_network(
        self, rows: Sequence[Row], dev: Sequence[Row], recipe: Recipe, stage: str
    ) -> int:
        datasets = []
        for lang, tasks in self.routes.items():
            samples = [[self.sample(r) for r in part if r.lang == lang] for part in (rows, dev)]
            groups = [[task] for task in tasks] if recipe.method == "paper" else [list(tasks)]
            datasets += [batches.dataset(lang, group, *samples) for group in groups]
        datasets = [dataset for dataset in datasets if dataset.train]
        return fit(self.learner, datasets, recipe, self.job.checkpoint(stage), self.job.progress)

    def fit_scorers(self, rows: Sequence[Row]) -> _Scorers:
        tables: dict[str, Array] = {}
        files = {}
        if self.recipe.ngrams and SLOTS in self.labels:
            tables |= fit_gazetteer(rows, self.labels[SLOTS])
        if self.recipe.ngrams and self.labels.keys() - {SLOTS}:
            rows = [*(row for row in rows if row.labels), *self.outside]
            sentences = np.array([(self.lexicon or no_meaning)(row.words).sentence for row in rows])
            tables |= fit_ngrams(rows, sentences, self.labels, self.scope_tasks.values())
            tables["outside"] = from_strings(join(row.words)[0] for row in rows if row.outside)
            if seen := [(row, meaning) for row in rows if (meaning := self.view(row))]:
                files["scorer.npz"] = pack(fit_encoder_scorer(seen, self.labels))
        return _Scorers(tables, files)

    def export(self, scorers: _Scorers) -> Trained:
        network, files = self.learner.network, self.files | scorers.files
        tables = scorers.tables | {"transitions": network.chain.transitions().detach().numpy()}
        for index, (lang, vocabulary) in enumerate(self.vocabularies.items()):
            one = self.sample(Row("a", lang, [("a", 0, 1, "", "")] * 3))
            arrays = one.words, one.vectors, one.view.astype(np.float32), np.zeros((4, 3), np.int64)
            example = Inputs(*(torch.from_numpy(array)[None] for array in arrays))
            files[f"network{index}.onnx"] = network.export(lang, example)
            tables[f"vocabulary{index}"] = from_strings(vocabulary.features)
        tasks = [task for task in self.labels if task != SLOTS]
        manifest = {
            "recipe": asdict(self.recipe),
            "lexicon": self.lexicon.digest if self.lexicon else None,
            "encoder_languages": self.encoder_languages,
            "labels": self.labels,
            "routes": self.routes,
            "scope_tasks": self.scope_tasks,
            "weights": dict.fromkeys(tasks, calibration.USUAL[1 + self.recipe.ngrams]),
            "full_weights": dict.fromkeys(tasks * ("scorer.npz" in files), calibration.USUAL[4]),
            "scope": fitted_weights(),
            "threshold": USUAL_THRESHOLD,
            "metrics": {},
        }
        return Trained(manifest, {**files, "tables.npz": pack(tables)})
