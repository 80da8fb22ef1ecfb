"""Filling a form, one utterance at a time."""

from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from dialogue_plugins.flows.actions import ActionFailed, OutcomeUnknown, Refused
from dialogue_plugins.flows.definition.schema import STATE_KEY, Wording
from dialogue_plugins.flows.forms import completion
from dialogue_plugins.flows.forms.questions import pending_question
from dialogue_plugins.flows.interpretation.meaning import Meaning
from dialogue_plugins.flows.reply_builder import ReplyBuilder
from dialogue_plugins.flows.state import OpenForm

MOST_MISSES = 3
PENDING_EVENT = "flows.pending"
Readings = Mapping[str, list[JsonValue]]
"""What each slot's value may be: one thing, or two for "at 7"."""


async def open_form(
    reply: ReplyBuilder,
    name: str,
    readings: Readings,
    *,
    changing: bool = False,
    replaces: str = "",
) -> None:
    """Start the form, or go back to it, with the values known so far."""
    if any(form.name == name for _, form in reply.own.pending):
        return reply.say_phrase("pending")
    forms = reply.own.forms
    if forms and forms[-1].name != name:
        count_digression(reply)
    fresh = OpenForm(name=name, key=reply.turn.key, opened=reply.turn.now, replaces=replaces)
    form = next((each for each in forms if each.name == name), fresh)
    forms[:], form.digressions = [each for each in forms if each is not form] + [form], 0
    filling = Filling(reply)
    await filling.take(readings)
    await filling.advance(changing=changing)


def count_digression(reply: ReplyBuilder) -> None:
    """A form that is set aside with nothing in it, and would act on any word, is dropped."""
    form = reply.own.forms[-1]
    form.digressions += 1
    if form.set_aside and not (form.values or reply.flows.forms[form.name].confirm):
        reply.own.forms.pop()


def remind(reply: ReplyBuilder, *, aloud: bool) -> None:
    """Keep waiting for the open form's answer after a reply about something else."""
    if form := reply.form:
        form.standing = aloud and not form.set_aside
        if form.standing:
            Filling(reply).ask()
        else:
            reply.expects = reply.expects or pending_question(reply, form)


async def report_late_results(reply: ReplyBuilder) -> None:
    """Say how actions that overran have ended, and look again soon for those that haven't."""
    waiting = []
    for started, form in reply.own.pending:
        task = completion.running(reply, form)
        if task and task.done():
            reply.own.forms.append(form)
            await Filling(reply).finish(late=True)
        elif task or reply.turn.now - started < completion.PATIENCE:  # A replica may have it.
            waiting.append((started, form))
        else:
            reply.say_phrase("unknown", "abandoned")
    reply.own.pending = waiting
    _look_again(reply)


def _look_again(reply: ReplyBuilder) -> None:
    reply.timers[STATE_KEY] = None
    for started, _ in reply.own.pending[-1:]:
        delay = min(max((reply.turn.now - started) / 4, 1), 10)
        reply.set_timer(delay, PENDING_EVENT, {}, STATE_KEY)


class Filling:
    """The form that is open, in this turn."""

    def __init__(self, reply: ReplyBuilder) -> None:
        self._reply = reply
        self._form = form = reply.own.forms[-1]
        self._spec = reply.flows.forms[form.name]
        reply.values = form.values
        if not form.key:  # Sessions of format 1 have none.
            form.key = f"{reply.turn.session}:{reply.own.at}"

    async def answer(self, meaning: Meaning, readings: Readings) -> None:
        reply, form, act = self._reply, self._form, meaning.act
        # After "what should I change?", or other talk, a yes is no answer to the confirmation.
        deciding = form.asked is None and not form.changing and self._question_stands()
        misses, form.misses, form.digressions = form.misses, 0, 0
        if meaning.digits is not None:
            form.digits = meaning.digits
        before = dict(form.values)
        await self.take(readings)
        deciding = deciding and before == form.values and not form.doubts
        if act == "cancel":
            self._say(self._spec.cancelled, "cancelled")
            reply.outcome = "abandoned"
            self._close()
        elif act == "human":
            self._pass_on()
        elif act == "back" or meaning.field:
            await self._reopen(meaning.field or next(reversed(form.values), None))
        elif meaning.digits:
            reply.say(reply.phrase("go_on", form.digits))
            remind(reply, aloud=False)
        elif act == "wait":
            reply.say_phrase("waiting")
            remind(reply, aloud=form.asked is None)
        elif act == "yes" and deciding:
            await self.finish()
        elif act == "change" or (act == "no" and deciding):
            form.asked, form.changing = None, True
            self.ask()
        elif act == "no" and form.asked in form.doubts:
            await self._reopen(form.asked)
        elif act == "repeat":
            self.ask()
        elif readings or (form.asked is None and act in ("yes", "no")):
            await self.advance()
        else:
            await self._miss(misses + 1, meaning.proposal)

    def _question_stands(self) -> bool:
        expects = self._reply.turn.expects
        asked_last = self._reply.spoke_last or (expects and expects.form == self._form.name)
        return self._form.standing and bool(asked_last)

    async def _miss(self, misses: int, proposal: JsonValue) -> None:
        form = self._form
        form.misses = misses
        if proposal and form.asked and misses < MOST_MISSES:
            form.doubts[form.asked], form.refused = [proposal], None
            self.ask()
        elif misses < MOST_MISSES:
            self._reply.say_phrase("unclear", "missed")
            await self.advance()
        elif self._reply.settings.hand_over:
            self._reply.hand_over()
        else:
            self._reply.say_phrase("abandoned", "abandoned")
            self._close()

    def _pass_on(self) -> None:
        if self._reply.settings.hand_over:
            return self._reply.hand_over()
        self._reply.say_phrase("no_person", "declined")
        self.ask()

    async def _reopen(self, field: str | None) -> None:
        if field is None:
            return await self.advance()
        self._form.values.pop(field, None)
        self._form.doubts.pop(field, None)
        self._form.asked, self._form.digits = field, ""
        self.ask()

    async def take(self, readings: Readings) -> None:
        values, doubts = self._form.values, self._form.doubts
        for name in (name for name in self._spec.fields if name in readings):
            values.pop(name, None)
            doubts.pop(name, None)
            if self._form.asked == name:
                self._form.digits = ""
            if self._form.refused == name:
                self._form.refused = None
            if len(readings[name]) == 1:
                values[name] = readings[name][0]
            elif len(readings[name]) == 2:
                doubts[name] = sorted(readings[name], key=str)
        # Every value is checked again, since a new one can spoil an old: a day and its hours.
        for name in reversed(list(values)) if readings else ():
            try:
                if values.get(name) is not None and not await self._accepts(name, name in readings):
                    raise Refused(name)
            except Refused as refusal:
                self._refuse(refusal)

    async def _accepts(self, name: str, is_new: bool) -> bool:
        field, reply = self._spec.fields[name], self._reply
        if not reply.holds(field.check, if_unknown=True):
            return False
        return bool(await reply.run(field.validator)) if field.validator and is_new else True

    def _refuse(self, refusal: Refused) -> None:
        form, name = self._form, refusal.field
        if name not in self._spec.fields:
            raise ActionFailed(f"an action refused `{name}`, which is no field of `{form.name}`")
        if refusal.say:
            self._reply.say(refusal.say)
        else:
            self._say(self._spec.fields[name].invalid, "invalid")
        form.values.pop(name, None)
        if refusal.alternatives:
            form.doubts[name], form.refused = refusal.alternatives, name

    async def advance(self, *, changing: bool = False) -> None:
        """Ask for what is missing, or else confirm or finish."""
        reply, form = self._reply, self._form
        known = reply.slots()
        missing = (
            name
            for name, field in self._spec.fields.items()
            if name not in form.values and known[name] is None and reply.holds(field.when)
        )
        form.asked = next(iter(form.doubts), None) or next(missing, None)
        form.changing = changing and not form.asked
        if form.asked or self._spec.confirm:
            return self.ask()
        await self.finish()

    def ask(self) -> None:
        reply, form = self._reply, self._form
        reply.ask(pending_question(reply, form))
        form.standing = True
        if not reply.in_passing:
            reply.own.last = form.name
        if form.asked and form.asked not in form.doubts:
            reply.send(self._spec.fields[form.asked].data, literal=self._spec.literal)

    def _say(self, own: Wording | None, usual: str) -> None:
        reply = self._reply
        reply.say(reply.render(own, literal=self._spec.literal) if own else reply.phrase(usual))

    async def finish(self, *, late: bool = False) -> None:
        reply, form, spec = self._reply, self._form, self._spec
        state = dict(reply.state)
        reply.remember(form.values)
        try:
            result: Any = spec.action and await completion.run_once(reply, form, spec.action)
        except (Refused, completion.Overran, ActionFailed) as error:
            reply.state = state
            return self._not_finished(error, late=late)
        reply.perform(spec, result, form.replaces)
        reply.outcome = "completed"
        reply.set_topic(form.name, form.values)
        self._close(resume=not spec.form)
        if spec.form:
            await open_form(reply, spec.form, {name: [v] for name, v in form.values.items()})

    def _not_finished(self, error: Exception, *, late: bool) -> None:
        reply, form = self._reply, self._form
        if isinstance(error, Refused):
            self._refuse(error)
            form.asked, reply.in_passing = error.field, False
            return self.ask()
        if isinstance(error, completion.Overran):
            reply.own.pending.append((reply.turn.now, form))
            reply.errors.append(f"action {self._spec.action} is still running")
            reply.say_phrase("pending")
            _look_again(reply)
        elif isinstance(error, OutcomeUnknown):
            reply.errors.append(str(error))
            reply.say_phrase("unknown", "abandoned")
        elif late and form not in reply.completed:
            reply.errors.append(str(error))
            reply.say_phrase("failed")
            if self._spec.confirm:
                reply.in_passing = False
                return self.ask()
        else:
            raise error
        self._close()

    def _close(self, *, resume: bool = True) -> None:
        own = self._reply.own
        own.forms = [form for form in own.forms if form is not self._form]
        own.last, own.closed = self._form.name, self._reply.turn.now
        if resume:
            remind(self._reply, aloud=True)
