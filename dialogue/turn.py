"""The values that turn hooks take and return."""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Json = dict[str, JsonValue]


class Value(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class Token(NamedTuple):
    text: str
    """The word, folded in width and case."""
    start: int
    """Code points into the text as the user sent it."""
    end: int
    norm: str = ""
    """The dictionary's spelling (凄い for すごーい), where the tokenizer knows one."""
    reading: str = ""
    """In katakana, where the tokenizer knows it."""


class Label(Value):
    name: str
    confidence: float


class Slot(Value):
    name: str
    start: int
    end: int
    text: str
    value: JsonValue = None
    """What the text means (300 for 5分), or else the text itself."""


class Understanding(Value):
    in_scope: bool = False
    labels: dict[str, Label] = {}
    """The best label of each task, even when out of scope."""
    ranking: dict[str, list[Label]] = {}
    """Each task's few best labels, best first."""
    slots: list[Slot] = []
    lang: str | None = Field(default=None, exclude_if=lambda lang: lang is None)
    """Which of the turn's `lang_options` the understander took the text to be in."""


class Exchange(Value):
    user: str
    bot: str
    """The part of the reply that reached the user."""


class Event(Value):
    name: str
    data: Json = {}


class Timer(Value):
    name: str
    """Unique in the session: setting a name again replaces that timer."""
    due: float
    """Seconds since the epoch."""
    event: Event
    """The turn to run when it is due."""


class Turn(Value):
    key: str = ""
    """The same whenever this turn is sent again, so side effects can be made idempotent."""
    session: str = ""
    text: str = ""
    """Empty when the turn is an event."""
    lang: str
    tokens: list[Token] = []
    understanding: Understanding = Field(default_factory=Understanding)
    event: Event | None = None
    state: Json = {}
    history: list[Exchange] = []
    """The session's latest exchanges, oldest first."""
    timers: list[Timer] = []
    """The session's timers that have yet to fire."""
    metadata: Json = {}
    now: float = 0
    """Seconds since the epoch. Use this and not the system clock, which tests can't fix."""
    idle: float = 0
    """Seconds since the client's previous turn in this session."""

    def label(self, task: str = "intent") -> str | None:
        """The task's best label, or None when the utterance is out of scope."""
        best = self.understanding.labels.get(task)
        return best.name if best and self.understanding.in_scope else None


class Response(Value):
    text: str
    speech: str | None = None
    """How to say it, where that differs from the text."""
    data: Json | None = None
    """Gestures, buttons or anything else for the front end."""
    state: Json = Field(default_factory=dict)
    """Keys to set in the session's state. None deletes a key."""
    timers: list[Timer] = Field(default_factory=list)
    cancel_timers: list[str] = Field(default_factory=list)
    slots: list[Slot] | None = None
    """Replaces the understander's slots in the reply, to report their resolved values."""
    errors: list[str] = Field(default_factory=list)
    """Failures that the plugin recovered from, for the reply's `errors`."""


class Catalog(Value):
    """What a bot's plugins offer, so that later ones can check their settings against it."""

    tokenizers: dict[str, str] = {}
    """By language, or "*" for any: the tokenizer's name, a space, and its dictionary's version."""
    labels: dict[str, list[str]] = {}
    """Each task's labels."""
    slots: list[str] = []

    def tokenizer(self, lang: str) -> str:
        return self.tokenizers.get(lang, self.tokenizers.get("*", ""))

    def merged(self, later: "Catalog") -> "Catalog":
        return Catalog(
            tokenizers=later.tokenizers | self.tokenizers,
            labels=later.labels | self.labels,
            slots=sorted({*self.slots, *later.slots}),
        )
