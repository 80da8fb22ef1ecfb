"""The values that turn hooks take and return."""

from operator import not_
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Json = dict[str, JsonValue]
Outcome = Literal[
    "answered", "offered", "picked", "declined", "missed", "completed", "abandoned", "handed_over"
]


def _is_none(value: object) -> bool:
    return value is None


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
    options: list[JsonValue] = Field(default_factory=list, exclude_if=not_)
    """Every reading, where there are several: 7時 is "07:00" or "19:00"."""


class Understanding(Value):
    in_scope: bool = False
    labels: dict[str, Label] = {}
    """The best label of each task, even when out of scope."""
    ranking: dict[str, list[Label]] = {}
    """Each task's few best labels, best first."""
    slots: list[Slot] = []
    candidates: list[str] = Field(default_factory=list, exclude_if=not_)
    """Intents that are worth offering to the user, when none is sure enough to be in scope."""
    requests: list[tuple[int, int]] = Field(default_factory=list, exclude_if=not_, strict=False)
    """The start and end of each request, where there are several. Each is answered in turn."""
    finished: float | None = Field(default=None, ge=0, le=1, exclude_if=_is_none)
    """How likely it is that the speaker has finished, judged from the words and the context."""
    lang: str | None = Field(default=None, exclude_if=_is_none)
    """The language that the plugin took the text to be in, where it could be in several."""
    notes: Json = Field(default_factory=dict, exclude_if=not_)
    """What `refine` worked out for later hooks, under its plugin's name. Clients don't get it."""


class Option(Value):
    title: str
    """As it is shown or said."""
    payload: str | None = None
    """The text that a button sends, if not the title."""


class Expectation(Value):
    """What the bot is waiting for."""

    question: str = ""
    """As it was asked."""
    type: str = "text"
    """The kind of value: a slot type such as "date" or "choice", or "confirmation"."""
    slot: str | None = None
    form: str | None = None
    options: list[Option] = []
    """What the user may pick from. A front end can show them as buttons."""
    hints: list[str] = []
    """Words that the answer is likely to hold, for a recogniser to favour."""


class Exchange(Value):
    user: str
    bot: str
    """The part of the reply that reached the user."""
    at: float = 0
    """When it was said, in seconds since the epoch, or 0 if that wasn't recorded."""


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
    expects: Expectation | None = None
    """What the bot's previous reply was waiting for."""
    final: bool = True
    """False when `parse` is asked about text that may be unfinished."""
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

    @property
    def plain_intent(self) -> str | None:
        """The intent, if it is sure, short, has no slot, and no value or choice is awaited."""
        best, asked = self.understanding.labels.get("intent"), self.expects
        is_answer = asked and (asked.slot or asked.form or asked.options)
        is_plain = (
            self.final and len(self.tokens) < 7 and not (is_answer or self.understanding.slots)
        )
        return self.label() if best and best.confidence >= 0.9 and is_plain else None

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
    expects: Expectation | None = None
    """What this reply waits for. The next turn gets it, and so do clients."""
    outcome: Outcome = "answered"
    """How the turn went, for front ends and `dialogue review`."""
    state: Json = Field(default_factory=dict)
    """Keys to set in the session's state. None deletes a key."""
    timers: list[Timer] = Field(default_factory=list)
    cancel_timers: list[str] = Field(default_factory=list)
    slots: list[Slot] | None = None
    """Replaces the slots that the reply reports."""
    errors: list[str] = Field(default_factory=list)
    """Failures that the plugin recovered from, for the reply's `errors`."""


class Catalog(Value):
    """What a bot's plugins offer, so that later ones can check their settings against it."""

    tokenizers: dict[str, str] = {}
    """By language, or "*" for any: the tokenizer's name, a space, and its dictionary's version."""
    labels: dict[str, list[str]] = {}
    """Each task's labels."""
    slots: list[str] = []
    slot_types: list[str] = []
    """Kinds of value that `refine` finds. It adds each as a slot named after its type."""
    tokenizer_plugins: list[str] = []
    """The plugins that tokenize. The bot fills this in."""
    unused: list[Literal["refine", "revise"]] = []
    """Hooks that this plugin's settings leave nothing to do in a turn. `parse` still refines."""
    plain_intents: list[str] = []
    """Intents that this plugin needn't refine, when a turn is plainly one and nothing more."""

    def tokenizer(self, lang: str) -> str:
        return self.tokenizers.get(lang, self.tokenizers.get("*", ""))

    def merged(self, later: "Catalog") -> "Catalog":
        return Catalog(
            tokenizers=later.tokenizers | self.tokenizers,
            labels=later.labels | self.labels,
            slots=sorted({*self.slots, *later.slots}),
            slot_types=sorted({*self.slot_types, *later.slot_types}),
            tokenizer_plugins=list(dict.fromkeys(self.tokenizer_plugins + later.tokenizer_plugins)),
        )
