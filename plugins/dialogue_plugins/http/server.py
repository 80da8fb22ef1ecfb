"""Listening for HTTP on the bot's own event loop."""

import asyncio
import functools
import logging
import resource
import socket
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any

import structlog
import uvicorn

from dialogue import UserError
from dialogue.bot import SHUTDOWN_TIMEOUT, Bot, is_loopback
from dialogue_plugins.http.app import Site
from dialogue_plugins.http.connections import HttpConnection, WebSocketConnection
from dialogue_plugins.http.settings import TOKEN_VARIABLE, Address, HttpSettings

log = structlog.get_logger()

_READING_TIME = 1.0
"""Seconds that a server which is stopping leaves its clients to read their last answers."""


@asynccontextmanager
async def serve_http(bot: Bot, address: Address, settings: HttpSettings) -> AsyncIterator[str]:
    """Serve, and give the URL. Leaving waits for the turns that are under way."""
    host = address.host
    # A name in `hosts` means that a proxy brings others in, even to loopback.
    reached = next((name for name in (host, *settings.hosts) if not is_loopback(name)), None)
    if reached and not (settings.token or settings.public):
        raise UserError(
            f"Others could reach the bot at {reached}, so it needs a token. Set {TOKEN_VARIABLE}, "
            f"or `token` under [http] in {bot.config.path}, to a secret such as "
            "`openssl rand -hex 16`. To open only the chat page, to anyone, set `public = true`."
        )
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(*address))
        _allow_descriptors(settings.connections)
        site = Site(bot, settings, host, bot.config.limits.rate if reached else None)
        stack.callback(site.relay.close)
        stack.enter_context(bot.observing(site.metrics.count_answer))
        transports: set[asyncio.Transport] = set()
        server = _Server(_uvicorn_config(site, settings, transports))
        serving = asyncio.create_task(server.serve([listener]))
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("serving http", url=url)
        if not log.is_enabled_for(logging.INFO):  # As under `dialogue run`.
            print(f"Chat page: {url}", file=sys.stderr)
        try:
            yield url
        finally:
            site.relay.closing = True
            await _wait_while(site.has_unanswered, SHUTDOWN_TIMEOUT)
            await _wait_while(site.has_unwritten, _READING_TIME)
            server.should_exit = True
            await asyncio.wait([serving], timeout=_READING_TIME)
            for transport in list(transports):
                transport.abort()
            await serving


async def _wait_while(condition: Callable[[], bool], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while condition():  # noqa: ASYNC110
                await asyncio.sleep(0.01)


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


def _uvicorn_config(
    site: Site, settings: HttpSettings, transports: set[asyncio.Transport]
) -> uvicorn.Config:
    logger = logging.getLogger("uvicorn")
    logger.handlers, logger.propagate = [_ToOurLog()], False
    protocols: dict[str, Any] = {
        "http": functools.partial(HttpConnection, transports, settings.connections),
        "ws": functools.partial(WebSocketConnection, transports),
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
        timeout_graceful_shutdown=int(3 * _READING_TIME),
    )


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # They belong to whoever runs the bot.


class _ToOurLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log.error("http server fault", cause=record.getMessage().strip(), exc_info=record.exc_info)
