"""uvicorn's fast HTTP protocol, with the limits that it lacks."""

import asyncio
import re
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEADERS = 64 * 1024
REQUEST_TIMEOUT = 30.0
"""Seconds that a client may take to send one request."""
_HTTP2_OFFER = re.compile(rb"\r\nupgrade: h2c(?=\r\n|\Z)", re.IGNORECASE)


class BoundedProtocol(HttpToolsProtocol):
    def __init__(self, most_connections: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._most_connections = most_connections
        self._in_request = False
        self._header_bytes = 0
        self._deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > self._most_connections:
            self._refuse(b"503 Too Many Connections")
        else:
            self._start_deadline()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_deadline()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self._in_request:
            # Java's client makes this offer by default, and httptools would then skip the body.
            head, gap, rest = data.partition(b"\r\n\r\n")
            data = _HTTP2_OFFER.sub(b"", head) + gap + rest
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > MAX_HEADERS:
            self._refuse(b"431 Request Header Fields Too Large")
        elif self._in_request or self._header_bytes:
            self._start_deadline()

    def on_message_begin(self) -> None:
        self._in_request = True
        super().on_message_begin()

    def on_body(self, body: bytes) -> None:
        self._header_bytes -= len(body)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_request, self._header_bytes = False, 0
        self._stop_deadline()
        super().on_message_complete()

    def _start_deadline(self) -> None:
        self._deadline = self._deadline or self.loop.call_later(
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
