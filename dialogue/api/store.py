"""What the core needs from a session store."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple, Protocol

from pydantic import ConfigDict

from dialogue.api.values import Exchange, Expectation, Json, Timer, Value


class StoreError(Exception):
    """The store can't be read or written just now. The message says why."""


class Mail(Value):
    """A timer's reply, on its way to the user. The reply itself is stored as a turn."""

    model_config = ConfigDict(extra="ignore")

    id: str
    due: float | None = None
    delivered: float | None = None
    """When a subscriber first had it. It stays a moment longer for other bots' subscribers."""


class Session(Value):
    lang: str | None = None
    state: Json = {}
    history: list[Exchange] = []
    timers: list[Timer] = []
    last_seen: float | None = None
    """When a client last ran a turn."""
    last_reply: str | None = None
    """The id of the turn that `history` ends with."""
    expects: Expectation | None = None
    outbox: list[Mail] = []
    cancels: list[str] = []
    """The ids of the latest `cancel` messages, so that one sent again changes nothing."""


class TurnRecord(NamedTuple):
    id: str
    at: float
    request: str
    """The utterance's text, or the event as JSON."""
    answer: dict[str, Any] | None = None
    """The `reply` or `error` message; None until the turn finishes."""
    delivered: int | None = None
    """How many code points of the reply reached the user, if not all."""


class HeldSession(Protocol):
    """One session, which no other bot can change until it is let go."""

    async def load(self) -> Session: ...

    async def find(self, id: str) -> TurnRecord | None: ...

    async def begin(self, turn: TurnRecord) -> None:
        """Durably note that a turn has started, so that a crash can't make it run twice."""

    async def commit(self, session: Session, now: float, turn: TurnRecord | None = None) -> None:
        """Save the session and the finished turn together, or neither."""

    async def mark_delivered(self, id: str, length: int) -> None:
        """Note how much of a turn's reply reached the user."""


class Store(Protocol):
    """Every method raises `StoreError` when it fails, and works again once the cause is gone."""

    def hold(self, key: str) -> AbstractAsyncContextManager[HeldSession]: ...

    async def due(self, now: float) -> list[str]:
        """The sessions that have a timer due."""

    async def undelivered(self, since: float) -> list[str]:
        """The sessions changed since then whose outbox isn't empty."""

    async def sessions(self) -> list[tuple[str, float, int]]:
        """Every session's key, time of last change and number of turns, newest first."""

    def turns(self, key: str) -> AsyncIterator[TurnRecord]:
        """A session's finished turns, oldest first."""

    async def delete(self, key: str) -> bool:
        """Forget a session and its turns, and say whether it existed."""

    async def expire(self, before: float) -> None:
        """Forget turns older than this, and sessions unchanged since then that have no timer."""

    async def close(self) -> None: ...


_KEY_MARK = "\x1f"  # No session name may hold a control character.


def session_key(owner: str, name: str) -> str:
    """Each public key has its own sessions, out of every other client's reach."""
    return f"{owner}{_KEY_MARK}{name}" if owner else name


def split_key(key: str) -> tuple[str, str]:
    """A stored session's public key (or nothing) and name."""
    owner, _, name = key.rpartition(_KEY_MARK)
    return owner, name
