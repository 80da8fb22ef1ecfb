"""What a button sends: `/label`, or Rasa's `/label{"slot": "value"}`."""

import json
from collections.abc import Mapping

from pydantic import ValidationError

from dialogue import Label, Slot, Understanding, listed


def read_payload(text: str, tasks: Mapping[str, str]) -> Understanding | None:
    """`tasks` has each known label's task. Anything else is left to be understood as words."""
    body = text.strip()
    if not body.startswith("/"):
        return None
    label, slots = body[1:], []
    if label not in tasks:  # An entry's label may have braces of its own.
        label = label.partition("{")[0]
        try:
            slots = _slots(text, text.index("{"))
        except (ValueError, RecursionError, ValidationError):
            return None
        label = label.rstrip()
    if label not in tasks:
        return None
    sure = Label(name=label, confidence=1)
    return Understanding(
        in_scope=True,
        labels={tasks[label]: sure},
        ranking={tasks[label]: [sure]},
        slots=slots,
        notes={"payload": True},
    )


def _slots(text: str, opening: int) -> list[Slot]:
    """Each points at its value, or at the whole object if the value is written another way."""
    slots, position = [], opening
    for name, values in json.loads(text[opening:]).items():
        position = max(position, text.find(":", text.find(f'"{name}"', position)))
        for value in listed(values):
            if value is None:
                continue
            written = value if isinstance(value, str) else json.dumps(value)
            start = text.find(written, position) if written else -1
            start, end = (start, start + len(written)) if start >= 0 else (opening, len(text))
            position = end if start > opening else position
            slots.append(Slot(name=name, start=start, end=end, text=text[start:end], value=value))
    return slots
