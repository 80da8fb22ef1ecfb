"""Every message on the client socket. docs/protocol.md explains how they follow each other."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dialogue.api.values import Event, Expectation, Json, Outcome, Token, Understanding

PROTOCOL_VERSION = 1
MAX_MESSAGE = 1 << 20
"""Bytes in a message."""
ALTERNATIVES_USED = 10
"""How many of an utterance's hypotheses are understood."""

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]
Id = Name | int
Probability = Annotated[float, Field(ge=0, le=1)]
Code = Literal[
    "bad_message",
    "empty",
    "too_large",
    "busy",
    "rate_limited",
    "refused",
    "id_conflict",
    "interrupted",
    "cancelled",
    "store_failed",
    "internal",
]


class _Model(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)


class Message(_Model):
    session: Name | None = None
    """Without it, the session is the connection."""
    id: Id | None = None
    """Echoed in the answer. A turn sent again with the same session and id runs once."""


class Alternative(_Model):
    text: str
    confidence: Probability | None = None
    score: float | None = None
    """The recogniser's raw log score, on any scale; higher is better."""


class TurnRequest(Message):
    lang: Annotated[str, Field(max_length=35)] | None = None
    stream: bool = False
    """Ask for deltas before the reply."""
    interrupt: bool = False
    """Do what `cancel` does first."""
    delivered: Annotated[int, Field(ge=0)] | None = None
    """How many code points of the previous reply reached the user, if not all."""
    metadata: Json = {}


class Utterance(TurnRequest):
    type: Literal["utterance"] = "utterance"
    text: str
    final: bool = True
    """False for a partial: the whole hypothesis so far, or empty text to withdraw it."""
    confidence: Probability | None = None
    alternatives: Annotated[list[Alternative], Field(max_length=100)] = []


class EventRequest(TurnRequest):
    type: Literal["event"] = "event"
    name: Name
    data: Json = {}

    @property
    def event(self) -> Event:
        return Event(name=self.name, data=self.data)


class Cancel(Message):
    type: Literal["cancel"] = "cancel"
    delivered: Annotated[int, Field(ge=0)] | None = None
    """How many code points of the latest reply reached the user, if not all."""


class Reset(Message):
    type: Literal["reset"] = "reset"


class Subscribe(Message):
    """Ask for the replies to the session's timers."""

    type: Literal["subscribe"] = "subscribe"
    watch: bool = False
    """Also ask for a `seen` copy of what other clients say and are told."""
    confirm: bool = False
    """Promise a `received` for each timer's reply. Until then, the reply is kept."""


class Received(Message):
    """The timer's reply with this `id` has reached the user. It gets no answer."""

    type: Literal["received"] = "received"


class Parse(Message):
    """Ask what a text would mean in the session, without running a turn or storing anything."""

    type: Literal["parse"] = "parse"
    text: str
    lang: Annotated[str, Field(max_length=35)] | None = None
    final: bool = False
    """The text is known to be whole, so `finished` needn't be judged."""
    metadata: Json = {}


class Parsed(Message):
    type: Literal["parsed"] = "parsed"
    lang: str
    tokens: Annotated[list[Token], Field(strict=False)]
    """Each is [text, start, end, normal form, reading]."""
    understanding: Understanding
    errors: list[str] = []


class Reply(Message):
    type: Literal["reply"] = "reply"
    text: str
    lang: str
    source: str
    """The plugin that answered, or "fallback"."""
    outcome: Outcome = "answered"
    understanding: Understanding
    expects: Expectation | None = None
    """What the bot is now waiting for."""
    speech: str | None = None
    data: Json | None = None
    event: str | None = None
    """The name of the event or timer's event that this answers."""
    due: float | None = None
    """In a timer's reply: when the timer was due, in seconds since the epoch."""
    errors: list[str] = []
    """Plugins that failed during the turn."""
    timings: dict[str, float] = {}
    """Milliseconds by stage, such as "respond:flows"."""


class Delta(Message):
    """The next piece of a reply's text."""

    type: Literal["delta"] = "delta"
    text: str


class Ack(Message):
    type: Literal["ack"] = "ack"
    version: int = PROTOCOL_VERSION


class Error(Message):
    type: Literal["error"] = "error"
    code: Code
    message: str


class Seen(Message):
    """Another client's utterance, partial or final, or the answer to its turn."""

    type: Literal["seen"] = "seen"
    message: Annotated[Utterance | Reply | Error, Field(discriminator="type")]


Request = Utterance | EventRequest | Cancel | Reset | Subscribe | Received | Parse
Answer = Reply | Parsed | Delta | Ack | Error | Seen


class Refusal(Exception):
    """Raised wherever a message is turned down; its sender gets an `error`."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code

    def answer(self, session: str | None, id: Id | None) -> dict[str, Any]:
        return to_wire(Error(session=session, id=id, code=self.code, message=str(self)))


def to_wire(message: Message) -> dict[str, Any]:
    """The message as the map that is sent."""
    fields = message.model_dump()
    return {k: v for k, v in fields.items() if v is not None or k == "id"}


def address(fields: dict[Any, Any]) -> tuple[str | None, Id | None]:
    """Whichever of a faulty message's session and id are fit to echo."""

    def fit(key: str) -> Any:
        try:
            return getattr(Message.model_validate({key: fields.get(key)}), key)
        except ValidationError:
            return None

    return fit("session"), fit("id")


def is_partial(fields: dict[Any, Any]) -> bool:
    """A partial shares its final's id, so an error about it would pass for the final's answer."""
    return fields.get("type") == "utterance" and fields.get("final") is False
