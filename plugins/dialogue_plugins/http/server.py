"""Listening for HTTP on the bot's own event loop."""

import asyncio
import functools
import logging
import os
import re
import resource
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any

import structlog
import uvicorn

from dialogue import UserError
from dialogue.bot import SHUTDOWN_TIMEOUT, Bot, is_loopback
from dialogue.config import Config, validated
from dialogue_plugins.http.app import Site
from dialogue_plugins.http.protocol import BoundedProtocol
from dialogue_plugins.http.settings import TOKEN_VARIABLE, HttpSettings

log = structlog.get_logger()


@asynccontextmanager
async def serve_http(bot: Bot, address: str) -> AsyncIterator[str]:
    """Serve on HOST:PORT, and give the URL. Leaving waits for the turns that are under way."""
    host, port = _split(address)
    settings = _settings(bot.config, host)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        _allow_descriptors(settings.connections)
        site = Site(bot, settings, host)
        stack.callback(site.relay.close)
        stack.enter_context(bot.observing(site.metrics.count_answer))
        server = _Server(_uvicorn_config(site, settings))
        serving = asyncio.create_task(server.serve([listener]))
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("serving http", url=url)
        if not log.is_enabled_for(logging.INFO):  # As under `dialogue run`.
            print(f"Chat page: {url}", file=sys.stderr)
        try:
            yield url
        finally:
            site.relay.closing = True
            # uvicorn waits for requests, but closes WebSockets at once.
            with suppress(TimeoutError):
                async with asyncio.timeout(SHUTDOWN_TIMEOUT):
                    while any(each.owed for each in site.conversations):  # noqa: ASYNC110
                        await asyncio.sleep(0.01)
            server.should_exit = True
            await serving


def _split(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:(?:\[(.+)\]|([^:/\s]*)):)?([0-9]{1,5})", address)
    if not match or int(match[3]) > 65535:
        raise UserError(f"--http {address} is not HOST:PORT, like 127.0.0.1:5005.")
    return match[1] or match[2] or "127.0.0.1", int(match[3])


def _settings(config: Config, host: str) -> HttpSettings:
    table = dict(config.with_plugin("http").plugins["http"].model_extra or {})
    if token := os.environ.get(TOKEN_VARIABLE):
        table["token"] = token
    settings = validated(HttpSettings, table, config.path, "http")
    # A name in `hosts` means that a proxy brings others in, even to loopback.
    if (reached := next((h for h in (host, *settings.hosts) if not is_loopback(h)), None)) is None:
        return settings
    if not settings.token:
        raise UserError(
            f"Others could reach the bot at {reached}, so it needs a token. Set {TOKEN_VARIABLE}, "
            f"or `token` under [http] in {config.path}, to a secret such as `openssl rand -hex 16`."
        )
    return settings.model_copy(update={"rate": settings.rate or config.limits.rate})


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # The second is for a name that can't be encoded.
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise UserError(f"Can't serve HTTP on {host}:{port}: {cause}") from None
    # Connections inherit this. Without it each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "linux":  # Or a client that stops reading would keep its connection.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 60_000)
    return listener


def _allow_descriptors(connections: int) -> None:
    """A WebSocket takes four, and a process often starts with only 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 4 * connections + 4096
    if 0 <= soft < wanted:
        with suppress(ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard)
            )


def _uvicorn_config(site: Site, settings: HttpSettings) -> uvicorn.Config:
    logger = logging.getLogger("uvicorn")
    logger.handlers, logger.propagate = [_ToOurLog()], False
    protocols: dict[str, Any] = {
        "http": functools.partial(BoundedProtocol, settings.connections),
        "ws": _websocket_protocol,
    }
    return uvicorn.Config(
        site.app,
        **protocols,
        interface="asgi3",
        lifespan="off",
        ws_max_size=settings.body,
        ws_per_message_deflate=False,
        proxy_headers=bool(settings.hosts),
        server_header=False,
        log_config=None,
        log_level="error",  # Lower levels would log tokens in URLs, and let clients fill the log.
        access_log=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=int(SHUTDOWN_TIMEOUT),
    )


def _websocket_protocol(**arguments: Any) -> asyncio.Protocol:
    # Imported for the first WebSocket, so that start-up doesn't pay for it.
    from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

    return WebSocketsSansIOProtocol(**arguments)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # They belong to whoever runs the bot.


class _ToOurLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log.error("http server fault", cause=record.getMessage().strip(), exc_info=record.exc_info)
