"""A bot's flow files, merged and indexed so that a turn looks only at rules that could apply."""

import functools
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from dialogue import Catalog, Context, LocalPipeline, Token, Turn, UserError, guess_language
from dialogue.config import read_toml, validated
from dialogue_plugins.flows.actions import Actions
from dialogue_plugins.flows.definition.checks import Known, check
from dialogue_plugins.flows.definition.faq import as_rule, read_entries
from dialogue_plugins.flows.definition.schema import ANY, FlowFile, Form, Rule, SlotSpec, Wording
from dialogue_plugins.flows.definition.slot_types import SlotType
from dialogue_plugins.flows.definition.words import Words
from dialogue_plugins.flows.settings import FlowsSettings
from dialogue_plugins.flows.templates import Templates
from dialogue_plugins.model_errors import as_user_errors


class FlowSet:
    def __init__(self, settings: FlowsSettings, context: Context, catalog: Catalog) -> None:
        self.settings = settings
        self.context = context
        self.templates = Templates(self._title)
        self.words = Words()
        self.phrases: dict[str, Wording] = {
            name: {lang: [text] for lang, text in wording.items()}
            for name, wording in read_toml(Path(__file__).with_name("phrases.toml")).items()
        }
        answers, task = settings.answers, settings.task
        self.entries = read_entries(answers, task, context) if answers else {}
        files = {path: validated(FlowFile, read_toml(path), path) for path in settings.files}
        known = Known(
            context.languages, catalog, task, self.entries, self.phrases, self.words.sources
        )
        check(files, known, self.templates)

        self.rules: list[Rule] = []
        self.forms: dict[str, Form] = {}
        self.declared: dict[str, SlotSpec] = {}
        """The slots that flow files declare, as against those that the understander only tags."""
        self.actions = Actions()
        for path, file in files.items():
            self._merge(path, file)
        self.rules.sort(key=lambda rule: ANY in rule.intent)
        self._tokenizers = functools.cache(lambda: LocalPipeline.of_bot(context, catalog))
        with as_user_errors():
            specs = dict.fromkeys(catalog.slots, SlotSpec()) | self.declared
            self.slots = {name: SlotType(name, spec, self._split) for name, spec in specs.items()}
        self.intents = {*catalog.labels.get(task, ()), *self.entries, *settings.steering_intents}
        """Those that a button may send."""
        self._index()

    def _merge(self, path: Path, file: FlowFile) -> None:
        _refuse_repeats(path, "form", self.forms.keys() & file.forms.keys())
        _refuse_repeats(path, "slot", self.declared.keys() & file.slots.keys())
        self.rules += file.rule
        self.forms |= file.forms
        self.declared |= file.slots
        for name, wording in file.phrases.items():
            self.phrases[name] = wording if ANY in wording else self.phrases[name] | wording
        for name, patterns in file.words.items():
            try:
                self.words.extend(name, patterns)
            except re.error as error:
                raise UserError(f"{path}: words.{name}: {error.msg}") from None
        for place, part in file.parts():
            for key, reference in part.actions().items():
                try:
                    if reference is not None:
                        self.actions.load(reference, path.parent)
                except UserError as error:
                    raise UserError(f"{path}: {place}: {key}: {error}") from error

    def _index(self) -> None:
        self.defaults = {name: slot.spec.default for name, slot in self.slots.items()}
        self.remembered = [name for name, slot in self.slots.items() if slot.spec.remember]
        self._wanted = {id(rule): self._slots_used(rule) for rule in self.rules if self.slots}
        read = {
            r.when: self.templates.names(r.when, expression=True).read for r in self.rules if r.when
        }
        slots = {"slots", *self.slots}
        self.slotless = {condition for condition in read if not read[condition] & slots}
        """The conditions that hold or fail whatever values a rule finds."""
        has_intent = any(rule.hand_over and rule.intent for rule in self.rules)
        self.listens_for_a_person = self.settings.hand_over and not has_intent
        """No intent asks for one, so only the reader can tell."""
        self.patterned = [rule for rule in self.rules if rule.pattern]
        self.named: dict[str, list[Rule]] = defaultdict(list)
        self.followers: dict[str, list[Rule]] = defaultdict(list)
        """By the name of the rule or form that they come `after`."""
        self.intents.update(intent for spec in self.declared.values() for intent in spec.intents)
        # By (task, label); events go under the task None, and rules for any text under (ANY, ANY).
        self._triggers: dict[tuple[str | None, str], list[int]] = defaultdict(list)
        for number, rule in enumerate(self.rules):
            self.intents.update(rule.intent)
            self.named[rule.known_as].append(rule)
            for name in rule.after:
                self.followers[name].append(rule)
            keys: list[tuple[str | None, str]] = [(None, event) for event in rule.event]
            keys += [(self.settings.task, intent) for intent in rule.intent]
            if not rule.triggered:
                task, labels = next(iter(rule.labels.items()), (ANY, (ANY,)))
                keys += [(task, label) for label in labels]
            for key in keys:
                self._triggers[key].append(number)

    def triggered(self, turn: Turn) -> list[Rule]:
        """The rules that the turn's event or labels trigger, in order."""
        if turn.event:
            return [self.rules[n] for n in self._triggers.get((None, turn.event.name), ())]
        understanding, task = turn.understanding, self.settings.task
        keys = [(each, label.name) for each, label in understanding.labels.items()]
        best = understanding.labels.get(task)
        numbers = set(self._triggers.get((ANY, ANY), ()))
        for number in (n for key in (*keys, (task, ANY)) for n in self._triggers.get(key, ())):
            least = self.rules[number].min_confidence
            if understanding.in_scope if least is None else best and best.confidence >= least:
                numbers.add(number)
        rules = [self.rules[number] for number in sorted(numbers)]
        if entry := self.entries.get(turn.label(task) or ""):
            rules.insert(sum(ANY not in rule.intent for rule in rules), as_rule(entry))
        return rules

    def wanted(self, rule: Rule) -> list[SlotType]:
        """The slots that the rule could use, and so are worth looking for."""
        return self._wanted.get(id(rule), [])

    def needs_reading(self, rule: Rule) -> bool:
        """Whether the utterance's values, or its being negated, could change what the rule does."""
        return rule.acts or bool(self.wanted(rule))

    def plain_intents(self) -> list[str]:
        """Those whose rules only speak."""
        intents = {intent for rule in self.rules for intent in rule.intent}
        intents -= {i for rule in self.rules if self.needs_reading(rule) for i in rule.intent}
        return sorted(intents - {ANY}) if self.settings.task == "intent" else []

    def _slots_used(self, rule: Rule) -> list[SlotType]:
        names_in = self.templates.names
        uses = set().union(
            *(names_in(source).read for _, source in rule.templates()),
            *(names_in(source, expression=True).read for _, source in rule.expressions()),
        )
        form = self.forms[rule.form].fields if rule.form else {}
        everything = not form and (rule.action or "slots" in uses)
        names = self.slots if everything else dict.fromkeys([*form, *rule.slots, *sorted(uses)])
        return [self.slots[name] for name in names if name in self.slots]

    def asks_yes_or_no(self, name: str | None) -> bool:
        """Whether a rule waits for a yes after the rule or form of this name."""
        yes = self.settings.yes_intents
        return any(i in yes for rule in self.followers.get(name or "", ()) for i in rule.intent)

    def _split(self, text: str) -> list[Token]:
        lang, _ = guess_language(text, self.context.languages)
        return self._tokenizers().tokenize(text, lang) if lang == "ja" else []

    def _title(self, value: Any, lang: str) -> str:
        owners = (slot for slot in self.slots.values() if value in slot.spec.titles)
        return next((slot.title(value, lang) for slot in owners), value)


def _refuse_repeats(path: Path, kind: str, names: set[str]) -> None:
    if names:
        raise UserError(f"{path}: the {kind} `{min(names)}` is already in an earlier flow file")
