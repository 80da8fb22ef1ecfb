"""What uvicorn's connections lack: limits on a request, a ping on demand, and a way to cut them.

Each class here is an `asyncio.Protocol` that stands before uvicorn's own and passes everything on.
It reads the same bytes for itself, so it needs nothing from inside uvicorn.
"""

import asyncio
import re
import secrets
from collections.abc import Callable
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEADERS = 64 * 1024
REQUEST_TIMEOUT = 30.0
"""Seconds that a client may take to send one request."""
_HTTP2_OFFER = re.compile(rb"\r\nupgrade: h2c(?=\r\n|\Z)", re.IGNORECASE)
# RFC 6455's frames, with eight bytes of payload. A client's has a mask of four before them.
_PING = b"\x89\x08"
_PONG = re.compile(rb"\x8a\x88(?=(.{4})(.{8}))", re.DOTALL)
_PONG_LENGTH = 14


class _Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, inner: asyncio.Protocol, transports: set[asyncio.Transport]) -> None:
        self._inner = inner
        self._transports = transports

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._transports.add(self.transport)
        self._inner.connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transports.discard(self.transport)
        self._inner.connection_lost(exc)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()


class HttpConnection(_Connection):
    def __init__(self, transports: set[asyncio.Transport], limit: int, **arguments: Any) -> None:
        super().__init__(HttpToolsProtocol(**arguments), transports)
        self._limit = limit
        self._request = _RequestProgress()
        self._parser = httptools.HttpRequestParser(self._request)
        self._deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        if len(self._transports) > self._limit:
            self._refuse(b"503 Too Many Connections")
        else:
            self._start_deadline()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_deadline()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        request = self._request
        if not request.begun and b"h2c" in data:
            # Java's client makes this offer by default, and httptools would then skip the body.
            head, gap, rest = data.partition(b"\r\n\r\n")
            data = _HTTP2_OFFER.sub(b"", head) + gap + rest
        request.header_bytes += len(data)
        request.ended = False
        try:  # noqa: SIM105
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            pass  # uvicorn meets the same, and acts on it.
        self._inner.data_received(data)
        if request.ended:
            self._stop_deadline()
        if request.header_bytes > MAX_HEADERS:
            self._refuse(b"431 Request Header Fields Too Large")
        elif request.begun or request.header_bytes:
            self._start_deadline()

    def _start_deadline(self) -> None:
        self._deadline = self._deadline or asyncio.get_running_loop().call_later(
            REQUEST_TIMEOUT, self._refuse, b"408 Request Timeout"
        )

    def _stop_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None

    def _refuse(self, status: bytes) -> None:
        if not self.transport.is_closing():
            self.transport.write(b"HTTP/1.1 %s\r\nconnection: close\r\n\r\n" % status)
            self.transport.close()


class _RequestProgress:
    """httptools' callbacks."""

    begun = False
    ended = False
    header_bytes = 0

    def on_message_begin(self) -> None:
        self.begun = True

    def on_body(self, body: bytes) -> None:
        self.header_bytes -= len(body)

    def on_message_complete(self) -> None:
        self.begun, self.ended, self.header_bytes = False, True, 0


class WebSocketConnection(_Connection):
    """An app finds it as `websocket.state.connection`."""

    def __init__(
        self, transports: set[asyncio.Transport], app_state: dict[str, Any], **arguments: Any
    ) -> None:
        # Imported for the first WebSocket, so that start-up doesn't pay for it.
        from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

        state = app_state | {"connection": self}
        super().__init__(WebSocketsSansIOProtocol(app_state=state, **arguments), transports)
        self._pings: dict[int, Callable[[], None]] = {}
        self._tail = b""

    def ping(self, on_pong: Callable[[], None]) -> None:
        """Have it called once the client has read all that was sent before now."""
        if not self.transport.is_closing():
            payload = secrets.token_bytes(8)
            self._pings[int.from_bytes(payload)] = on_pong
            self.transport.write(_PING + payload)

    def data_received(self, data: bytes) -> None:
        if self._pings:
            # Only a client that has read a random payload can echo it, so no framing is needed.
            recent, self._tail = self._tail + data, (self._tail + data)[-_PONG_LENGTH:]
            for mask, masked in _PONG.findall(recent):
                self._answer_pings(int.from_bytes(2 * mask) ^ int.from_bytes(masked))
        self._inner.data_received(data)

    def _answer_pings(self, payload: int) -> None:
        """A client may answer only the latest of several pings."""
        while payload in self._pings:
            self._pings.pop(next(iter(self._pings)))()
