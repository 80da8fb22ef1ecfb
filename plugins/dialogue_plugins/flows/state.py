"""What the plugin keeps in a session's state between turns."""

from pydantic import BaseModel, Field, JsonValue

from dialogue import Slot, Token


class OpenForm(BaseModel, defer_build=True):
    name: str
    values: dict[str, JsonValue] = Field(default_factory=dict)
    """In the order given. None is an optional field that the user declined."""
    doubts: dict[str, list[JsonValue]] = Field(default_factory=dict)
    """The two readings of each value that could mean either."""
    asked: str | None = None
    """The field that was asked for, or None once they are all filled."""
    changing: bool = False
    """The user has said no to the confirmation."""
    misses: int = 0


class Undecided(BaseModel, defer_build=True):
    """An utterance that could be either of two intents, kept until the user says which."""

    intents: list[str]
    titles: list[list[str]]
    """Of each intent: as it was said, then in every language."""
    text: str
    tokens: list[Token]
    slots: list[Slot]


class FlowState(BaseModel, defer_build=True):
    at: float | None = None
    """When the user last heard from the plugin."""
    replies: int = 0
    """Counts its replies, to take variants in turn."""
    last: str = ""
    """The rule or form that gave the last of them."""
    said: str = ""
    """How that reply began, to tell whether another responder has spoken since."""
    forms: list[OpenForm] = Field(default_factory=list)
    """The last is being filled; the others wait for it."""
    undecided: Undecided | None = None
