"""A reply in the making. Nothing in it reaches the session unless the whole turn succeeds."""

import copy
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from jinja2 import UndefinedError
from pydantic import ValidationError

from dialogue import Response, Turn
from dialogue_plugins.flows.actions import Call
from dialogue_plugins.flows.definition.checks import STATE_KEY
from dialogue_plugins.flows.definition.flow_set import FlowSet
from dialogue_plugins.flows.definition.schema import ANY, Data, Effects, Phrase, Wording
from dialogue_plugins.flows.forms.slot_assignment import Heard, Hearing
from dialogue_plugins.flows.state import FlowState
from dialogue_plugins.flows.templates import State

_OPENING = 40


class ReplyBuilder:
    def __init__(self, book: FlowSet, turn: Turn) -> None:
        self.book = book
        self.turn = turn
        zone = book.settings.timezone
        self.now = datetime.fromtimestamp(turn.now, zone)
        self.hearing = Hearing(turn, self.now, book.by_entity)
        self.heard: Heard | None = None
        """The slot values that were taken from the utterance."""
        self.values: dict[str, Any] = {}
        """The slot values of the rule or form that is speaking."""
        self.data: Data | None = None
        self._call = Call(turn, {}, dict(turn.state), self.now if zone else self.now.astimezone())
        self._result: Any = None
        self._texts: list[str] = []
        self._speech: list[str] = []
        self.memory = self._recall()
        self.previous = self.memory.last if self._spoke_last() else None
        """The rule or form that gave the session's previous reply, if one did."""

    @property
    def state(self) -> dict[str, Any]:
        return self._call.state

    def _recall(self) -> FlowState:
        try:
            memory = FlowState.model_validate(self.state.pop(STATE_KEY, {}))
        except ValidationError:
            return FlowState()
        settings = self.book.settings
        silence = 0 if memory.at is None else self.turn.now - memory.at
        if max(silence, self.turn.idle) > settings.idle_timeout:
            for key in settings.forget:
                self.state.pop(key, None)
            return FlowState(replies=memory.replies)
        # The flow files may have been edited since the form was opened.
        memory.forms = [
            each
            for each in memory.forms
            if (form := self.book.forms.get(each.name))
            and {*each.values, *each.doubts, each.asked} <= {*form.fields, None}
        ]
        return memory

    def _spoke_last(self) -> bool:
        history = self.turn.history
        return not history or self.memory.said.startswith(history[-1].bot[:_OPENING])

    def slots(self) -> dict[str, Any]:
        kept = {name: self.state[name] for name in self.book.remembered if name in self.state}
        return self.book.defaults | kept | self.values

    def variables(self) -> dict[str, Any]:
        turn, slots = self.turn, self.slots()
        labels = {task: label.name for task, label in turn.understanding.labels.items()}
        best = turn.understanding.labels.get(self.book.settings.task)
        pending = {timer.name: timer for timer in turn.timers} | self._call.timers
        timers = [
            {
                "name": timer.name,
                "event": timer.event.name,
                "data": timer.event.data,
                "remaining": max(round(timer.due - turn.now), 0),
            }
            for timer in sorted(filter(None, pending.values()), key=lambda timer: timer.due)
        ]
        return slots | {
            "slots": State(slots),
            "state": State(self.state),
            "result": self._result,
            "text": turn.text,
            "lang": turn.lang,
            "label": best and best.name,
            "confidence": best.confidence if best else 0,
            "in_scope": turn.understanding.in_scope,
            "labels": State(labels),
            "metadata": State(turn.metadata),
            "event": State(turn.event.data if turn.event else {}),
            "now": self._call.now,
            "today": self.now.date().isoformat(),
            "timers": timers,
            "form": self.memory.forms[-1].name if self.memory.forms else None,
        }

    def holds(self, expression: str | None, *, if_unknown: bool = False) -> bool:
        """Whether it is true. `people > 4` is unknown while there is no `people`."""
        if expression is None:
            return True
        variables = self.variables()
        try:
            return bool(self.book.templates.evaluate(expression, variables))
        except UndefinedError:
            return if_unknown
        except TypeError:
            used = self.book.templates.variables(expression, expression=True)
            if "slots" in used or any(variables[name] is None for name in used):
                return if_unknown
            raise

    def render(self, wording: Wording, *, literal: bool = False, **extra: str) -> str:
        variants = wording.get(self.turn.lang) or wording.get(ANY) or next(iter(wording.values()))
        source = variants[self.memory.replies % len(variants)]
        if literal:
            return source
        return self.book.templates.render(source, lambda: self.variables() | extra).strip()

    def say(self, wording: Wording, *, literal: bool = False) -> None:
        self._add(self.render(wording, literal=literal))

    def say_phrase(self, phrase: Phrase, **extra: str) -> None:
        self._add(self.render(self.book.phrases[phrase], literal=False, **extra))

    def _add(self, text: str, speech: str | None = None) -> None:
        self._texts.append(text)
        self._speech.append(speech or text)

    async def run(self, action: str) -> Any:
        self._call.slots = copy.deepcopy(self.slots())
        self._call.state = copy.deepcopy(self.state)
        return await self.book.actions.run(action, self._call)

    def remember(self, values: Mapping[str, Any]) -> None:
        self.state.update({name: values[name] for name in self.book.remembered if name in values})

    async def perform(self, effects: Effects) -> None:
        """Apply every effect but `form`."""
        evaluate = self.book.templates.evaluate
        self._result = await self.run(effects.action) if effects.action else None
        for key, expression in effects.set.items():
            self.state[key] = evaluate(expression, self.variables())
        for timer in self.turn.timers:
            if timer.event.name in effects.cancel_timers:
                self._call.cancel_timer(timer.name)
        if spec := effects.timer:
            seconds = evaluate(spec.after, self.variables())
            self._call.set_timer(seconds, spec.event, self.values, spec.name)
        if effects.say:
            spoken = effects.speech and effects.speech.keys() & {self.turn.lang, ANY}
            speech = effects.speech if spoken else None
            self._add(
                self.render(effects.say, literal=effects.literal),
                self.render(speech, literal=effects.literal) if speech else None,
            )
        elif isinstance(self._result, str):
            self._add(self._result)
        self.data = effects.data or self.data

    def response(self) -> Response:
        text, speech = _joined(self._texts), _joined(self._speech)
        memory, before = self.memory, self.turn.state
        # A timer that rings in an empty room mustn't keep a form alive.
        if not (self.turn.event and memory.forms and memory.at is not None):
            memory.at = self.turn.now
        memory.replies += 1
        memory.said = text[:_OPENING]
        changes = {key: None for key in before if key not in self.state}
        changes |= {key: value for key, value in self.state.items() if before.get(key) != value}
        timers = self._call.timers
        return Response(
            text=text,
            speech=None if speech == text else speech,
            data=self.data,
            state=changes | {STATE_KEY: memory.model_dump(mode="json", exclude_defaults=True)},
            timers=[timer for timer in timers.values() if timer],
            cancel_timers=[name for name, timer in timers.items() if timer is None],
            slots=None if self.heard is None else self.hearing.report(self.heard),
        )


def _joined(sentences: list[str]) -> str:
    text = ""
    for sentence in filter(None, sentences):
        text += sentence if not text or text[-1] in "。！？" else f" {sentence}"
    return text
