"""A phone number or code, which people give in pieces over several turns."""

from typing import NamedTuple

from pydantic import JsonValue

from dialogue import fold
from dialogue_plugins.entities.lookup import find_patterns
from dialogue_plugins.entities.spans import read_span
from dialogue_plugins.flows.definition.slot_types import SlotType
from dialogue_plugins.flows.interpretation import parsing
from dialogue_plugins.flows.interpretation.utterance import Utterance

_LONGEST = 24


class Digits(NamedTuple):
    start: int
    end: int
    options: tuple[JsonValue, ...]
    """The value, once it is whole."""
    so_far: str = ""
    """Until then, all the pieces. Empty too if they can't be the start of a value."""


def listen(utterance: Utterance, slot: SlotType, question: str, before: str) -> Digits | None:
    """The utterance's piece, joined to those `before` it. None if it has no piece."""
    context, text = utterance.context, utterance.text
    if slot.kind not in ("phone", "code") and not (slot.kind == "choice" and slot.spec.pattern):
        return None
    spans = utterance.spans(question)
    given = [s for s in spans if s.role != "retracted" and (s.answers or s.kind == "digits")]
    if (spans and not (given or before)) or parsing.listed(utterance, slot, expected=True):
        return None
    kind = "phone" if slot.kind == "phone" else "code"
    found = read_span(text, 0, len(text), kind, context.now)
    if given and (not found.options or len(given) < len(spans)):
        found = read_span(text, given[0].start, given[-1].end, kind, context.now)
    piece = str(found.options[0]) if len(found.options) == 1 else ""
    if not piece or (piece.isalpha() and not before):
        return None
    joined = piece if context.has("correction") else before + piece
    for digits in joined, piece:  # They may have started again.
        if options := _whole(utterance, slot, question, digits):
            return Digits(found.start, found.end, options)
    hopeless = len(joined) > _LONGEST or (
        kind == "phone" and parsing.phone_progress(context, joined) == "invalid"
    )
    return Digits(found.start, found.end, (), "" if hopeless else joined)


def _whole(
    utterance: Utterance, slot: SlotType, question: str, digits: str
) -> tuple[JsonValue, ...]:
    if slot.spec.pattern:
        founds = find_patterns(slot.spec.pattern, fold(digits, punctuation=True), digits)
        return next((found.options for found in founds), ())
    if slot.kind == "phone":
        return (digits,) * (parsing.phone_progress(utterance.context, digits) == "complete")
    # A code with no pattern has no known length, so only the words can show that more is due.
    return (digits,) * (not utterance.readable or utterance.read(question).finished >= 0.1)
