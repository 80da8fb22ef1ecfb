"""What the plugin keeps in a session's state between turns."""

import zlib

from pydantic import BaseModel, Field, JsonValue

from dialogue import Slot, Token

Values = dict[str, JsonValue]
LOOK_BACK = 4
"""The turns from which a new form may take values."""


def fingerprint(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


class OpenForm(BaseModel, defer_build=True):
    name: str
    key: str = ""
    """That of the turn that opened it. The key of its completion is made from this."""
    opened: float = 0
    values: Values = Field(default_factory=dict)
    """In the order given. None is an optional field that the user declined."""
    doubts: dict[str, list[JsonValue]] = Field(default_factory=dict)
    """The values to pick from, for a field whose value was ambiguous or refused."""
    refused: str | None = None
    """The field whose `doubts` are an action's alternatives."""
    asked: str | None = None
    """The field that was asked for, or None once they are all filled."""
    changing: bool = False
    """The user has said no to the confirmation."""
    digits: str = ""
    """What has been said so far of a number that comes in pieces."""
    replaces: str = ""
    """The timer that it corrects."""
    misses: int = 0
    digressions: int = 0
    """Replies about something else since the user last spoke to the form."""
    standing: bool = True
    """Its question was the last that the user was asked, so a yes answers it."""

    @property
    def set_aside(self) -> bool:
        """The user has twice turned to something else, so it waits without asking."""
        return self.digressions > 1


class Offer(BaseModel, defer_build=True):
    """An utterance that could be any of a few intents, kept until the user says which."""

    intents: list[str]
    titles: list[list[str]]
    """Of each intent: as it was said, then in every language."""
    text: str
    tokens: list[Token]
    slots: list[Slot]


class FlowState(BaseModel, defer_build=True):
    at: float | None = None
    """When the plugin last answered the user, or asked them something."""
    replies: int = 0
    """Counts its replies, to take variants in turn."""
    last: str = ""
    """The rule or form that gave the last of them."""
    said: str = ""
    heard: str = ""
    """How that reply began and its utterance ended, to tell if another responder spoke since."""
    forms: list[OpenForm] = Field(default_factory=list)
    """The last is being filled; the others wait for it."""
    undecided: Offer | None = None
    lapsed: bool = False
    """The idle time-out dropped a question, and the user hasn't spoken since."""
    topic: Values = Field(default_factory=dict)
    """The values of the latest rule or form that had any, for "it" and "the day after"."""
    topic_of: str = ""
    topic_reply: int = 0
    """The number of the reply that set the topic."""
    timer: str = ""
    """The name of the timer that the latest rule or form set, which a correction replaces."""
    closed: float = 0
    """When a form last ended. What was said until then isn't for the next one."""
    requests: list[int] = Field(default_factory=list)
    """The fingerprints of the latest utterances that a rule took as requests of their own."""
    pending: list[tuple[float, OpenForm]] = Field(default_factory=list)
    """Forms whose action has overrun, each with when it started."""
    late: str = ""
    """The result of such an action, which a timer gave and the user may not have heard."""
    misses: int = 0
    """Offers refused in a row."""
    handed_over: float | None = None
    """Since when a person has had the conversation."""
    zone: str | None = None
    """The client's time zone, for turns that come from a timer."""
