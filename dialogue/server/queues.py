"""One ordered, bounded queue of work per session. Sessions run concurrently."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from weakref import WeakValueDictionary

import structlog

from dialogue.api.store import StoreError
from dialogue.config import Limits
from dialogue.messages import Id, Refusal, TurnRequest
from dialogue.turn.job import Job, cancelled, id_conflict
from dialogue.wire.codec import content
from dialogue.wire.peer import Peer

log = structlog.get_logger()

_MOST_REPEATS = 64
_CANCELS_KEPT = 10_000
_HEAD_START = 0.003
"""Seconds after which a connection may start another turn beside one that is still running."""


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
        self._cancels: dict[tuple[str, Id, bool], None] = {}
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
        waiting = islice(self._queues[key].jobs, 1, None) if key in self._queues else ()
        if all(job.request for job in waiting):  # A look that has begun may be too early.
            self.submit(Job(key), limits)

    def cancel(self, key: str, id: Id | None, *, by_turn: bool = False) -> None:
        """Drop the session's waiting turns, and stop the running one where that is safe.

        A message that is sent again has had its effect, and mustn't stop newer turns.
        """
        if id is not None:
            if (key, id, by_turn) in self._cancels:
                return
            self._cancels[key, id, by_turn] = None
            if len(self._cancels) > _CANCELS_KEPT:
                del self._cancels[next(iter(self._cancels))]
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
