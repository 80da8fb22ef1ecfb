"""The question that an open form is waiting on, as users, clients and the reader get it."""

from itertools import chain, islice

from dialogue import Expectation, Option
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.reply_builder import yes_and_no
from dialogue_plugins.flows.state import OpenForm

_MOST_OPTIONS = 10
_MOST_HINTS = 50


def field_question(context: TurnContext, form: str, field: str) -> str:
    spec = context.flows.forms[form]
    return (
        context.render(spec.fields[field].ask, literal=spec.literal) if field in spec.fields else ""
    )


def pending_question(context: TurnContext, form: OpenForm) -> Expectation:
    context.values = form.values
    spec, lang = context.flows.forms[form.name], context.turn.lang
    if form.asked is None:
        if form.changing or not spec.confirm:
            return Expectation(question=context.phrase("change"), form=form.name)
        question, options = context.render(spec.confirm, literal=spec.literal), yes_and_no(context)
        return Expectation(question=question, type="confirmation", form=form.name, options=options)

    slot = context.flows.slots[form.asked]
    expects = Expectation(type=slot.spec.type, slot=slot.name, form=form.name)
    doubts = form.doubts.get(slot.name, [])
    if len(doubts) == 1 and form.refused != slot.name:
        expects.question, expects.type = (
            context.phrase("put_down", slot.title(doubts[0], lang)),
            "confirmation",
        )
        expects.options = yes_and_no(context)
        return expects
    if doubts:
        titles = [slot.title(value, lang) for value in doubts]
        phrase = "alternatives" if form.refused == slot.name else "which"
        expects.question = context.phrase(phrase, *titles)
        expects.options, expects.hints = [Option(title=title) for title in titles], titles
        return expects
    expects.question = field_question(context, form.name, slot.name)
    listed = slot.spec.values
    if slot.kind == "boolean":
        expects.options = yes_and_no(context)
    elif slot.kind in ("choice", "text"):
        titles = [slot.title(value, lang) for value in islice(listed, _MOST_HINTS)]
        if slot.kind == "choice" and not slot.spec.table and len(listed) <= _MOST_OPTIONS:
            expects.options = [Option(title=title) for title in titles]
        words = chain(titles, *islice(listed.values(), _MOST_HINTS), slot.first_rows)
        expects.hints = list(dict.fromkeys(words))[:_MOST_HINTS]
    return expects
