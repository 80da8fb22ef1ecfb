"""The plugin that reads utterances in their conversation, and answers from flow files."""

import msgpack
import structlog

from dialogue import Catalog, Context, Response, Turn, Understanding, describe, hook, in_thread
from dialogue_plugins.flows.actions import ActionFailed, OutcomeUnknown
from dialogue_plugins.flows.definition.flow_set import FlowSet
from dialogue_plugins.flows.interpretation.interpret import interpret, is_plain
from dialogue_plugins.flows.interpretation.meaning import Meaning
from dialogue_plugins.flows.interpretation.utterance import reader_is_loaded
from dialogue_plugins.flows.policy import answer_event, answer_utterance
from dialogue_plugins.flows.reply_builder import ReplyBuilder
from dialogue_plugins.flows.settings import FlowsSettings

log = structlog.get_logger()

_QUICK_TO_READ = 80


class FlowsPlugin:
    Settings = FlowsSettings

    def __init__(self, settings: FlowsSettings, context: Context) -> None:
        self._settings = settings
        self._context = context

    @hook
    def start(self, catalog: Catalog) -> Catalog:
        self._flows = flows = FlowSet(self._settings, self._context, catalog)
        if flows.declared or flows.forms:
            return Catalog(plain_intents=flows.plain_intents())
        return Catalog(unused=["refine"])

    @hook
    async def refine(self, turn: Turn) -> Understanding:
        understanding, meaning = await self._interpret(turn)
        note = meaning.model_dump(mode="json", exclude_defaults=True)
        understanding.notes = understanding.notes | {self._context.name: note}
        return understanding

    @hook
    async def respond(self, turn: Turn) -> Response | None:
        reply = None
        try:
            note = turn.understanding.notes.get(self._context.name)
            meaning, reply = Meaning.model_validate(note or {}), ReplyBuilder(self._flows, turn)
            if unrefined := note is None and not (turn.event or is_plain(reply)):
                turn.understanding, meaning = await self._interpret(turn)
            if not await (
                answer_event(reply, turn.event.name, turn.event.data)
                if turn.event
                else answer_utterance(reply, meaning)
            ):
                return None
            response = reply.response()
            response.slots = turn.understanding.slots if unrefined else None
            if reply.completed:
                self._check_limits(turn, response)
            return response
        except Exception as error:
            return self._apology(turn, reply, error)

    async def _interpret(self, turn: Turn) -> tuple[Understanding, Meaning]:
        """On a thread if it may take long enough to hold up other sessions."""
        may_load = not reader_is_loaded() and (self._flows.forms or not turn.final)
        if may_load or len(turn.text) > _QUICK_TO_READ:
            return await in_thread(interpret, self._flows, turn)
        return interpret(self._flows, turn)

    def _check_limits(self, turn: Turn, response: Response) -> None:
        """The bot would refuse the whole response, and so leave the finished form open."""
        limits = self._context.config.limits
        timers = [timer.model_dump() for timer in (*turn.timers, *response.timers)]
        expects = response.expects and response.expects.model_dump()
        size = len(msgpack.packb([turn.state | response.state, timers, response.data, expects]))
        if size > limits.state or len(response.text) > limits.reply:
            raise ActionFailed("a form's action left a reply or state that is over the limit")

    def _apology(self, turn: Turn, failed: ReplyBuilder | None, error: Exception) -> Response:
        problem = str(error) if isinstance(error, ActionFailed) else describe(error)
        detail = str(error.__cause__ or error)
        log.warning("flow failed", plugin=self._context.name, problem=problem, detail=detail)
        reply = ReplyBuilder(self._flows, turn)
        if not (failed and failed.completed):
            phrase = "unknown" if isinstance(error, OutcomeUnknown) else "failed"
            text = reply.phrase(phrase)
            return Response(text=text, expects=turn.expects, outcome="declined", errors=[problem])
        done = {form.name for form in failed.completed}
        reply.own.forms = [form for form in reply.own.forms if form.name not in done]
        reply.own.pending = [each for each in reply.own.pending if each[1].name not in done]
        reply.own.last, reply.errors = "", [problem]
        reply.say_phrase("unsaved", "completed")
        return reply.response()
