"""What a config asks the network to learn: its rows, recipe and tokenizers."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dialogue import UserError, Workbench, require_extra
from dialogue_models.data.dataset import Example
from dialogue_models.understander.encoder_view import Views
from dialogue_models.understander.lexicon import shipped_lexicon
from dialogue_models.understander.noise import noise_texts
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.rows import Corpus, Row
from dialogue_models.understander.sharing import STRATEGIES, find_strategy
from dialogue_plugins.understander.entries import is_outside
from dialogue_plugins.understander.training_data import TrainingData

if TYPE_CHECKING:
    from dialogue_models.understander.training import Trained


class TrainingJob:
    def __init__(self, data: TrainingData, bench: Workbench) -> None:
        self.data, self.bench = data, bench
        self.settings, self.context, self.warnings = data.settings, data.context, data.warnings
        self.strategies = {**STRATEGIES, **bench.strategies}
        self.views: Views = {}
        self._examples = data.for_network
        has_slots = any(example.slots for example in self._examples)
        self.recipe = self.settings.recipe(len(self._examples), has_slots)
        # The network knows nothing of the entries that only the search has.
        unknown = data.entries - {row.labels.get(data.task) for row in self._examples}
        dev = data.read(self.settings.dev, "dev").examples
        self._dev = [row for row in dev if row.labels.get(data.task) not in unknown]
        languages = sorted({example.lang for example in self._examples})
        self.tokenizers = {lang: bench.catalog.tokenizer(lang) for lang in languages}

    def rows(self, examples: Iterable[Example]) -> list[Row]:
        rows = []
        for example in examples:
            text, lang = example.text, example.lang
            words = self.bench.tokenize(text, lang)
            if not words:
                self.warnings.append(
                    f"{example.source}: {text!r} has no words, so it is never in scope"
                )
            if is_outside(example, self.settings.out_of_scope):
                rows.append(Row(text, lang, words, outside=True))
            else:
                rows.append(Row(text, lang, words, example.labels, example.slots))
        return rows

    @cached_property
    def corpus(self) -> Corpus:
        sizes = sorted(Counter(example.lang for example in self._examples).items())
        noise = [Example(text, lang, {}) for lang, n in sizes for text in noise_texts(lang, n)]
        rows = [row for row in self.rows(self._examples) if row.words]
        return Corpus(
            [row for row in rows if not row.outside],
            [row for row in self.rows(self._dev) if row.words],
            [*(row for row in rows if row.outside), *self.rows(noise)],
        )

    def digest(self, recipe: Recipe, more: object = None) -> str:
        """Of everything that decides the model, and of no path or date."""
        rows = [[example[:4] for example in part] for part in (self._examples, self._dev)]
        facts = [asdict(recipe), self.tokenizers, self.settings.out_of_scope]
        text = json.dumps([rows, facts, shipped_lexicon().digest, more], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    def train(self, corpus: Corpus, recipe: Recipe, folder: Path, name: str) -> "Trained":
        """Train under `name`, keeping checkpoints in `folder`."""
        strategy = find_strategy(recipe.sharing, self.strategies)
        require_extra("train", "torch", "onnx", "sklearn")
        digest = self.digest(recipe)
        if recipe.pretrained:
            if recipe.method == "paper":
                raise UserError('`pretrained` needs preset = "default".')
            require_extra("pretrained", "transformers")
            beside = self.context.folder / Path(recipe.pretrained).expanduser()
            recipe = replace(recipe, pretrained=str(beside)) if beside.is_dir() else recipe
        self.bench.progress(name, 0, 1, "loading")
        from dialogue_models.understander.training import Job, train

        def progress(done: int, total: int, note: str) -> None:
            self.bench.progress(name, done, total, note)

        return train(corpus, recipe, strategy, Job(folder, digest, progress, self.views))
