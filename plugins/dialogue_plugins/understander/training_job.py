"""What a config asks the understander to learn: its rows, recipe and tokenizers."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dialogue import Context, UserError, Workbench, fold, require_extra
from dialogue_models.data.examples import Example, find_conflicts, read_examples
from dialogue_models.understander.lexicon import shipped_lexicon
from dialogue_models.understander.noise import noise_texts
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.rows import SLOTS, Corpus, Row
from dialogue_models.understander.sharing import STRATEGIES, find_strategy
from dialogue_plugins.understander.settings import UnderstanderSettings

if TYPE_CHECKING:
    from dialogue_models.understander.training import Trained

_CORRECTION_WEIGHT = 3


class TrainingJob:
    def __init__(self, settings: UnderstanderSettings, context: Context, bench: Workbench) -> None:
        self.settings, self.context, self.bench = settings, context, bench
        self.recipe = settings.recipe()
        self.strategies = {**STRATEGIES, **bench.strategies}
        self.warnings: list[str] = []
        if not settings.data:
            raise UserError(f"plugins.{context.name}.data must name the labelled files to learn.")
        examples = self.read(settings.data, "train")
        if settings.corrections.is_file():
            written = read_examples([settings.corrections], lang=settings.lang)
            examples = _corrected(examples, self._usable(written))
        self.warnings += find_conflicts(examples)
        self._examples, self._dev = examples, self.read(settings.dev, "dev")
        languages = sorted({example.lang for example in examples})
        self.tokenizers = {lang: bench.catalog.tokenizer(lang) for lang in languages}

    def read(self, paths: Sequence[Path], partition: str) -> list[Example]:
        if not paths:
            return []
        options = self.settings.model_dump(include={"lang", "encoding", "columns"})
        examples = self._usable(read_examples(paths, partition=partition, **options))
        if not examples:
            languages = " or ".join(self.context.languages)
            raise UserError(f"{', '.join(map(str, paths))}: no {partition} row is in {languages}.")
        return examples

    def _usable(self, examples: Sequence[Example]) -> list[Example]:
        for example in examples:
            if SLOTS in example.labels:
                raise UserError(f"{example.source}: a task can't be called `{SLOTS}`. Rename it.")
        if foreign := [one for one in examples if one.lang not in self.context.languages]:
            self.warnings.append(
                f"{foreign[0].source}: left out, since {foreign[0].lang} isn't among the bot's "
                f"`languages` ({len(foreign)} such rows)"
            )
        return [one for one in examples if one.lang in self.context.languages]

    def rows(self, examples: Iterable[Example]) -> list[Row]:
        rows = []
        for text, lang, labels, slots, _, source in examples:
            words = self.bench.tokenize(text, lang)
            if not words:
                self.warnings.append(f"{source}: {text!r} has no words, so it is never in scope")
            if any(label in self.settings.out_of_scope for label in labels.values()):
                rows.append(Row(text, lang, words, outside=True))
            else:
                rows.append(Row(text, lang, words, labels, slots))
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

        return train(corpus, recipe, strategy, Job(folder, digest, progress))


def _corrected(examples: Sequence[Example], corrections: Sequence[Example]) -> list[Example]:
    """The examples with the latest correction of each text applied, and the new texts added."""
    latest: dict[tuple[str, str], Example] = {}
    for fix in corrections:
        key = fix.lang, fold(fix.text).text
        latest[key] = fix._replace(labels=latest.get(key, fix).labels | fix.labels)
    if not latest:
        return list(examples)
    result = []
    for example in examples:
        found = latest.get((example.lang, fold(example.text).text))
        result.append(example._replace(labels=example.labels | found.labels) if found else example)
    # A correction is by nature a row that the rest of the data argues against.
    return result + list(latest.values()) * _CORRECTION_WEIGHT
