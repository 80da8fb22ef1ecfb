"""The server that LINE posts events to."""

import asyncio
import base64
import hmac
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from dialogue import UserError
from dialogue_line.events import Event, Webhook

LARGEST_BODY = 1 << 20
PATIENCE = 1.0
"""Seconds to wait for a webhook's turns. LINE gives up on an answer after two."""


@asynccontextmanager
async def serve_webhook(
    host: str, port: int, secret: str, start_turn: Callable[[Event], asyncio.Task[None]]
) -> AsyncIterator[None]:
    async def receive(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > LARGEST_BODY:
                    return PlainTextResponse("The body is over 1 MiB.", 413)
        except ClientDisconnect:
            return PlainTextResponse("The body was cut off.", 400)
        signature = base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))
        if not hmac.compare_digest(signature, request.headers.get("x-line-signature", "").encode()):
            return PlainTextResponse("The signature is wrong.", 403)
        try:
            events = Webhook.model_validate_json(body).events
        except ValidationError:
            return PlainTextResponse("The body isn't a webhook's.", 400)
        # Most turns are saved before LINE is answered, so a crash loses none of those.
        if turns := [start_turn(event) for event in events]:
            await asyncio.wait(turns, timeout=PATIENCE)
        return Response()

    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(f"[plugins.line] can't listen on {host}:{port}: {error.strerror}") from None
    app = Starlette(routes=[Route("/webhook", receive, methods=["POST"])])
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        timeout_graceful_shutdown=2,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # They belong to whoever runs the bot.
