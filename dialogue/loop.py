"""What happens when a job reaches the front of its session's queue."""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dialogue import nbest
from dialogue.ahead import Ahead
from dialogue.codec import content
from dialogue.crew import Crew
from dialogue.fallback import fallback
from dialogue.messages import (
    Ack,
    Cancel,
    EventRequest,
    Message,
    Parse,
    Parsed,
    Refusal,
    Reply,
    TurnRequest,
    Utterance,
    to_wire,
)
from dialogue.peers import Audience, split_key
from dialogue.queues import Job, cancelled, id_conflict
from dialogue.stages import Heard, Question, Stages, changed
from dialogue.store import HeldSession, Session, Store, TurnRecord
from dialogue.turn import Exchange, Response, Turn

_OUTBOX = 64


class Loop:
    def __init__(self, crew: Crew, store: Store, clock: Callable[[], float]) -> None:
        self.crew = crew
        self.ahead = Ahead()
        self.audience = Audience()
        self._store = store
        self._clock = clock

    async def run(self, job: Job) -> dict[str, Any] | None:
        """Do the job, and return its answer once everything that it changed is saved."""
        request = job.request
        if isinstance(request, Parse):
            return await self._parse(request)
        async with self._store.hold(job.key) as held:
            session = await held.load()
            if isinstance(request, TurnRequest):
                return await self._turn_once(job, request, held, session)
            if request is None:
                await self._fire_timers(job, held, session)
                return None
            ack = to_wire(Ack(session=request.session, id=request.id))
            if isinstance(request, Cancel):
                await self._keep_delivered(request.delivered, held, session)
                return ack
            record = self._record(request)
            if request.id is None or not await _stored_answer(held, record):
                await held.commit(Session(), record.at, record._replace(answer=ack))
            return ack

    def _record(self, request: Message) -> TurnRecord:
        id = secrets.token_hex(8) if request.id is None else str(request.id)
        return TurnRecord(id, self._clock(), content(request))

    async def _parse(self, request: Parse) -> dict[str, Any]:
        with self.crew.in_use() as crew:
            stages = Stages(crew)
            question = Question.of(request.text, request.lang, crew.config.languages, None)
            heard = await stages.understand(question)
        parsed = Parsed(session=request.session, id=request.id, errors=stages.errors, **vars(heard))
        return to_wire(parsed)

    async def _turn_once(
        self, job: Job, request: TurnRequest, held: HeldSession, session: Session
    ) -> dict[str, Any]:
        """Run the turn, unless its id shows that it has been run before."""
        record = self._record(request)
        if request.id is not None and (answer := await _stored_answer(held, record)):
            return answer
        await self._keep_delivered(request.delivered, held, session)
        with self.crew.in_use() as crew:
            return await self._turn(crew, job, request, record, held, session)

    async def _turn(
        self,
        crew: Crew,
        job: Job,
        request: TurnRequest,
        record: TurnRecord,
        held: HeldSession,
        session: Session,
    ) -> dict[str, Any]:
        config = crew.config
        id = record.id if request.id is None else request.id
        stages = Stages(crew, session=request.session, turn=id)

        def send_delta(text: str) -> None:
            for peer in job.streams:
                peer.send({"type": "delta", "session": request.session, "id": id, "text": text})

        heard, confidence = await self._hear(crew, stages, job.key, request, session.lang)
        turn = _turn_for_plugins(job.key, request, record, heard, session)
        answered, unclear = None, confidence < config.min_confidence
        if not unclear and not job.barge_in.happened:
            if request.id is not None:
                await held.begin(record)
            answered = await stages.respond(turn, job.barge_in, send_delta)
        if answered:
            source, response = answered
        elif job.barge_in.happened:
            source, response = None, Response(text=stages.streamed if job.streams else "")
        else:
            source, response = "fallback", fallback(config, turn, unclear, bool(stages.errors))

        if source:
            answer = _reply(request, id, turn, source, response, stages)
        else:
            answer = cancelled().answer(request.session, id)
        _remember(session, turn, response, record.id, config.history)
        if job.request:
            session.last_seen = turn.now
        elif response.text or response.data or stages.errors:
            session.outbox = [*session.outbox, answer][-_OUTBOX:]
        started = time.perf_counter()
        await held.commit(session, turn.now, record._replace(answer=answer))
        stages.clock("store", started)

        self.ahead.note_language(job.key, turn.lang)
        if not source:
            return answer
        if rest := response.text[len(stages.streamed) :]:
            send_delta(rest)
        return answer | {"timings": stages.timings}

    async def _hear(
        self, crew: Crew, stages: Stages, key: str, request: TurnRequest, lang: str | None
    ) -> tuple[Heard, float]:
        """What the utterance and its alternatives mean, and how sure the recogniser is of that."""
        languages = crew.config.languages
        if not isinstance(request, Utterance):
            return Heard(Question.of("", request.lang, languages, lang).lang), 1
        question = Question.of(request.text, request.lang, languages, lang)
        heard = self.ahead.take(crew, key, question) or await stages.understand(question)
        if not request.alternatives:
            return heard, 1 if request.confidence is None else request.confidence
        hypotheses = nbest.hypotheses(request)
        others = [Question.of(h.text, request.lang, languages, heard.lang) for h in hypotheses[1:]]
        results = [heard, *await asyncio.gather(*map(stages.understand, others))]
        understandings = [result.understanding for result in results]
        combined = nbest.combine(hypotheses, understandings)
        confidence = nbest.confidence(hypotheses, understandings, combined)
        return replace(heard, understanding=combined), confidence

    async def _keep_delivered(
        self, length: int | None, held: HeldSession, session: Session
    ) -> None:
        if length is not None and session.last_reply:
            for last in session.history[-1:]:
                last.bot = last.bot[:length]
            await held.mark_delivered(session.last_reply, min(length, 2**31 - 1))
            await held.commit(session, self._clock())

    async def _fire_timers(self, job: Job, held: HeldSession, session: Session) -> None:
        name = split_key(job.key)[1]
        for timer in list(session.timers):
            if timer.due > self._clock() or timer not in session.timers:
                continue
            session.timers.remove(timer)
            # The same id on every bot and after a restart, so that a timer's turn runs once.
            id = "timer:" + hashlib.sha256(f"{timer.due!r} {timer.name}".encode()).hexdigest()[:16]
            request = EventRequest.model_construct(session=name, id=id, **dict(timer.event))
            try:
                await self._turn_once(job, request, held, session)
            except Refusal as refusal:
                session.outbox.append(refusal.answer(name, id))
            await held.commit(session, self._clock())
        unsent = [answer for answer in session.outbox if not self.audience.push(job.key, answer)]
        if unsent != session.outbox:
            session.outbox = unsent
            await held.commit(session, self._clock())


async def _stored_answer(held: HeldSession, record: TurnRecord) -> dict[str, Any] | None:
    stored = await held.find(record.id)
    if stored and stored.request != record.request:
        raise id_conflict()
    if stored and stored.answer is None:
        raise Refusal("interrupted", "This turn was cut off, and may have taken effect.")
    return stored.answer if stored else None


def _turn_for_plugins(
    key: str, request: TurnRequest, record: TurnRecord, heard: Heard, session: Session
) -> Turn:
    return Turn(
        key=f"{len(key)}:{key}:{record.id}",
        session=key,
        text=request.text if isinstance(request, Utterance) else "",
        lang=heard.lang,
        tokens=heard.tokens,
        understanding=heard.understanding,
        event=request.event if isinstance(request, EventRequest) else None,
        state=session.state,
        history=session.history,
        timers=session.timers,
        metadata=request.metadata,
        now=record.at,
        idle=0 if session.last_seen is None else max(0, record.at - session.last_seen),
    )


def _reply(
    request: TurnRequest, id: str | int, turn: Turn, source: str, response: Response, stages: Stages
) -> dict[str, Any]:
    if response.slots is not None:
        turn.understanding.slots = response.slots
    reply = Reply(
        session=request.session,
        id=id,
        text=response.text,
        lang=turn.lang,
        source=source,
        understanding=turn.understanding,
        speech=response.speech,
        data=response.data,
        event=turn.event.name if turn.event else None,
        errors=stages.errors,
        timings=stages.timings,
    )
    return to_wire(reply)


def _remember(session: Session, turn: Turn, response: Response, id: str, history: int) -> None:
    session.lang = turn.lang
    session.state, session.timers = changed(turn, response)
    if turn.text or response.text:
        exchanges = [*session.history, Exchange(user=turn.text, bot=response.text)]
        session.history = exchanges[max(0, len(exchanges) - history) :]
        session.last_reply = id
