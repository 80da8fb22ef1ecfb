"""Telling what is said to a form from a remark or a request that merely has a value in it."""

from dialogue_plugins.flows.interpretation.slot_values import SlotValues
from dialogue_plugins.flows.interpretation.utterance import Utterance
from dialogue_plugins.flows.rules import Match
from dialogue_plugins.flows.state import OpenForm

_SURE = 0.9
_CERTAIN = 0.99


def is_aside(
    utterance: Utterance, form: OpenForm, values: SlotValues, informs: float, rival: Match | None
) -> bool:
    """Whether the values are said in passing, as the day in "I hear Friday is a holiday" is.

    `informs` is the reader's confidence that they are meant. It must be higher for a value that
    wasn't asked for, and higher still if the classifier is sure of some other intent.
    """
    context, best = utterance.context, utterance.context.best
    is_new = any(founds[0].options != (form.values.get(name),) for name, founds in values.items())
    if not (is_new and utterance.readable) or form.changing or is_repeated(utterance, form):
        return False
    opens_it = any(rule.form == form.name for rule in context.flows.triggered(context.turn))
    answers = context.label in context.settings.steering_intents
    if opens_it or (answers and context.label not in context.settings.cancel_intents):
        return False
    if not utterance.content_beside(values):
        return False
    asks_a_rule = bool(rival and best and best.confidence >= 0.5 and context.is_question)
    if form.asked in values:
        return asks_a_rule
    doubted = (utterance.is_request or asks_a_rule) and not context.corrects(context.words)
    return informs < (_CERTAIN if doubted else _SURE)


def is_repeated(utterance: Utterance, form: OpenForm) -> bool:
    """Whether the user insists on what the form has just failed to use."""
    history = utterance.context.turn.history
    return bool(form.misses and history and history[-1].user == utterance.text)


def gives_way(
    utterance: Utterance, values: SlotValues, informs: float, request: Match, *, by_pattern: bool
) -> bool:
    """Whether a request that a rule would answer outweighs what reads as values."""
    flows = utterance.context.flows
    slots = [flows.slots[name] for name in values]
    rest = utterance.beside(*values.values())
    if by_pattern and all(slot.kind == "text" for slot in slots):
        return not (rest and any(slot.is_name for slot in slots))
    # "Add eggs to my list" is no answer to "what shall I take off?".
    says_more = len(flows.words["picking"].sub("", rest).strip()) > 3
    has_values = request.rule.acts and any(request.values.get(slot.name) for slot in slots)
    return informs < 0.8 or bool(says_more and has_values)


def only_mentions(utterance: Utterance, form: OpenForm, values: SlotValues) -> bool:
    """Whether other fields' values are only part of a text's answer: "2 pillows on Sunday"."""
    context = utterance.context
    if not values or form.asked in values or context.has("correction"):
        return False
    rest = utterance.beside(*values.values())
    optional = form.asked and context.flows.forms[form.name].fields[form.asked].optional
    least = 8 if optional else 30  # In bytes, which weigh Japanese and English about alike.
    return len(rest) > len(context.words) / 2 and len(rest.encode()) > least
