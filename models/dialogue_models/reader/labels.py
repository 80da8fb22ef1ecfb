"""What the reader can say, in the order of the network's outputs."""

from typing import Literal, get_args

Act = Literal[
    "inform", "yes", "no", "wait", "cancel", "repeat",
    "back", "human", "change", "unknown", "question", "other", "acknowledge",
]  # fmt: skip
Kind = Literal["name", "people", "number", "date", "time", "duration", "digits", "email", "text"]
Role = Literal["given", "retracted", "more", "fewer"]

ACTS: tuple[Act, ...] = get_args(Act)
KINDS: tuple[Kind, ...] = get_args(Kind)
ROLES: tuple[Role, ...] = get_args(Role)

OUTSIDE = 0
TAGS = 1 + 2 * len(KINDS)
"""BIO tags: outside, then each kind's beginning and inside."""

# A unit's scores: its tag, its role, that it answers the question, that it opens a new request.
TAG_SCORES = slice(0, TAGS)
ROLE_SCORES = slice(TAGS, TAGS + len(ROLES))
ANSWERS_SCORE = ROLE_SCORES.stop
OPENS_SCORE = ANSWERS_SCORE + 1
UNIT_SCORES = OPENS_SCORE + 1


def beginning(kind: Kind) -> int:
    """The tag that begins a span. The next tag continues it."""
    return 1 + 2 * KINDS.index(kind)
