"""A reply in the making. Nothing in it reaches the session unless the whole turn succeeds."""

import copy
import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from dialogue import Expectation, Option, Outcome, Response, Turn, describe
from dialogue.text import join_sentences
from dialogue_plugins.flows.actions import ActionFailed, Call
from dialogue_plugins.flows.context import EXCERPT, TurnContext
from dialogue_plugins.flows.definition.flow_set import FlowSet
from dialogue_plugins.flows.definition.schema import ANY, STATE_KEY, Data, Effects
from dialogue_plugins.flows.state import OpenForm

_ONE_EXPRESSION = re.compile(r"\{\{-?((?:(?!\{\{).)*?)-?\}\}", re.DOTALL)


class ReplyBuilder(TurnContext):
    def __init__(self, flows: FlowSet, turn: Turn) -> None:
        super().__init__(flows, turn)
        self.outcome: Outcome = "answered"
        self.expects: Expectation | None = None
        self.errors: list[str] = []
        self.completed: list[OpenForm] = []
        """Forms whose action has run, and mustn't again even if the turn now fails."""
        self.in_passing = bool(turn.event)
        """The reply leaves the conversation where it was, as a timer's does."""
        self._data: Data | None = None
        self._texts: list[str] = []
        self._speech: list[str] = []

    @property
    def text(self) -> str:
        return join_sentences(self._texts)

    def say(self, text: str, speech: str | None = None) -> None:
        self._texts.append(text)
        self._speech.append(speech or text)

    def say_phrase(self, name: str, outcome: Outcome | None = None) -> None:
        self.say(self.phrase(name))
        self.outcome = outcome or self.outcome

    def ask(self, expects: Expectation) -> None:
        self.say(expects.question)
        self.expects = expects

    def send(self, tables: list[Data], *, literal: bool) -> None:
        """Attach the `data` that goes with this reply's variant."""

        def filled(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: filled(each) for key, each in value.items()}
            if isinstance(value, list):
                return [filled(each) for each in value]
            if not isinstance(value, str):
                return value
            return self.flows.templates.render(value, self.variables)

        table = tables[self.own.replies % len(tables)] if tables else {}
        for key, value in () if literal else table.items():
            whole = isinstance(value, str) and _ONE_EXPRESSION.fullmatch(value)
            table = table | {key: self.evaluate(whole[1]) if whole else filled(value)}
            if table[key] is None and whole:
                del table[key]
        self._data = table or self._data

    def new_call(self) -> Call:
        slots, state = copy.deepcopy((self.slots(), self.state))
        timers = [timer for timer in self.turn.timers if timer.name != STATE_KEY]
        turn = self.turn.model_copy(update={"timers": timers})
        return Call(turn, slots, state, self.local_now, dict(self.timers))

    def take_changes(self, action: str, call: Call, before: Mapping[str, Any]) -> None:
        """Apply what the action did to the state that it was given, which may be old by now."""
        try:
            Response(text="", state=call.state)
        except ValidationError as error:
            raise ActionFailed(f"action {action} failed: {describe(error)}") from error
        for key in before.keys() - call.state.keys():
            self.state.pop(key, None)
        self.state |= {k: v for k, v in call.state.items() if k not in before or before[k] != v}
        self.timers |= call.timers

    async def run(self, action: str) -> Any:
        call = self.new_call()
        result = await self.flows.actions.run(action, call, self.settings.action_timeout)
        self.take_changes(action, call, dict(self.state))
        return result

    def remember(self, values: Mapping[str, Any]) -> None:
        self.state.update({name: values[name] for name in self.flows.remembered if name in values})

    def set_topic(self, name: str, values: Mapping[str, Any]) -> None:
        """A timer's length doesn't displace the thing that "it" stands for."""
        slots = self.flows.slots
        things = {n for n in slots if slots[n].kind in ("text", "choice") and not slots[n].is_name}
        kept = {n: v for n, v in self.own.topic.items() if n in things and not things & {*values}}
        self.own.topic, self.own.topic_of = kept | dict(values), name
        self.own.topic_reply = self.own.replies

    def perform(self, effects: Effects, result: Any, replaces: str = "") -> None:
        """Apply the effects that follow the action, but for `form`. `replaces` names a timer."""
        self.result, self.own.timer = result, ""
        if replaces:
            self.timers[replaces] = None
        for key, expression in effects.set.items():
            self.state[key] = self.evaluate(expression)
        for timer in self.turn.timers:
            if timer.event.name in effects.cancel_timers:
                self.timers[timer.name] = None
        if spec := effects.timer:
            seconds = self.evaluate(spec.after)
            self.own.timer = self.set_timer(seconds, spec.event, self.values, spec.name)
        if effects.say:
            spoken = effects.speech and effects.speech.keys() & {self.turn.lang, ANY}
            speech = effects.speech if spoken else None
            self.say(
                self.render(effects.say, literal=effects.literal),
                self.render(speech, literal=effects.literal) if speech else None,
            )
        elif isinstance(result, str):
            self.say(result)
        self.send(effects.data, literal=effects.literal)
        if effects.hand_over is not None:
            self.hand_over(effects.hand_over, quietly=bool(self.text))

    def set_timer(self, seconds: float, event: str, data: Data, name: str | None) -> str:
        return Call(self.turn, {}, {}, self.now, self.timers).set_timer(seconds, event, data, name)

    def hand_over(self, to_a_person: bool = True, *, quietly: bool = False) -> None:
        self.own.handed_over = self.turn.now if to_a_person else None
        self.own.misses, self.in_passing = 0, False
        if to_a_person:
            self.drop_questions()
        if not quietly:
            self.say_phrase("hand_over" if to_a_person else "hand_back")

    def drop_questions(self) -> None:
        if self.own.forms:
            self.own.closed, self.outcome = self.turn.now, "abandoned"
        self.own.forms, self.own.undecided, self.own.last = [], None, ""

    def response(self) -> Response:
        text, speech = self.text, join_sentences(self._speech)
        own, before = self.own, self.turn.state
        own.replies += bool(text or self._data)
        if not self.in_passing:  # A timer that rings in an empty room mustn't keep a form alive.
            own.at, own.lapsed = self.turn.now, False
            own.said, own.heard = text[:EXCERPT], self.turn.text[-EXCERPT:]
        changes = {key: None for key in before if key not in self.state}
        changes |= {key: value for key, value in self.state.items() if before.get(key) != value}
        return Response(
            text=text,
            speech=None if speech == text else speech,
            data=self._data,
            expects=self.expects,
            outcome="handed_over" if own.handed_over else self.outcome,
            state=changes | {STATE_KEY: own.model_dump(mode="json", exclude_defaults=True)},
            timers=[timer for timer in self.timers.values() if timer],
            cancel_timers=[name for name, timer in self.timers.items() if timer is None],
            errors=self.errors,
        )


def yes_and_no(context: TurnContext) -> list[Option]:
    return [Option(title=context.phrase(name)) for name in ("yes", "no")]
