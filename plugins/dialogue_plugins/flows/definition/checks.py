"""Start-up checks that every name in a flow file stands for something."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dialogue import Catalog, UserError, suggestion
from dialogue_plugins.flows.definition.schema import ANY, Effects, FlowFile, Form, Rule, Wording

if TYPE_CHECKING:
    from dialogue_plugins.flows.definition.flow_set import FlowSet

STATE_KEY = "flows"
_VARIABLES = ["slots", "state", "result", "text", "lang", "label", "labels", "metadata", "event"]
_VARIABLES += ["now", "today", "timers", "form", "confidence", "in_scope"]
_MOST_PROBLEMS = 20


class Checker:
    """Also loads the actions, and notes the variables that each rule uses."""

    def __init__(self, book: "FlowSet", languages: list[str], catalog: Catalog) -> None:
        self.uses: dict[int, set[str]] = defaultdict(set)
        self._book = book
        self._languages = languages
        self._labels = {task: set(labels) for task, labels in catalog.labels.items()}
        self._entities = catalog.slots
        self._variables = {*_VARIABLES, *book.slots}
        self._names = {*book.forms, *(rule.known_as for rule in book.rules)}
        self._events = {event for rule in book.rules for event in rule.event}
        self._problems: list[str] = []
        self._path = Path()
        self._place = ""
        self._used: set[str] = set()

    def check(self, path: Path, file: FlowFile) -> None:
        self._path = path
        for name, spec in file.slots.items():
            self._enter(f"slots.{name}")
            self._known("entity", "slot of the understander", spec.entity, {*self._entities, name})
            self._labelled("intents", self._book.settings.task, spec.intents)
            if spec.remember and name == STATE_KEY:
                self._report("remember", f"the state key `{STATE_KEY}` is the plugin's own")
        for number, rule in enumerate(file.rule, 1):
            self._enter(f"rule {number}" + (f" ({rule.known_as})" if rule.known_as else ""))
            self._rule(rule)
            if self._used:
                self.uses[id(rule)] = self._used
        for name, form in file.forms.items():
            self._enter(f"forms.{name}")
            self._form(form)
        self._enter("phrases")
        for name, wording in file.phrases.items():
            self._wording(name, wording, required=[], extra=("first", "second"))

    def finish(self) -> None:
        shown, rest = self._problems[:_MOST_PROBLEMS], self._problems[_MOST_PROBLEMS:]
        if shown:
            raise UserError("\n".join(shown + [f"... and {len(rest)} more"] * bool(rest)))

    def _rule(self, rule: Rule) -> None:
        self._labelled("intent", self._book.settings.task, set(rule.intent) - {ANY})
        for task, labels in rule.labels.items():
            self._labelled("labels", task, labels)
        self._known("slots", "slot", rule.slots, self._book.slots)
        self._known("after", "rule or form", rule.after, self._names)
        self._known("lang", "language", filter(None, [rule.lang]), self._languages)
        self._expression("when", rule.when)
        required = [rule.lang] if rule.lang else self._languages
        self._wording("title", rule.title, required, literal=rule.literal)
        self._effects(rule, required)

    def _form(self, form: Form) -> None:
        self._known("fields", "slot", form.fields, self._book.slots)
        wordings = {"confirm": form.confirm, "cancelled": form.cancelled}
        for name, field in form.fields.items():
            wordings |= {f"fields.{name}.ask": field.ask, f"fields.{name}.invalid": field.invalid}
            self._expression(f"fields.{name}.when", field.when)
            self._expression(f"fields.{name}.check", field.check)
            self._action(f"fields.{name}.validate", field.validator)
        for key, wording in wordings.items():
            self._wording(key, wording, self._languages, literal=form.literal)
        self._effects(form, self._languages)
        following: Form | None = form
        for _ in self._book.forms:
            following = following and self._book.forms.get(following.form or "")
            if following is form:
                return self._report("form", "it leads back to itself")

    def _effects(self, effects: Effects, required: list[str]) -> None:
        self._action("action", effects.action)
        self._wording("say", effects.say, required, literal=effects.literal)
        self._wording("speech", effects.speech, [], literal=effects.literal)
        self._known("form", "form", filter(None, [effects.form]), self._book.forms)
        self._known("cancel_timers", "event", effects.cancel_timers, self._events)
        for key, expression in effects.set.items():
            self._expression(f"set.{key}", expression)
        if STATE_KEY in effects.set:
            self._report("set", f"the state key `{STATE_KEY}` is the plugin's own")
        if effects.timer:
            self._expression("timer.after", effects.timer.after)
            self._known("timer.event", "event", [effects.timer.event], self._events)

    def _labelled(self, key: str, task: str, labels: Collection[str]) -> None:
        if task in self._labels:
            self._known(
                key, task, labels, self._labels[task], "; if it is new, run `dialogue train`"
            )
        elif labels:
            hint = suggestion(task, list(self._labels))
            self._report(key, f"no understander labels the task `{task}`{hint}")

    def _wording(
        self,
        key: str,
        wording: Wording | None,
        required: list[str],
        *,
        literal: bool = False,
        extra: Collection[str] = (),
    ) -> None:
        if not wording:
            return
        for lang in () if ANY in wording else required:
            if lang not in wording:
                self._report(key, f"no translation for the language `{lang}`")
        for lang, variants in () if literal else wording.items():
            for source in variants:
                self._template(key if lang == ANY else f"{key}.{lang}", source, extra=extra)

    def _expression(self, key: str, source: str | None) -> None:
        if source is not None:
            self._template(key, source, expression=True)

    def _template(
        self, key: str, source: str, *, expression: bool = False, extra: Collection[str] = ()
    ) -> None:
        try:
            used = self._book.templates.variables(source, expression=expression)
        except UserError as error:
            self._report(key, str(error))
            return
        self._used |= used
        hint = "; a fixed text needs its own quotes, as in \"'text'\"" * key.startswith("set.")
        self._known(key, "variable", sorted(used.difference(extra)), self._variables, hint)

    def _action(self, key: str, reference: str | None) -> None:
        try:
            if reference is not None:
                self._book.actions.load(reference, self._path.parent)
        except UserError as error:
            self._report(key, str(error))

    def _known(
        self, key: str, kind: str, names: Iterable[str], known: Collection[str], hint: str = ""
    ) -> None:
        for name in names:
            if name not in known:
                shown = len(self._problems) < _MOST_PROBLEMS  # Suggestions are slow to find.
                close = suggestion(name, sorted(known)) if shown else ""
                self._report(key, f"unknown {kind} `{name}`{close or hint}")

    def _enter(self, place: str) -> None:
        self._place, self._used = place, set()

    def _report(self, key: str, problem: str) -> None:
        self._problems.append(f"{self._path}: {self._place}: {key}: {problem}")
