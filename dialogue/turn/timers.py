"""Firing a session's timers, and keeping their replies until a subscriber has them."""

import hashlib
from typing import TYPE_CHECKING, Any

import structlog

from dialogue.api.store import HeldSession, Mail, Session, TurnRecord, split_key
from dialogue.api.values import Timer
from dialogue.messages import EventRequest, Refusal, to_wire
from dialogue.text import join_sentences
from dialogue.turn.fallback import lateness, phrase
from dialogue.turn.job import Job, interrupted
from dialogue.turn.stages import Stages
from dialogue.turn.subscribers import Subscribers

if TYPE_CHECKING:
    from dialogue.turn.runner import TurnRunner

log = structlog.get_logger()

_MOST_WAITING = 1000
_LINGER = 10.0
"""Seconds for which a delivered reply stays, so that other bots' subscribers get it too."""
_LATE = 300.0
_NO_HOST = Refusal("busy", "The timer is waiting for a plugin's host.")


class Timers:
    def __init__(self, runner: "TurnRunner") -> None:
        self.subscribers = Subscribers()
        self._runner = runner
        self._postponed: dict[tuple[str, str], set[str]] = {}
        """Timers that nothing answered, with the plugins that had no host at the time."""

    async def attend(self, job: Job, held: HeldSession, session: Session) -> None:
        now, plugins = self._runner.clock(), self._runner.plugins
        can_revise = all(pool.links for pool in plugins.having("revise"))
        for timer in [timer for timer in session.timers if timer.due <= now and can_revise]:
            if timer in session.timers:  # An earlier one may have cancelled or moved it.
                await self._fire(timer, job, held, session)
        if await self._deliver(job.key, held, session):
            await held.commit(session, self._runner.clock())

    async def _fire(self, timer: Timer, job: Job, held: HeldSession, session: Session) -> None:
        runner, name = self._runner, split_key(job.key)[1]
        # The same id on every bot and after a restart, so that a timer's turn runs once.
        id = "timer:" + hashlib.sha256(f"{timer.due!r} {timer.name}".encode()).hexdigest()[:16]
        if (missing := self._postponed.get((job.key, id))) and missing <= runner.plugins.unhosted:
            return
        self._postponed.pop((job.key, id), None)
        request = EventRequest.model_construct(session=name, id=id, **dict(timer.event))
        record, before, waiting = runner.record(request), dict(session), _NO_HOST.answer(name, id)
        session.timers = list(session.timers)
        session.timers.remove(timer)

        stored = await held.find(id)
        if stored and stored.answer not in (None, waiting):  # It has been fired before.
            return await held.commit(session, record.at)
        if stored and not stored.answer:
            answer = interrupted().answer(name, id)
        else:
            answer = await self._run_turn(job, request, record, held, session) or waiting
        if answer is waiting:
            vars(session).update(before)
        elif any(answer.get(key) for key in ("text", "data", "code")):
            self._post(job.key, session, Mail(id=id, due=timer.due))
        await held.commit(session, record.at, record._replace(answer=answer))

    async def _run_turn(
        self,
        job: Job,
        request: EventRequest,
        record: TurnRecord,
        held: HeldSession,
        session: Session,
    ) -> dict[str, Any] | None:
        """The answer, or None if the timer must wait for a plugin's host."""
        with self._runner.plugins.in_use() as plugins:
            stages = Stages(plugins, session=request.session, turn=record.id)
            reply = await self._runner.turn(stages, job, request, record, held, session)
        assert reply  # Nothing barges in on a timer.
        if reply.source == "fallback" and stages.lacked_host:
            self._postponed[job.key, record.id] = plugins.unhosted
            return None
        if reply.errors and not reply.text:
            reply.text = phrase(plugins.config, "failed", reply.lang)
        return to_wire(reply)

    def _post(self, key: str, session: Session, mail: Mail) -> None:
        session.outbox.append(mail)
        if len(session.outbox) > _MOST_WAITING:
            dropped = session.outbox.pop(0)
            self.subscribers.forget(key, dropped.id)
            if dropped.delivered is None:
                name = split_key(key)[1]
                log.warning("too many timers' replies are waiting; dropped one", session=name)

    async def _deliver(self, key: str, held: HeldSession, session: Session) -> bool:
        """Send what subscribers lack, and note what they have. True if that is worth saving."""
        subscribers, now, changed, kept = self.subscribers, self._runner.clock(), False, []
        for mail in session.outbox:
            if peers := subscribers.awaiting(key, mail):
                stored = await held.find(mail.id)
                if not stored:  # It has expired.
                    continue
                answer = stored.answer or interrupted().answer(split_key(key)[1], mail.id)
                for peer in peers:
                    changed |= subscribers.send(key, peer, self._dated(answer, mail, now))
            if mail.delivered is None and subscribers.has_received(key, mail.id):
                mail.delivered, changed = now, True
            if mail.delivered is not None and now - mail.delivered > _LINGER:
                subscribers.forget(key, mail.id)
            else:
                kept.append(mail)
        changed |= len(kept) < len(session.outbox)
        session.outbox = kept
        return changed

    def _dated(self, answer: dict[str, Any], mail: Mail, now: float) -> dict[str, Any]:
        if mail.due is None or answer["type"] != "reply":
            return answer
        answer = answer | {"due": mail.due}
        if now - mail.due > _LATE:
            note = lateness(self._runner.plugins.config, answer["lang"], now - mail.due)
            for key in ("text", "speech"):
                if answer.get(key):
                    answer[key] = join_sentences([answer[key], note])
        return answer
