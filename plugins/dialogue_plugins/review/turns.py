"""A stored session as its users' turns. Answers stay maps, which are much quicker to read."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from dialogue.store import TurnRecord

UNKNOWN = "unknown"
"""The outcome of a turn that flows answered in a store of format 1, which recorded none.

Nothing says whether it gave a form someone's name, so its text is never shown.
"""
_OUTCOMES_BY_SOURCE = {"fallback": "declined", "flows": UNKNOWN}


@dataclass(slots=True)
class StoredTurn:
    text: str
    """Empty for an event."""
    at: float
    answer: dict[str, Any]
    previous: "StoredTurn | None"
    """The utterance before this one, if it was recent enough to be part of the conversation."""
    asked: dict[str, Any]
    """What the bot was waiting for."""
    rating: str | None = None
    reasons: set[str] = field(default_factory=set)
    """Why it needs a look."""
    hint: tuple[str, str] | None = None
    """A label that the user's next turn points to, and how it does."""

    @property
    def outcome(self) -> str:
        return str(self.answer["outcome"])

    @property
    def expects(self) -> dict[str, Any]:
        return self.answer.get("expects") or {}

    @property
    def slots(self) -> dict[str, str]:
        return {slot["name"]: slot["text"] for slot in self.answer["understanding"]["slots"]}

    def label(self, task: str) -> str | None:
        """None if the turn was out of scope."""
        understanding = self.answer["understanding"]
        best = understanding["in_scope"] and understanding["labels"].get(task)
        return best["name"] if best else None


def read_turns(records: Iterable[TurnRecord], idle_timeout: float) -> list[StoredTurn]:
    """One session's turns, but for what the user said to a person after a hand-over."""
    turns: dict[str, StoredTurn] = {}
    last = previous = None
    for id, at, request, answer, _ in records:
        if not answer or answer["type"] == "error":
            continue
        if answer["type"] != "reply":  # A reset.
            last = previous = None
            continue
        event = answer.get("event")
        if event == "feedback":
            data = json.loads(request)["data"]
            if rated := turns.get(str(data.get("turn"))):
                rated.rating = str(data.get("rating"))
            continue
        answer.setdefault("outcome", _OUTCOMES_BY_SOURCE.get(answer["source"], "answered"))
        if last and last.outcome == answer["outcome"] == "handed_over":
            continue
        if previous and at - previous.at > idle_timeout:
            previous = None
        # A late answer to a form's question may still be someone's name.
        stands = previous is not None or not answer["understanding"]["in_scope"]
        asked: dict[str, Any] = last.expects if last and stands else {}
        last = turns[id] = StoredTurn("" if event else request, at, answer, previous, asked)
        previous = previous if event else last
    return list(turns.values())
