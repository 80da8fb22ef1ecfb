"""The rows that a config names, with its corrections applied."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dialogue import Context, UserError, fold
from dialogue_models.data.dataset import Dataset, Example
from dialogue_models.data.examples import find_conflicts
from dialogue_models.understander.rows import SLOTS
from dialogue_plugins.data_files import read_data
from dialogue_plugins.understander.entries import entry_labels, network_examples
from dialogue_plugins.understander.settings import UnderstanderSettings

_CORRECTION_WEIGHT = 3
_SHORTENED_ANSWER = re.compile("…[0-9a-f]{7}$")


class TrainingData:
    def __init__(
        self, settings: UnderstanderSettings, context: Context, earlier: Mapping[str, str]
    ) -> None:
        """`earlier` is the `main_questions` of the last reading, if it was kept."""
        self.settings, self.context = settings, context
        self.warnings: list[str] = []
        if not settings.data:
            raise UserError(f"plugins.{context.name}.data must name the labelled files to learn.")
        written = self.read(settings.data, "train")
        self.task = written.task
        self.entries = entry_labels(written, settings.out_of_scope)
        self.main_questions = {
            label: row.text
            for row in reversed(written.examples)
            if (label := row.labels.get(self.task, "")) in self.entries
        }
        """Of each entry, and of each former entry that a correction names."""
        corrections = []
        if settings.corrections.is_file():
            fixes = self._usable(read_data([settings.corrections], None, context)).examples
            corrections = self._renamed(fixes, written, earlier)
        self.dataset = replace(written, examples=_corrected(written.examples, corrections))
        self.warnings += find_conflicts(self.dataset.examples)
        # Corrections alone never make a sheet need the network.
        needed = network_examples(written, settings.out_of_scope)
        self.for_network = needed and network_examples(self.dataset, settings.out_of_scope)

    def read(self, paths: Sequence[Path], partition: str) -> Dataset:
        if not paths:
            return Dataset()
        data = self._usable(read_data(paths, self.settings, self.context, partition))
        if not data.examples:
            languages = " or ".join(self.context.languages)
            raise UserError(f"{', '.join(map(str, paths))}: no {partition} row is in {languages}.")
        return data

    def _usable(self, data: Dataset) -> Dataset:
        languages = self.context.languages
        self.warnings += data.warnings
        for example in data.examples:
            if SLOTS in example.labels:
                raise UserError(f"{example.source}: a task can't be called `{SLOTS}`. Rename it.")
        if foreign := [one for one in data.examples if one.lang not in languages]:
            self.warnings.append(
                f"{foreign[0].source}: left out, since {foreign[0].lang} isn't among the bot's "
                f"`languages` ({len(foreign)} such rows)"
            )
        examples = [one for one in data.examples if one.lang in languages]
        return replace(data, examples=examples)

    def _renamed(
        self, corrections: Sequence[Example], data: Dataset, earlier: Mapping[str, str]
    ) -> list[Example]:
        """Corrections with their labels brought up to date.

        An entry is named after its answer, so they follow its question when the answer is edited.
        A label that they started becomes the entry that has since been given one of their texts.
        """
        current = {row.labels.get(self.task) for row in data.examples}
        current |= {None, *self.settings.out_of_scope}
        unknown = [fix for fix in corrections if fix.labels.get(self.task) not in current]
        by_question = {
            fold(row.text).text: label
            for row in (data.examples if unknown else ())
            if (label := row.labels.get(self.task, "")) in self.entries
        }
        names: dict[str | None, str | None] = {}
        for fix in unknown:
            label = fix.labels[self.task]
            if label in earlier:
                self.main_questions[label] = earlier[label]
                names[label] = by_question.get(fold(earlier[label]).text)
            elif entry := by_question.get(fold(fix.text).text):
                names[label] = entry
            elif _SHORTENED_ANSWER.search(label):  # No intent, but an entry that was forgotten.
                names.setdefault(label, None)
        kept = []
        for fix in corrections:
            if (old := fix.labels.get(self.task)) not in names:
                kept.append(fix)
            elif new := names[old]:
                kept.append(fix._replace(labels=fix.labels | {self.task: new}))
            else:
                self.warnings.append(f"{fix.source}: left out, since its entry {old!r} is gone")
        return kept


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
