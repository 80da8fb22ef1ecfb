"""What buttons send: `/intent`, or as in Rasa `/intent{"slot": "value"}`."""

import json

from dialogue import Json, listed
from dialogue_plugins.entities.found import Found
from dialogue_plugins.flows.context import TurnContext
from dialogue_plugins.flows.interpretation.parsing import of_payload
from dialogue_plugins.flows.interpretation.slot_values import SlotValues


def read_payload(context: TurnContext) -> SlotValues | None:
    """If the text is a payload, supposes its intent, and gives the values that suit their slots."""
    text, flows = context.turn.text.strip(), context.flows
    if not text.startswith("/"):
        return None
    if text[1:] in flows.intents:
        context.suppose(text[1:])
        return {}
    intent, brace, rest = text[1:].partition("{")
    try:
        given: Json = json.loads(brace + rest, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    if intent.strip() not in flows.intents:
        return None
    start, end = context.turn.text.index("{"), len(context.turn.text.rstrip())
    values: SlotValues = {}
    for name, value in given.items():
        takers = [s for s in flows.slots.values() if name == s.name or name in s.spec.entity]
        asked = [s for s in takers if context.form and s.name == context.form.asked]
        for slot in asked or takers:
            items = listed(value) if slot.spec.many else [value]
            founds = [Found(slot.kind, start, end, of_payload(context, slot, v)) for v in items]
            values |= {slot.name: founds} if founds else {}
    context.suppose(intent.strip())
    return values
