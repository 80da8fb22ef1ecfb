"""Start-up checks that every name in a flow file stands for something."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from dialogue import Catalog, UserError, suggestion
from dialogue_plugins.flows.definition.schema import (
    ANY,
    STATE_KEY,
    FlowFile,
    Form,
    Rule,
    SlotSpec,
)
from dialogue_plugins.flows.definition.slot_types import TYPES
from dialogue_plugins.flows.templates import Templates
from dialogue_plugins.flows.variables import VARIABLES

_IN_PHRASES = ("first", "second", "options")
_MOST_PROBLEMS = 20


class Known(NamedTuple):
    """What flow files may refer to, besides each other."""

    languages: Collection[str]
    catalog: Catalog
    task: str
    answers: Collection[str]
    phrases: Collection[str]
    words: Collection[str]


def check(files: Mapping[Path, FlowFile], known: Known, templates: Templates) -> None:
    """Raises a `UserError` that lists the problems."""
    checker = _Checker(list(files.values()), known, templates)
    for path, file in files.items():
        checker.check(path, file)
    shown, rest = checker.problems[:_MOST_PROBLEMS], checker.problems[_MOST_PROBLEMS:]
    if shown:
        raise UserError("\n".join(shown + [f"... and {len(rest)} more"] * bool(rest)))


class _Checker:
    def __init__(self, files: list[FlowFile], known: Known, templates: Templates) -> None:
        self.problems: list[str] = []
        self._known, self._templates = known, templates
        rules = [rule for file in files for rule in file.rule]
        self._forms = {name: form for file in files for name, form in file.forms.items()}
        self._slots = {*known.catalog.slots, *(name for file in files for name in file.slots)}
        self._variables = {*VARIABLES, *self._slots}
        self._names = {*self._forms, *known.answers, *(rule.known_as for rule in rules)}
        self._events = {event for rule in rules for event in rule.event}
        self._labels = {task: set(labels) for task, labels in known.catalog.labels.items()}
        # A button reaches its rule without being classified.
        self._buttons = {i for part in (*rules, *self._forms.values()) for i in part.payloads()}
        if not self._labels:
            self._buttons |= {intent for rule in rules for intent in rule.intent}
        self._place = ""

    def check(self, path: Path, file: FlowFile) -> None:
        for name, spec in file.slots.items():
            self._place = f"{path}: slots.{name}"
            self._slot(name, spec)
        for place, part in file.parts():
            self._place = f"{path}: {place}"
            self._rule(part) if isinstance(part, Rule) else self._form(part)
            self._effects(part)
        self._place = str(path)
        self._among("words", "kind of word", file.words, self._known.words)
        self._among("phrases", "phrase", file.phrases, self._known.phrases)
        for name, wording in file.phrases.items():
            for source in (source for variants in wording.values() for source in variants):
                self._template(f"phrases: {name}", source, extra=_IN_PHRASES)

    def _slot(self, name: str, spec: SlotSpec) -> None:
        catalog = self._known.catalog
        self._among("type", "slot type", [spec.type], {*TYPES, *catalog.slot_types})
        self._among("entity", "slot of the understander", spec.entity, {*catalog.slots, name})
        self._labelled("intents", self._known.task, set(spec.intents) - self._buttons)
        if spec.remember and name == STATE_KEY:
            self._report("remember", f"the state key `{STATE_KEY}` is the plugin's own")
        if spec.values and not spec.table:
            self._among("titles", "value", spec.titles, spec.values)

    def _rule(self, rule: Rule) -> None:
        self._labelled("intent", self._known.task, set(rule.intent) - {ANY} - self._buttons)
        for task, labels in rule.labels.items():
            self._labelled("labels", task, labels)
        self._among("slots", "slot", rule.slots, self._slots)
        self._among("after", "rule or form", rule.after, self._names)
        self._among("lang", "language", filter(None, [rule.lang]), self._known.languages)
        if rule.values and not rule.form:
            self._report("values", "only a rule that opens a `form` can give it values")
        if rule.keep_form and not rule.urgent:
            self._report("keep_form", "only an `urgent` rule would drop the form")

    def _form(self, form: Form) -> None:
        self._among("fields", "slot", form.fields, self._slots)
        following: Form | None = form
        for _ in self._forms:
            following = following and self._forms.get(following.form or "")
            if following is form:
                return self._report("form", "it leads back to itself")

    def _effects(self, part: Rule | Form) -> None:
        required = [part.lang] if isinstance(part, Rule) and part.lang else self._known.languages
        for key, wording in part.wordings().items():
            for lang in required if wording and ANY not in wording and key != "speech" else ():
                if lang not in (wording or ()):
                    self._report(key, f"no translation for the language `{lang}`")
        for key, source in part.templates():
            self._template(key, source)
        for key, source in part.expressions():
            self._template(key, source, expression=True)
        self._among("form", "form", filter(None, [part.form]), self._forms)
        self._among("cancel_timers", "event", part.cancel_timers, self._events)
        if STATE_KEY in part.set:
            self._report("set", f"the state key `{STATE_KEY}` is the plugin's own")
        if part.timer:
            self._among("timer.event", "event", [part.timer.event], self._events)

    def _labelled(self, key: str, task: str, labels: Collection[str]) -> None:
        if task in self._labels:
            hint = "; if it is new, run `dialogue train`"
            self._among(key, task, labels, self._labels[task], hint)
        elif labels:
            hint = suggestion(task, list(self._labels))
            self._report(key, f"no understander labels the task `{task}`{hint}")

    def _template(
        self, key: str, source: str, *, expression: bool = False, extra: Collection[str] = ()
    ) -> None:
        try:
            read, bound = self._templates.names(source, expression=expression)
        except UserError as error:
            return self._report(key, str(error))
        hint = "; a fixed text needs its own quotes, as in \"'text'\"" * key.startswith("set.")
        self._among(key, "variable", sorted(read.difference(bound, extra)), self._variables, hint)

    def _among(
        self, key: str, kind: str, names: Iterable[str], known: Collection[str], hint: str = ""
    ) -> None:
        for name in names:
            if name not in known:
                shown = len(self.problems) < _MOST_PROBLEMS  # Suggestions are slow to find.
                close = suggestion(name, sorted(known)) if shown else ""
                self._report(key, f"unknown {kind} `{name}`{close or hint}")

    def _report(self, key: str, problem: str) -> None:
        self.problems.append(f"{self._place}: {key}: {problem}")
