"""What happens when a job reaches the front of its session's queue."""

import secrets
import time
from collections.abc import Callable
from typing import Any

from dialogue.api.store import HeldSession, Session, Store, TurnRecord
from dialogue.api.values import Exchange, Response, Turn
from dialogue.hosting.plugin_set import PluginSet
from dialogue.messages import (
    Ack,
    Cancel,
    EventRequest,
    Message,
    Parse,
    Parsed,
    Reply,
    TurnRequest,
    Utterance,
    to_wire,
)
from dialogue.turn import nbest
from dialogue.turn.analysis import Analysis, Query, stated_language
from dialogue.turn.job import Job, cancelled, stored_answer
from dialogue.turn.partials import PartialCache
from dialogue.turn.requests import respond_to_each
from dialogue.turn.stages import Stages, apply_response
from dialogue.turn.timers import Timers
from dialogue.wire.codec import content

_CANCELS_KEPT = 32


class TurnRunner:
    def __init__(self, plugins: PluginSet, store: Store, clock: Callable[[], float]) -> None:
        self.plugins = plugins
        self.clock = clock
        self.partials = PartialCache()
        self.timers = Timers(self)
        self._store = store
        self._busy: dict[str, Session] = {}
        """The sessions in mid-turn, which `parse` reads here so as not to wait for them."""

    async def run(self, job: Job) -> dict[str, Any] | None:
        """Do the job, and return its answer once everything that it changed is saved."""
        request = job.request
        if isinstance(request, Parse):
            return await self._parse(job.context, request)
        async with self._store.hold(job.key) as held:
            if request is not None and not isinstance(request, TurnRequest | Cancel):
                return await self._reset(request, held)
            session = self._busy[job.key] = await held.load()
            try:
                if isinstance(request, TurnRequest):
                    return await self._turn_once(job, request, held, session)
                if request:
                    await self._cancel(request, held, session)
                else:
                    await self.timers.attend(job, held, session)
            finally:
                del self._busy[job.key]
        return None

    async def _turn_once(
        self, job: Job, request: TurnRequest, held: HeldSession, session: Session
    ) -> dict[str, Any]:
        """Run the turn, unless its id shows that it has been run before."""
        record = self.record(request)
        if request.id is not None and (answer := await stored_answer(held, record)):
            return answer
        await self._keep_delivered(request.delivered, held, session)
        id = _id(request, record)
        with self.plugins.in_use() as plugins:
            stages = Stages(plugins, session=request.session, turn=id)
            reply = await self.turn(stages, job, request, record, held, session)
        answer = to_wire(reply) if reply else cancelled().answer(request.session, id)
        session.last_seen = record.at
        started = time.perf_counter()
        await held.commit(session, record.at, record._replace(answer=answer))
        stages.clock("store", started)
        if not reply:
            return answer
        job.send_delta(id, reply.text[len(stages.streamed) :])
        return answer | {"timings": stages.timings}

    async def turn(
        self,
        stages: Stages,
        job: Job,
        request: TurnRequest,
        record: TurnRecord,
        held: HeldSession,
        session: Session,
    ) -> Reply | None:
        """Run the chain and change `session` to match, for the caller to save. None on barge-in."""
        config, id, barge_in = stages.config, _id(request, record), job.barge_in
        analysis, confidence = await self._analyse(stages, job.key, request, session.lang)
        turn = _turn_for_plugins(job.key, request, record, analysis, session)
        fixed_language = bool(stated_language(request.lang, config.languages))
        await stages.refine(turn, fixed_language=fixed_language)

        answered, unclear = None, confidence < config.min_confidence
        if not unclear and not barge_in.happened:
            if request.id is not None:
                await held.begin(record)
            answered = await respond_to_each(stages, turn, barge_in) or await stages.respond(
                turn, barge_in, lambda text: job.send_delta(id, text)
            )
        if answered:
            source, response = answered
        elif barge_in.happened:
            source, response = None, Response(text=stages.streamed if job.streams else "")
        else:
            source, response = await stages.fall_back(turn, unclear=unclear)

        # A timer, or "say that again", leaves the bot's question standing.
        if response.expects or (source not in (None, "fallback") and not turn.event):
            session.expects = response.expects
        _remember(session, turn, response, record.id, config.history)
        self.partials.note_language(job.key, turn.lang)
        return _reply(request, id, turn, source, response, session, stages) if source else None

    def record(self, request: Message) -> TurnRecord:
        id = secrets.token_hex(8) if request.id is None else str(request.id)
        return TurnRecord(id, self.clock(), content(request))

    async def _analyse(
        self, stages: Stages, key: str, request: TurnRequest, lang: str | None
    ) -> tuple[Analysis, float]:
        """What the utterance and its alternatives mean, and how sure the recogniser is of that."""
        languages = stages.config.languages
        if not isinstance(request, Utterance):
            return Analysis(Query.of("", request.lang, languages, lang).lang), 1
        query = Query.of(request.text, request.lang, languages, lang)
        analysis = self.partials.take(stages.plugins, key, query) or await stages.understand(query)
        return await nbest.with_alternatives(request, analysis, languages, stages.understand)

    async def _parse(self, key: str, request: Parse) -> dict[str, Any]:
        session = self._busy.get(key) or Session()
        if key not in self._busy and self.plugins.having("refine", even_unused=not request.final):
            async with self._store.hold(key) as held:
                session = await held.load()
        with self.plugins.in_use() as plugins:
            stages, languages = Stages(plugins), plugins.config.languages
            query = Query.of(request.text, request.lang, languages, session.lang)
            analysis = await stages.understand(query)
            record = TurnRecord("", self.clock(), "")
            turn = _turn_for_plugins(key, request, record, analysis, session)
            await stages.refine(turn, fixed_language=bool(stated_language(request.lang, languages)))
        turn.understanding.notes = {}
        read = {name: getattr(turn, name) for name in ("lang", "tokens", "understanding")}
        return to_wire(Parsed(session=request.session, id=request.id, errors=stages.errors, **read))

    async def _reset(self, request: Message, held: HeldSession) -> dict[str, Any]:
        """The old session isn't read, so that even a damaged one can be cleared."""
        ack, record = to_wire(Ack(session=request.session, id=request.id)), self.record(request)
        if request.id is None or not await stored_answer(held, record):
            await held.commit(Session(), record.at, record._replace(answer=ack))
        return ack

    async def _cancel(self, request: Cancel, held: HeldSession, session: Session) -> None:
        if request.id is not None:
            if str(request.id) in session.cancels:
                return
            session.cancels = [*session.cancels, str(request.id)][-_CANCELS_KEPT:]
        await self._keep_delivered(request.delivered, held, session)

    async def _keep_delivered(
        self, length: int | None, held: HeldSession, session: Session
    ) -> None:
        if length is not None and session.last_reply:
            for last in session.history[-1:]:
                last.bot = last.bot[:length]
            await held.mark_delivered(session.last_reply, min(length, 2**31 - 1))
            await held.commit(session, self.clock())


def _id(request: TurnRequest, record: TurnRecord) -> str | int:
    return record.id if request.id is None else request.id


def _turn_for_plugins(
    key: str, request: TurnRequest | Parse, record: TurnRecord, analysis: Analysis, session: Session
) -> Turn:
    return Turn(
        key=f"{len(key)}:{key}:{record.id}",
        session=key,
        text=request.text if isinstance(request, Utterance | Parse) else "",
        lang=analysis.lang,
        tokens=analysis.tokens,
        understanding=analysis.understanding,
        event=request.event if isinstance(request, EventRequest) else None,
        expects=session.expects,
        final=request.final if isinstance(request, Parse) else True,
        state=session.state,
        history=session.history,
        timers=session.timers,
        metadata=request.metadata,
        now=record.at,
        idle=0 if session.last_seen is None else max(0, record.at - session.last_seen),
    )


def _reply(
    request: TurnRequest,
    id: str | int,
    turn: Turn,
    source: str,
    response: Response,
    session: Session,
    stages: Stages,
) -> Reply:
    if response.slots is not None:
        turn.understanding.slots = response.slots
    turn.understanding.notes = {}
    return Reply(
        session=request.session,
        id=id,
        text=response.text,
        lang=turn.lang,
        source=source,
        outcome=response.outcome,
        understanding=turn.understanding,
        expects=session.expects,
        speech=response.speech,
        data=response.data,
        event=turn.event.name if turn.event else None,
        errors=stages.errors,
        timings=stages.timings,
    )


def _remember(session: Session, turn: Turn, response: Response, id: str, history: int) -> None:
    session.lang = turn.lang
    session.state, session.timers = apply_response(turn, response)
    if turn.text or response.text:
        exchanges = [*session.history, Exchange(user=turn.text, bot=response.text, at=turn.now)]
        session.history = exchanges[max(0, len(exchanges) - history) :]
        session.last_reply = id
