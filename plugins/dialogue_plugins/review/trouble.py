"""Which turns went wrong, going by the bot's outcome and by what the user did next."""

from itertools import pairwise

from dialogue.text import normal
from dialogue_plugins.review.turns import UNKNOWN, StoredTurn

_UNSURE = 0.5
_REPHRASED_WITHIN = 90
_SHARED_PAIRS = {"ja": 0.35, "*": 0.5}
"""Of neighbouring letters. Under 1% of the sentences with different intents share as many."""


def find_trouble(turns: list[StoredTurn], task: str) -> list[StoredTurn]:
    """Those of one session's turns that need a look, each given its `reasons`."""
    for turn in turns:
        if turn.text:
            _judge(turn, task)
    # A button's payload has nothing to teach.
    found = (turn for turn in turns if turn.reasons and not turn.text.startswith("/"))
    return [turn for turn in found if turn.outcome != UNKNOWN]


def _judge(turn: StoredTurn, task: str) -> None:
    previous, outcome, label = turn.previous, turn.outcome, turn.label(task)
    subject = turn
    if previous and previous.outcome == "offered" and outcome == "picked":
        subject, previous.reasons = previous, previous.reasons - {"offered"} | {"picked"}
        offered = [option.get("payload") for option in previous.expects.get("options", ())]
        previous.hint = (label, "picked") if label and f"/{label}" in offered else None
    elif previous and previous.outcome == "offered" and _refuses(turn):
        subject, previous.reasons = previous, previous.reasons - {"offered"} | {"offer refused"}
    elif outcome in ("declined", "offered"):
        turn.reasons.add(outcome)
    elif turn.asked.get("form"):
        refused = turn.expects == turn.asked and turn.asked.get("slot") in turn.slots
        before = previous and previous.previous
        gave_up = all(one and one.outcome == "missed" for one in (previous, before))
        gave_up &= outcome in ("abandoned", "handed_over")
        if outcome == "missed" or refused or gave_up:
            turn.reasons.add("form answer")
    elif outcome == "answered" and _is_unsure(turn, task):
        turn.reasons.add("unsure")
    if turn.rating == "down":
        subject.reasons.add("thumbs down")
    if outcome == "handed_over":
        # A request for a person that was understood is no fault, but what led to it may be.
        (previous if previous and label else subject).reasons.add("handed over")
    elif subject is turn and previous and _rephrases(turn, previous, task):
        previous.reasons.add("rephrased")
        if label and label != previous.label(task):
            previous.hint = label, "asked next"


def _refuses(turn: StoredTurn) -> bool:
    return turn.outcome in ("declined", "handed_over") and turn.answer["source"] != "fallback"


def _is_unsure(turn: StoredTurn, task: str) -> bool:
    understanding = turn.answer["understanding"]
    if not (best := understanding["labels"].get(task)):
        return False
    if not understanding["in_scope"]:  # Flows answers these by pattern, and others by guessing.
        return bool(turn.answer["source"] != "flows")
    return bool(best["confidence"] < _UNSURE)


def _rephrases(turn: StoredTurn, previous: StoredTurn, task: str) -> bool:
    """Whether the user asked again: for the same reply, or in much the same words for another."""
    if turn.asked or previous.asked or turn.at - previous.at > _REPHRASED_WITHIN:
        return False
    if turn.slots != previous.slots and previous.outcome == "answered":
        return False
    if (label := turn.label(task)) == previous.label(task):
        return bool(label) and turn.answer["text"] == previous.answer["text"]
    first, second = set(pairwise(normal(previous.text))), set(pairwise(normal(turn.text)))
    share = _SHARED_PAIRS.get(turn.answer["lang"], _SHARED_PAIRS["*"])
    return 2 * len(first & second) > share * (len(first) + len(second))
