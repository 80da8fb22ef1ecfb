"""A piece of work in a session's queue."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dialogue.api.store import HeldSession, TurnRecord
from dialogue.messages import Id, Refusal, Request
from dialogue.wire.peer import Peer

T = TypeVar("T")


class BargeIn:
    """How a barge-in reaches a running turn."""

    def __init__(self) -> None:
        self.happened = False
        self._task: asyncio.Task[Any] | None = None

    def trigger(self) -> None:
        self.happened = True
        if self._task:
            self._task.cancel()

    async def stoppable(self, work: Coroutine[Any, Any, T]) -> T | None:
        """The work's result, or None if a barge-in stopped it."""
        self._task = task = asyncio.create_task(work)
        await asyncio.wait([task])
        self._task = None
        return None if task.cancelled() else task.result()


@dataclass(eq=False)
class Job:
    key: str
    """The session's name in the store."""
    request: Request | None = None
    """None when the job is to fire the session's timers."""
    peers: list[Peer] = field(default_factory=list)
    """Who gets the answer: the sender, and whoever sent the same turn again."""
    streams: list[Peer] = field(default_factory=list)
    barge_in: BargeIn = field(default_factory=BargeIn)
    context: str = ""
    """For a `parse`, which has a queue of its own: the session that it reads."""

    @property
    def id(self) -> Id | None:
        return self.request.id if self.request else None

    @property
    def sender(self) -> bytes:
        return self.peers[0].envelope[0] if self.peers else b""

    def send_delta(self, id: Id, text: str) -> None:
        session = self.request.session if self.request else None
        for peer in self.streams if text else ():
            peer.send({"type": "delta", "session": session, "id": id, "text": text})


async def stored_answer(held: HeldSession, record: TurnRecord) -> dict[str, Any] | None:
    """The answer that this request has had before, if it has."""
    stored = await held.find(record.id)
    if stored and stored.request != record.request:
        raise id_conflict()
    if stored and stored.answer is None:
        raise interrupted()
    return stored.answer if stored else None


def id_conflict() -> Refusal:
    return Refusal("id_conflict", "This session already used this id for another turn.")


def interrupted() -> Refusal:
    return Refusal("interrupted", "This turn was cut off, and may have taken effect.")


def cancelled() -> Refusal:
    return Refusal("cancelled", "The turn was cancelled.")
