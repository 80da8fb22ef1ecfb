"""The bot's labels, the likely ones for a group, and the record of what has been decided."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from dialogue import LocalPipeline, UserError, local_plugins, suggestion
from dialogue.bot import make_state_folder
from dialogue.config import Config
from dialogue.text import normal
from dialogue_models.understander.rows import main_task
from dialogue_plugins.corrections import append_lines, correction, remove_lines
from dialogue_plugins.data_files import read_data
from dialogue_plugins.review.groups import Group, Item, item_id
from dialogue_plugins.trainer.previous import History, find_understander

SUGGESTIONS = 3


class Suggestion(NamedTuple):
    label: str
    why: str


class Decision(NamedTuple):
    id: str
    text: str
    lang: str
    label: str | None
    """None if there is nothing to teach."""


class Teacher:
    def __init__(self, config: Config, state: Path, stack: ExitStack) -> None:
        plugins = local_plugins(config, state)
        self._understander = understander = find_understander(plugins)
        if understander:
            History(understander).keep_index()
        self._pipeline = stack.enter_context(closing(LocalPipeline(plugins, understand=True)))
        self.languages = config.languages
        self._reviewed = state / "reviewed.txt"
        tasks, faq = self._pipeline.catalog.labels, understander and understander.model.faq
        self.task = faq.task if faq else main_task(tasks) or "intent"
        self.labels = dict.fromkeys(tasks.get(self.task, ()), "")
        """Each with its main question, if it is an entry of a sheet."""
        for target in faq.targets if faq else ():
            if target.label and target.is_entry:
                self.labels[target.label] = " ".join(target.document.questions[0].text.split())
        self.taught: dict[str, str] = {}
        """The corrections' labels, by their items' ids."""
        self.outside = next(iter(understander.settings.out_of_scope), "") if understander else ""
        if understander and understander.settings.corrections.is_file():
            for row in read_data([self.corrections], None, understander.context).examples:
                if label := row.labels.get(self.task):
                    self.taught[item_id(row.text, row.lang)] = label
                    if not faq and label != self.outside:  # It may not be trained yet.
                        self.labels.setdefault(label, "")

    @property
    def corrections(self) -> Path:
        if not self._understander:
            raise UserError("This bot has no understander to teach.")
        return self._understander.settings.corrections

    def reviewed(self) -> set[str]:
        marked = self._reviewed.read_text().split() if self._reviewed.exists() else []
        return {*marked, *self.taught}

    def suggest(self, group: Group) -> list[Suggestion]:
        """What users went on to choose, and then what today's model makes of the text."""
        first = group.items[0]
        if first.question:  # A form reads its answers by their type, whatever their label.
            return []
        found: dict[str, str] = {}
        for (label, how), count in sum((i.hints for i in group.items), Counter()).most_common(2):
            found.setdefault(label, f"{how} ×{count}")
        if first.lang in self.languages:
            ranking = self._pipeline.understand(first.text, [first.lang]).ranking
            for best in ranking.get(self.task, ()):
                found.setdefault(best.name, f"{best.confidence:.0%}")
        return [Suggestion(*pair) for pair in found.items() if pair[0] in self.labels][:SUGGESTIONS]

    def shown(self, label: str) -> str:
        return f"{title} → {label}" if (title := self.labels.get(label)) else label

    def resolve(self, typed: str) -> str:
        """The label that was typed or copied, in any case or width. `+LABEL` starts one."""
        for one in self.labels:
            if typed in (one, self.shown(one)):
                return one
        is_new = normal(typed).startswith("+")
        name = typed[is_new:].strip()
        # An entry's label changes with its answer, so its question may be all that still fits.
        question, _, label = map(normal, name.rpartition(" → "))
        matches = [one for one in (*self.labels, self.outside) if normal(one) == label] or [
            one for one, title in self.labels.items() if normal(title) == (question or label)
        ]
        if name and len(matches) == 1:
            return matches[0]
        if name and is_new:
            return name
        raise UserError(
            f"There is no label `{name}`{suggestion(name, list(self.labels))}. "
            f"To start a new one, write +{name}."
        )

    def record(self, decisions: Sequence[Decision]) -> None:
        make_state_folder(self._reviewed.parent)
        for path, lines in self._lines(decisions):
            append_lines(path, lines)
        for decision in decisions:
            if decision.label and decision.label != self.outside:
                self.labels.setdefault(decision.label, "")

    def undo(self, decisions: Sequence[Decision]) -> None:
        for path, lines in self._lines(decisions):
            remove_lines(path, lines)

    def _lines(self, decisions: Sequence[Decision]) -> list[tuple[Path, list[str]]]:
        if any(one.label == "" for one in decisions):
            raise UserError("This bot has no `out_of_scope` label to teach.")
        rows = [correction(d.text, d.lang, {self.task: d.label}) for d in decisions if d.label]
        # A correction is its own record, so deleting it brings the turns back for review.
        ids = [d.id for d in decisions if not d.label or d.id != item_id(d.text, d.lang)]
        return [*([(self.corrections, rows)] if rows else []), (self._reviewed, ids)]


def decide(items: Sequence[Item], label: str | None) -> list[Decision]:
    return [Decision(item.id, item.text, item.lang, label) for item in items]
