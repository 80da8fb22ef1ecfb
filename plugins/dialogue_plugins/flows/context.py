"""A turn as flows sees it: the state, the time, and what templates can read. It changes nothing."""

from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import UndefinedError
from pydantic import ValidationError

from dialogue import Label, Timer, Turn, fold
from dialogue_plugins.flows.definition.flow_set import FlowSet
from dialogue_plugins.flows.definition.schema import ANY, STATE_KEY, Rule, Wording
from dialogue_plugins.flows.state import FlowState, OpenForm, fingerprint
from dialogue_plugins.flows.templates import Titled
from dialogue_plugins.flows.variables import VARIABLES

EXCERPT = 40


class TurnContext:
    def __init__(self, flows: FlowSet, turn: Turn) -> None:
        self.flows = flows
        self.settings = flows.settings
        self.turn: Turn = turn
        self.state: dict[str, Any] = dict(turn.state)
        """The session's state, less the plugin's own."""
        self.own = self._recall()
        self.spoke_last = self._spoke_last()
        self.previous = self.own.last if self.spoke_last else None
        """The rule or form that the user is answering, if one is."""
        self.now: datetime = datetime.fromtimestamp(turn.now, self._zone())
        self.values: dict[str, Any] = {}
        """The slot values of the rule or form that is speaking."""
        self.result: Any = None
        self.timers: dict[str, Timer | None] = {}
        """Timers that this turn sets, or with None cancels."""
        self.verdicts: dict[str, bool] = {}
        """Whether each slotless condition holds, so that it is evaluated once in a turn."""

    @property
    def form(self) -> OpenForm | None:
        return self.own.forms[-1] if self.own.forms else None

    @property
    def label(self) -> str | None:
        return self.turn.label(self.settings.task)

    @property
    def best(self) -> Label | None:
        """The likeliest intent, in scope or not."""
        return self.turn.understanding.labels.get(self.settings.task)

    @property
    def premises(self) -> int:
        """A fingerprint of what the verdicts rest on, and a later refiner could change."""
        understanding = self.turn.understanding
        labels = [
            *understanding.labels.values(),
            *understanding.ranking.get(self.settings.task, ()),
        ]
        scores = [(label.name, label.confidence) for label in labels]
        return fingerprint(f"{self.turn.lang} {understanding.in_scope} {scores}")

    @cached_property
    def local_now(self) -> datetime:
        return self.now if self.now.tzinfo else self.now.astimezone()

    @cached_property
    def words(self) -> str:
        """The folded text."""
        return fold(self.turn.text).text

    @cached_property
    def patterned(self) -> list[Rule]:
        """The rules whose patterns the text has."""
        words = self.words
        return [
            rule
            for rule in (self.flows.patterned if not self.turn.event else ())
            if any(pattern.search(words) for pattern in rule.pattern)
            and not any(pattern.search(words) for pattern in rule.unless)
        ]

    def has(self, kind: str) -> bool:
        """Whether the text has one of these words of words.toml."""
        return bool(self.flows.words[kind].search(self.words))

    def corrects(self, words: str) -> bool:
        """Whether these folded words have a sign that a value is being changed."""
        signs = "correction", "replacement", "amendment"
        return any(self.flows.words[sign].search(words) for sign in signs)

    @property
    def is_question(self) -> bool:
        return self.turn.text.rstrip().endswith(("?", "？")) or self.has("question")

    def suppose(self, intent: str) -> None:
        """Take the utterance to have this intent."""
        task, understanding = self.settings.task, self.turn.understanding
        label = Label(name=intent, confidence=1)
        sure = {
            "in_scope": True,
            "labels": understanding.labels | {task: label},
            "ranking": understanding.ranking | {task: [label]},
            "candidates": [],
        }
        understanding = understanding.model_copy(update=sure)
        self.turn = self.turn.model_copy(update={"understanding": understanding})
        self.verdicts = {}

    def _recall(self) -> FlowState:
        try:
            own = FlowState.model_validate(self.state.pop(STATE_KEY, {}))
        except ValidationError:
            return FlowState()
        silence = 0 if own.at is None else self.turn.now - own.at
        if max(silence, self.turn.idle) > self.settings.idle_timeout:
            for key in self.settings.forget:
                self.state.pop(key, None)
        if silence > self.settings.idle_timeout:
            asked = own.forms or own.undecided or self.flows.asks_yes_or_no(own.last)
            kept = {"replies", "said", "heard", "closed", "pending", "late", "handed_over", "zone"}
            own = FlowState(
                lapsed=bool(asked or own.lapsed), **{key: getattr(own, key) for key in kept}
            )
        # The flow files may have been edited since the form was opened.
        own.forms = [each for each in own.forms if self._is_defined(each)]
        own.pending = [each for each in own.pending if self._is_defined(each[1])]
        return own

    def _is_defined(self, open_form: OpenForm) -> bool:
        form = self.flows.forms.get(open_form.name)
        named = {*open_form.values, *open_form.doubts, open_form.asked}
        return form is not None and named <= {*form.fields, None}

    def _spoke_last(self) -> bool:
        """Timers don't count, since they may have rung unheard."""
        said, heard = self.own.said, self.own.heard
        for exchange in reversed(self.turn.history):
            # A reviser may have changed the reply, and barge-in may have cut it short.
            same_turn = heard and exchange.at == self.own.at and exchange.user.endswith(heard)
            if same_turn or said.startswith(exchange.bot[:EXCERPT]):
                return True
            if exchange.user:
                return False
        return True

    def _zone(self) -> ZoneInfo | None:
        if self.settings.timezone:
            return self.settings.timezone
        for name in self.turn.metadata.get("timezone"), self.own.zone:
            with suppress(KeyError, ValueError, OSError):
                if isinstance(name, str):
                    zone, self.own.zone = ZoneInfo(name), name
                    return zone
        return None

    def slots(self) -> dict[str, Any]:
        kept = {name: self.state[name] for name in self.flows.remembered if name in self.state}
        return self.flows.defaults | kept | self.values

    def variables(self, names: frozenset[str]) -> dict[str, Any]:
        """The values of these names, and `lang`, which the filters need."""
        slots = {} if names <= VARIABLES.keys() else self.slots()
        values = {name: slots[name] for name in names if name in slots}
        values |= {name: VARIABLES[name](self) for name in names if name in VARIABLES}
        return values | {"lang": self.turn.lang}

    def evaluate(self, expression: str) -> Any:
        return self.flows.templates.evaluate(expression, self.variables)

    def meets(self, condition: str | None) -> bool:
        """Whether a rule's `when` holds."""
        if condition not in self.flows.slotless:
            return self.holds(condition)
        if condition not in self.verdicts:
            self.verdicts[condition] = self.holds(condition)
        return self.verdicts[condition]

    def holds(self, expression: str | None, *, if_unknown: bool = False) -> bool:
        """Whether it is true. `people > 4` is unknown while there is no `people`."""
        try:
            return expression is None or bool(self.evaluate(expression))
        except UndefinedError:
            return if_unknown
        except TypeError:
            used = self.flows.templates.names(expression or "", expression=True).read
            if "slots" in used or None in self.variables(used).values():
                return if_unknown
            raise

    def render(self, wording: Wording, *, literal: bool = False, **extra: Any) -> str:
        variants = wording.get(self.turn.lang) or wording.get(ANY) or next(iter(wording.values()))
        source = variants[self.own.replies % len(variants)]
        if literal:
            return source
        return self.flows.templates.render(
            source, lambda names: self._to_print(names) | extra
        ).strip()

    def phrase(self, name: str, *options: str) -> str:
        first, second = (*options, "", "")[:2]
        return self.render(self.flows.phrases[name], first=first, second=second, options=options)

    def _to_print(self, names: frozenset[str]) -> dict[str, Any]:
        variables, slots = self.variables(names), self.flows.slots
        titled = [name for name in names if name in slots and slots[name].spec.titles]
        return variables | {name: self._titled(name, variables[name]) for name in titled}

    def _titled(self, name: str, value: Any) -> Any:
        if not isinstance(value, str):
            return [self._titled(name, each) for each in value] if type(value) is list else value
        titled = Titled(value)
        titled.shown = self.flows.slots[name].title(value, self.turn.lang)
        return titled
