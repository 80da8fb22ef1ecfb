"""The routes, and what stands in front of them."""

import base64
import hashlib
import re
from importlib.resources import files
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp
from starlette.websockets import WebSocket

from dialogue.bot import Bot
from dialogue.messages import Refusal
from dialogue_plugins.http.failures import failure
from dialogue_plugins.http.guard import Guard
from dialogue_plugins.http.metrics import Metrics
from dialogue_plugins.http.relay import Relay
from dialogue_plugins.http.rest import Rest
from dialogue_plugins.http.settings import HttpSettings
from dialogue_plugins.http.websocket import Conversation


class Site:
    def __init__(self, bot: Bot, settings: HttpSettings, host: str) -> None:
        self.relay = Relay(bot.endpoint, settings.connections)
        self.conversations: set[Conversation] = set()
        self.metrics = Metrics(bot, self.conversations)
        self._bot = bot
        rest = Rest(self.relay, settings.body)
        routes = [
            Route("/webhooks/rest/webhook", rest.webhook, methods=["POST"]),
            Route("/model/parse", rest.parse, methods=["POST"]),
            Route("/webhooks/rest/", _health),
            WebSocketRoute("/ws", self._converse),
            Route("/", _page),
            Route("/health", _health),
            Route("/ready", self._ready),
            Route("/metrics", self._scrape),
        ]
        handlers: Any = {Refusal: self._refuse, HTTPException: self._refuse}
        app = Starlette(routes=routes, exception_handlers=handlers)
        self._guard = Guard(app, settings, host, self.metrics.count_refusal)
        self.app: ASGIApp = self._guard
        if settings.origins:  # Outermost, since a browser's preflight carries no token.
            self.app = CORSMiddleware(self.app, settings.origins, ["GET", "POST"], ["*"])

    async def _converse(self, websocket: WebSocket) -> None:
        await websocket.accept()
        conversation = Conversation(websocket, self.relay, self._guard)
        self.conversations.add(conversation)
        try:
            await conversation.run()
        finally:
            self.conversations.remove(conversation)

    async def _ready(self, _request: Request) -> Response:
        if self._bot.ready and not self.relay.closing:
            return JSONResponse({"status": "ready"})
        return JSONResponse({"status": "not ready"}, 503)

    async def _scrape(self, _request: Request) -> Response:
        return Response(self.metrics.render(), media_type="text/plain; version=0.0.4")

    async def _refuse(self, _request: Request, error: Refusal | HTTPException) -> Response:
        response = failure(error)
        self.metrics.count_refusal(response.status_code)
        return response


async def _health(_request: Request) -> Response:
    return JSONResponse({"status": "ok"})


async def _page(_request: Request) -> Response:
    """The chat page, with a policy that lets only its own script and style run."""
    page = files(__package__).joinpath("chat.html").read_text(encoding="utf-8")
    policy = "default-src 'none'; connect-src 'self'; img-src data:; frame-ancestors 'none'"
    for tag, source in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL):
        digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        policy += f"; {tag}-src 'sha256-{digest}'"
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})
