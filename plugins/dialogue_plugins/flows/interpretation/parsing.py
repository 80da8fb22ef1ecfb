"""Turning the words that were pointed at into a value of a slot's type."""

import re
from collections.abc import Sequence

from pydantic import JsonValue

from dialogue import Slot, Token, fold
from dialogue_plugins.entities.contacts import phone_state
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.lookup import find_patterns
from dialogue_plugins.entities.spans import read_span
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.definition.slot_types import CONTACTS, MEASURES, TYPES, SlotType
from dialogue_plugins.flows.interpretation.utterance import Utterance

_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_SURROUNDINGS = 80
_LIST_WORDS = ("and", "と", "や")


def parse(utterance: Utterance, slot: SlotType, start: int, end: int, kind: str = "") -> Found:
    """The measure or contact there. `kind` is what the reader took the words for."""
    kind = "people" if (slot.kind, kind) == ("number", "people") else slot.kind
    if (key := (slot, start, end, kind)) not in utterance.parsed:
        utterance.parsed[key] = _parse(utterance, *key)
    return utterance.parsed[key]


def _parse(utterance: Utterance, slot: SlotType, start: int, end: int, kind: str) -> Found:
    now, unit = utterance.context.now, _SECONDS[slot.spec.unit]

    # Only its surroundings are read again for each value, so that cost stays linear in the text.
    first = max(start - _SURROUNDINGS, 0)
    text = utterance.text[first : end + _SURROUNDINGS]
    found = read_span(
        text, start - first, end - first, kind, now, earlier=utterance.earlier, unit=unit
    )
    found = found._replace(start=found.start + first, end=found.end + first)
    if slot.kind == "phone":
        whole = (
            o for o in found.options if phone_progress(utterance.context, str(o)) == "complete"
        )
        return found._replace(options=tuple(whole))
    if slot.kind in CONTACTS and slot.spec.pattern:  # Then only what `listed` finds will do.
        return found._replace(options=())
    return found._replace(options=slot.fitting(found.options))


def difference(utterance: Utterance, start: int, end: int) -> Found:
    """The 1 in "one more guest", which as a party would be the speaker and another."""
    words = utterance.context.flows.words["comparative"].sub("", utterance.text[start:end])
    found = read_span(words, 0, len(words), "people", utterance.context.now)
    return Found("people", start, end, found.options)


def listed(utterance: Utterance, slot: SlotType, *, expected: bool) -> list[Found]:
    """What matches the slot's values or pattern, or another plugin found for its type.

    Sounding like a listed value is enough only where a value is `expected`.
    """
    turn, founds = utterance.context.turn, []
    if slot.kind not in TYPES:
        founds += [_found(tag) for tag in turn.understanding.slots if tag.name == slot.kind]
    if slot.spec.pattern:
        founds += find_patterns(slot.spec.pattern, utterance.folded, utterance.text)
    if slot.lookup:
        values = list(slot.lookup.find(turn.tokens))
        for found in slot.lookup.find(turn.tokens, by_reading=True) if expected else ():
            if not any(found.overlaps(other.start, other.end) for other in values):
                values.append(found)
        founds = [f for f in founds if not any(f.overlaps(o.start, o.end) for o in values)] + values
    return [found._replace(options=slot.fitting(found.options)) for found in founds]


def whole_contacts(utterance: Utterance, slot: SlotType) -> list[Found]:
    """An email address or a complete phone number. Almost anything could be a code."""
    if slot.kind == "code" or slot.spec.pattern:
        return []
    found = parse(utterance, slot, 0, len(utterance.text))
    return [found] if found.options else []


def phone_progress(context: TurnContext, digits: str) -> str:
    return phone_state(digits, context.turn.lang, str(context.now.tzinfo))


def of_tag(utterance: Utterance, slot: SlotType, tag: Slot, values: list[Found]) -> list[Found]:
    """A tag is only a pointer: 7時半 is read with the 夜 that the tagger left out."""
    if tag.value is not None and tag.value != tag.text:  # Its plugin has resolved it.
        return [_found(tag)]
    if slot.kind == "text":
        return as_text(utterance, slot, tag.start, tag.end, values)
    if slot.kind == "boolean":
        words, said = utterance.context.flows.words, fold(tag.text).text
        options = tuple(act == "yes" for act in ("yes", "no") if words[act].fullmatch(said))
        return [Found(slot.kind, tag.start, tag.end, options)]
    if slot.kind not in MEASURES + CONTACTS or any(f.overlaps(tag.start, tag.end) for f in values):
        return []
    found = parse(utterance, slot, tag.start, tag.end)
    return [found if found.options else parse(utterance, slot, tag.start, tag.end, "people")]


def as_text(
    utterance: Utterance, slot: SlotType, start: int, end: int, values: Sequence[Found]
) -> list[Found]:
    """The words as they are, unless they are a listed value. With `many`, a list's items."""
    text = utterance.text
    for token in utterance.context.turn.tokens:  # 田 of 田中 is a slip, but kana split anywhere.
        if not re.search("[ぁ-ゖ'’]", token.text):
            start = token.start if token.start < start < token.end else start
            end = token.end if token.start < end < token.end else end

    def item(start: int, end: int) -> Found:
        for found in values:
            rest = text[start : found.start] + text[found.end : end]
            if found.overlaps(start, end) and (found.kind == "pattern" or not fold(rest).text):
                return found
        return Found("text", start, end, (text[start:end],))

    # A tagger has already cut "mac and cheese" from its neighbours.
    tagged = any(
        (tag.start, tag.end) == (start, end) for tag in utterance.context.turn.understanding.slots
    )
    joiners = () if tagged and not utterance.context.form else _LIST_WORDS
    spans: list[list[int]] = [[]]
    for token in utterance.context.turn.tokens if slot.spec.many else ():
        if start <= token.start and token.end <= end:
            gap = text[spans[-1][-1] : token.start] if spans[-1] else ""
            if token.text in joiners or re.search("[,、，]", gap):
                spans.append([])
            if token.text not in joiners:
                spans[-1] += [token.start, token.end]
    items = [item(span[0], span[-1]) for span in spans if span]
    return items if len(items) > 1 else [item(start, end)]


def of_payload(context: TurnContext, slot: SlotType, value: JsonValue) -> tuple[JsonValue, ...]:
    """A button's value, if it is one of the slot's type: clients can send anything."""
    text = str(value)
    if slot.kind == "boolean":
        return (value,) if isinstance(value, bool) else ()
    if slot.kind not in TYPES or value in slot.spec.intents.values():
        return (value,)
    if value is None or isinstance(value, bool | list | dict):
        return (value,) if slot.kind == "text" else ()
    if slot.kind in ("number", "duration") and not isinstance(value, str):
        return slot.fitting((text,))
    if slot.kind in MEASURES + CONTACTS:
        options = read_span(text, 0, len(text), slot.kind, context.now).options
        return (text,) if text in options else slot.fitting(options)
    whole = [Token(fold(text).text, 0, len(text))]
    founds = [*(slot.lookup.find(whole) if slot.lookup else ())]
    founds += find_patterns(slot.spec.pattern, fold(text, punctuation=True), text)
    return founds[0].options if founds else (value,) * (slot.kind == "text")


def _found(tag: Slot) -> Found:
    value = tag.text if tag.value is None else tag.value
    return Found(tag.name, tag.start, tag.end, tuple(tag.options or [value]))
