"""A bot's flow files, merged and indexed so that a turn looks only at rules that could apply."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from dialogue import Catalog, Token, Turn, UserError
from dialogue.config import read_toml, validated
from dialogue_plugins.flows.actions import Actions
from dialogue_plugins.flows.definition.checks import Checker
from dialogue_plugins.flows.definition.faq import answer_rules
from dialogue_plugins.flows.definition.schema import (
    ANY,
    FlowFile,
    Form,
    Phrase,
    Rule,
    SlotSpec,
    Wording,
)
from dialogue_plugins.flows.definition.slot_types import SlotType
from dialogue_plugins.flows.settings import FlowsSettings
from dialogue_plugins.flows.templates import Templates
from dialogue_plugins.model_errors import as_user_errors

_PHRASES: dict[Phrase, tuple[str, str]] = {
    "failed": ("Sorry, something went wrong.", "すみません、うまく処理できませんでした。"),
    "which": (
        "Do you mean “{{ first }}” or “{{ second }}”?",
        "「{{ first }}」と「{{ second }}」のどちらでしょうか？",
    ),
    "unclear": ("Sorry, I didn't get that.", "すみません、よくわかりませんでした。"),
    "invalid": ("Sorry, I can't accept that.", "すみません、その内容では承れません。"),
    "change": (
        "What should I change? You can also say “cancel”.",
        "どこを変更しますか？やめる場合は「キャンセル」と言ってください。",
    ),
    "cancelled": ("All right, never mind.", "わかりました。やめておきます。"),
    "abandoned": (
        "Sorry, I still didn't get that. Let's leave it for now.",
        "すみません、うまくわからないので、いったん中止します。",
    ),
}


class FlowSet:
    def __init__(self, settings: FlowsSettings, languages: Iterable[str], catalog: Catalog) -> None:
        self.settings = settings
        self.templates = Templates()
        self.actions = Actions(settings.action_timeout)
        files = {path: validated(FlowFile, read_toml(path), path) for path in settings.files}
        self.forms: dict[str, Form] = {}
        specs: dict[str, SlotSpec] = {}
        self.phrases = {name: {ANY: [en], "ja": [ja]} for name, (en, ja) in _PHRASES.items()}
        for path, file in files.items():
            _refuse_repeats(path, "form", self.forms.keys() & file.forms.keys())
            _refuse_repeats(path, "slot", specs.keys() & file.slots.keys())
            self.forms |= file.forms
            specs |= file.slots
            for phrase, wording in file.phrases.items():
                self.phrases[phrase] = _overriding(self.phrases[phrase], wording)
        self.rules = [rule for file in files.values() for rule in file.rule]
        specs = dict.fromkeys(catalog.slots, SlotSpec()) | specs
        japanese = functools.cache(_japanese_splitter)  # Loaded only if a value is Japanese.
        with as_user_errors():
            self.rules += answer_rules(settings.answers, settings.task) if settings.answers else []
            self.slots = {
                name: SlotType(name, spec, lambda text: japanese()(text))
                for name, spec in specs.items()
            }
        self.rules.sort(key=lambda rule: ANY in rule.intent)

        checker = Checker(self, list(languages), catalog)
        for path, file in files.items():
            checker.check(path, file)
        checker.finish()
        self._uses = checker.uses
        self._index()

    def _index(self) -> None:
        self.by_entity: dict[str, list[SlotType]] = defaultdict(list)
        for slot in self.slots.values():
            for entity in {*slot.spec.entity, slot.name}:
                self.by_entity[entity].append(slot)
        self.defaults = {name: slot.spec.default for name, slot in self.slots.items()}
        self.remembered = [name for name, slot in self.slots.items() if slot.spec.remember]
        self.patterns = [
            (p, number) for number, rule in enumerate(self.rules) for p in rule.pattern
        ]
        # By (task, label); events go under the task None, and rules for any text under (ANY, ANY).
        self._triggers: dict[tuple[str | None, str], list[int]] = defaultdict(list)
        for number, rule in enumerate(self.rules):
            keys: list[tuple[str | None, str]] = [(None, event) for event in rule.event]
            keys += [(self.settings.task, intent) for intent in rule.intent]
            if not rule.triggered:
                task, labels = next(iter(rule.labels.items()), (ANY, (ANY,)))
                keys += [(task, label) for label in labels]
            for key in keys:
                self._triggers[key].append(number)

    def triggered(self, turn: Turn) -> Iterator[Rule]:
        """The rules that the turn's event or labels trigger, in order."""
        keys: list[tuple[str | None, str]] = [(None, turn.event.name) if turn.event else (ANY, ANY)]
        if turn.understanding.in_scope and not turn.event:
            keys += [(task, label.name) for task, label in turn.understanding.labels.items()]
            keys.append((self.settings.task, ANY))
        numbers = {number for key in keys for number in self._triggers.get(key, ())}
        return (self.rules[number] for number in sorted(numbers))

    def wanted(self, rule: Rule) -> list[SlotType]:
        """The slots that the rule could use, and so are worth looking for."""
        form = self.forms[rule.form].fields if rule.form else {}
        uses = self._uses.get(id(rule), set())
        everything = not form and (rule.action or "slots" in uses)
        names = self.slots if everything else dict.fromkeys([*form, *rule.slots, *sorted(uses)])
        return [self.slots[name] for name in names if name in self.slots]


def _refuse_repeats(path: Path, kind: str, names: set[str]) -> None:
    if names:
        raise UserError(f"{path}: the {kind} `{min(names)}` is already in an earlier flow file")


def _overriding(usual: Wording, own: Wording) -> Wording:
    return own if ANY in own else usual | own


def _japanese_splitter() -> Callable[[str], list[Token]]:
    from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

    return JapaneseTokenizer(JapaneseSettings()).split
