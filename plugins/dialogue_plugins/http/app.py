"""The routes, and what stands in front of them."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router, WebSocketRoute
from starlette.types import ASGIApp
from starlette.websockets import WebSocket, WebSocketDisconnect

from dialogue.bot import Bot
from dialogue.messages import Refusal
from dialogue_plugins.http import visitors
from dialogue_plugins.http.extensions import extensions_of
from dialogue_plugins.http.guard import Guard, client_address, is_visitor
from dialogue_plugins.http.metrics import Metrics
from dialogue_plugins.http.page import Page
from dialogue_plugins.http.relay import Relay
from dialogue_plugins.http.rest import Rest
from dialogue_plugins.http.settings import HttpSettings
from dialogue_plugins.http.websocket import Conversation, admit_caller


class Site:
    def __init__(
        self, bot: Bot, settings: HttpSettings, host: str, default_rate: int | None
    ) -> None:
        self.relay = Relay(bot.endpoint, settings.connections)
        self.conversations: set[Conversation] = set()
        self.metrics = Metrics(bot, self.conversations)
        self._bot = bot
        self._visitors = Counter[str]()
        rest, page = Rest(self.relay, settings.body), Page(bot, settings)
        routes = [
            Route("/webhooks/rest/webhook", rest.webhook, methods=["POST"]),
            Route("/model/parse", rest.parse, methods=["POST"]),
            Route("/webhooks/rest/", _health),
            Route("/health", _health),
            Route("/ready", self._ready),
            Route("/metrics", self._scrape),
            Route("/", page.file),
            Route("/embed.js", page.file),
            Route("/page.json", page.about),
            Route("/{folder}/{name}.js", page.file),
            Route("/{folder}/{name}.css", page.file),
            WebSocketRoute("/ws", self._converse),
            WebSocketRoute("/{name}", self._call_extension),
        ]
        self._guard = Guard(
            Router(routes), settings, host, default_rate, self.metrics.count_refusal
        )
        self.app: ASGIApp = self._guard
        if settings.origins:  # Outermost, since a browser's preflight carries no token.
            self.app = CORSMiddleware(self.app, settings.origins, ["GET", "POST"], ["*"])

    def has_unanswered(self) -> bool:
        return bool(self.relay.unanswered) or any(c.unanswered > 0 for c in self.conversations)

    def has_unwritten(self) -> bool:
        return any(each.unwritten for each in self.conversations)

    async def _converse(self, websocket: WebSocket) -> None:
        async with self._accepted(websocket):
            conversation = Conversation(websocket, self.relay, self._guard)
            self.conversations.add(conversation)
            try:
                await conversation.run()
            finally:
                self.conversations.remove(conversation)

    async def _call_extension(self, websocket: WebSocket) -> None:
        if not (extension := extensions_of(self._bot).get(websocket.path_params["name"])):
            raise HTTPException(404)
        async with self._accepted(websocket):
            with suppress(WebSocketDisconnect):
                try:
                    await extension.talk(await admit_caller(websocket, self._guard))
                except Refusal as refusal:
                    await websocket.send_json(refusal.answer(None, None))

    @asynccontextmanager
    async def _accepted(self, websocket: WebSocket) -> AsyncIterator[None]:
        """No one visitor may take all of the server's connections."""
        share = Counter([client_address(websocket)] if is_visitor(websocket) else [])
        if any(self._visitors[address] >= visitors.SOCKETS for address in share):
            raise Refusal("rate_limited", f"An address may have {visitors.SOCKETS} WebSockets.")
        self._visitors += share
        try:
            await websocket.accept()
            yield
        finally:
            self._visitors -= share

    async def _ready(self, _request: Request) -> Response:
        if self._bot.ready and not self.relay.closing:
            return JSONResponse({"status": "ready"})
        return JSONResponse({"status": "not ready"}, 503)

    async def _scrape(self, _request: Request) -> Response:
        return Response(self.metrics.render(), media_type="text/plain; version=0.0.4")


async def _health(_request: Request) -> Response:
    return JSONResponse({"status": "ok"})
