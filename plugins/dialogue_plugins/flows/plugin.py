"""The responder that answers from flow files."""

import structlog

from dialogue import Catalog, Context, Response, Turn, describe, hook
from dialogue_plugins.flows.actions import ActionFailed
from dialogue_plugins.flows.definition.flow_set import FlowSet
from dialogue_plugins.flows.policy import answer
from dialogue_plugins.flows.reply_builder import ReplyBuilder
from dialogue_plugins.flows.settings import FlowsSettings

log = structlog.get_logger()


class FlowsPlugin:
    Settings = FlowsSettings

    def __init__(self, settings: FlowsSettings, context: Context) -> None:
        self._settings = settings
        self._context = context

    @hook
    def start(self, catalog: Catalog) -> None:
        self._book = FlowSet(self._settings, self._context.languages, catalog)

    @hook
    async def respond(self, turn: Turn) -> Response | None:
        try:
            return await answer(self._book, turn)
        except Exception as error:
            problem = str(error) if isinstance(error, ActionFailed) else describe(error)
            detail = str(error.__cause__ or error)
            log.warning("flow failed", plugin=self._context.name, problem=problem, detail=detail)
            apology = ReplyBuilder(self._book, turn).render(self._book.phrases["failed"])
            return Response(text=apology, errors=[problem])
