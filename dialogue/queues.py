"""One ordered, bounded queue of work per session. Sessions run concurrently."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import structlog

from dialogue.codec import content
from dialogue.config import Limits
from dialogue.messages import Id, Refusal, Request, TurnRequest
from dialogue.peers import Peer
from dialogue.stages import BargeIn
from dialogue.store import StoreError

log = structlog.get_logger()

_MOST_REPEATS = 64
_HEAD_START = 0.003
"""Seconds after which a connection may start another turn beside one that is still running."""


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

    @property
    def id(self) -> Id | None:
        return self.request.id if self.request else None

    @property
    def sender(self) -> bytes:
        return self.peers[0].envelope[0] if self.peers else b""


@dataclass
class _Queue:
    jobs: deque[Job] = field(default_factory=deque)
    """The first is running."""
    worker: asyncio.Task[None] | None = None


class Queues:
    def __init__(
        self,
        run: Callable[[Job], Awaitable[dict[str, Any] | None]],
        answer: Callable[[Job, dict[str, Any]], None],
    ) -> None:
        self.pending = 0
        self._run = run
        self._answer = answer
        self._queues: dict[str, _Queue] = {}
        self._interrupted: deque[tuple[str, Id]] = deque(maxlen=1000)
        self._shares = Counter[bytes]()
        self._lanes: WeakValueDictionary[Peer, asyncio.Lock] = WeakValueDictionary()

    def join(self, job: Job) -> bool:
        """Attach the job's sender to the same turn, if that is waiting or running."""
        queue = self._queues.get(job.key)
        if queue is None or job.id is None or not isinstance(job.request, TurnRequest):
            return False
        for other in queue.jobs:
            if other.id == job.id and isinstance(other.request, TurnRequest):
                if content(other.request) != content(job.request):
                    raise id_conflict()
                if len(other.peers) >= _MOST_REPEATS:
                    raise Refusal("busy", "This turn is still running, and was sent too often.")
                other.peers += job.peers
                return True
        return False

    def just_finished(self, job: Job) -> bool:
        """Whether this turn is a late copy, whose `interrupt` has already had its effect."""
        return (job.key, job.id) in self._interrupted

    def submit(self, job: Job, limits: Limits) -> None:
        # The second half is kept for connections that aren't the cause.
        greedy = self._shares[job.sender] >= limits.queue
        if self.pending >= limits.turns // (2 if greedy else 1):
            raise Refusal("busy", f"The bot already has {self.pending} turns waiting.")
        queue = self._queues.setdefault(job.key, _Queue())
        if len(queue.jobs) >= limits.queue:
            raise Refusal("busy", f"This session already has {limits.queue} turns waiting.")
        queue.jobs.append(job)
        self._count(job, +1)
        queue.worker = queue.worker or asyncio.create_task(self._work(job.key, queue))

    def wake(self, key: str, limits: Limits) -> None:
        """Queue a look at the session's timers, unless one is queued already."""
        if key not in self._queues or all(job.request for job in self._queues[key].jobs):
            self.submit(Job(key), limits)

    def cancel(self, key: str) -> None:
        """Drop the session's waiting turns, and stop the running one where that is safe."""
        if queue := self._queues.get(key):
            running, *waiting = queue.jobs
            if running.request:
                running.barge_in.trigger()
            for job in waiting:
                if isinstance(job.request, TurnRequest):
                    queue.jobs.remove(job)
                    self._count(job, -1)
                    self._answer(job, cancelled().answer(job.request.session, job.id))

    async def drain(self, keys: list[str] | None = None) -> None:
        """Wait until these sessions, or all, have nothing left to do."""
        queues = [q for key, q in self._queues.items() if keys is None or key in keys]
        if workers := [queue.worker for queue in queues if queue.worker]:
            await asyncio.wait(workers)

    async def abort(self) -> None:
        for queue in self._queues.values():
            if queue.worker:
                queue.worker.cancel()
        await self.drain()

    def _count(self, job: Job, change: int) -> None:
        self.pending += change
        self._shares[job.sender] += change
        if not self._shares[job.sender]:
            del self._shares[job.sender]

    async def _work(self, key: str, queue: _Queue) -> None:
        try:
            while queue.jobs:
                job = queue.jobs[0]
                answer = await self._run_in_lane(job)
                queue.jobs.popleft()
                self._count(job, -1)
                if job.id is not None and getattr(job.request, "interrupt", False):
                    self._interrupted.append((key, job.id))
                if answer:
                    self._answer(job, answer)
        finally:
            del self._queues[key]
            for job in queue.jobs:
                if job.request:
                    stopped = Refusal("interrupted", "The bot stopped before this turn finished.")
                    self._answer(job, stopped.answer(job.request.session, job.id))

    async def _run_in_lane(self, job: Job) -> dict[str, Any] | None:
        """A connection starts one turn at a time, so a flood of sessions can't crowd others out."""
        if not job.peers:
            return await self._run_safely(job)
        lane = self._lanes.setdefault(job.peers[0], asyncio.Lock())
        await lane.acquire()
        held = [lane]

        def release() -> None:
            if held:
                held.pop().release()

        timer = asyncio.get_running_loop().call_later(_HEAD_START, release)
        try:
            return await self._run_safely(job)
        finally:
            timer.cancel()
            release()

    async def _run_safely(self, job: Job) -> dict[str, Any] | None:
        session = job.request.session if job.request else None
        try:
            return await self._run(job)
        except Refusal as error:
            refusal = error
        except StoreError as error:
            log.error("the store failed", cause=str(error), session=session, turn=job.id)
            refusal = Refusal("store_failed", f"The turn wasn't saved: {error}")
        except Exception as error:
            log.exception(
                "internal error", cause=type(error).__name__, session=session, turn=job.id
            )
            refusal = Refusal("internal", "The bot hit a fault of its own; see its log.")
        return refusal.answer(session, job.id) if job.request else None


def id_conflict() -> Refusal:
    return Refusal("id_conflict", "This session already used this id for another turn.")


def cancelled() -> Refusal:
    return Refusal("cancelled", "The turn was cancelled.")
