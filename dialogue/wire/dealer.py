"""A client's socket: messages as plain maps, on a connection that comes and goes."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgpack
import zmq
from zmq.utils.monitor import parse_monitor_message

from dialogue.errors import UserError
from dialogue.messages import Alternative
from dialogue.wire.connect import dial
from dialogue.wire.socket import CallbackSocket


class RawClient:
    """For a channel that passes on other clients' messages. Nothing is checked or sent again."""

    connected: bool

    def __init__(
        self,
        endpoint: str,
        receive: Callable[[dict[str, Any], bytes], None],
        *,
        on_connect: Callable[[], None] | None = None,
        key: Path | None = None,
        server_key: Path | None = None,
        context: zmq.Context[zmq.Socket[bytes]] | None = None,
    ) -> None:
        """`receive` gets each answer and its tag.

        With `on_connect`, what is sent while the bot is away is dropped, for that function to send
        again. Without it, such messages wait.
        """
        socket: zmq.Socket[bytes] = (context or zmq.Context.instance()).socket(zmq.DEALER)
        socket.linger = 200
        self.connected = on_connect is None
        self._on_connect = on_connect
        self._monitor = None
        if on_connect:
            socket.sndhwm = 0
            events = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED
            monitor = socket.get_monitor_socket(events, f"inproc://{secrets.token_hex(8)}")
            self._monitor = CallbackSocket(monitor, self._connection_changed)
        self._socket = CallbackSocket(
            socket, lambda frames, _key: receive(msgpack.unpackb(frames[-1]), b"".join(frames[:-1]))
        )
        try:
            dial(socket, endpoint, key, server_key, queue=on_connect is None)
        except UserError:
            self.close()
            raise

    def send(self, message: dict[str, Any] | bytes, tag: bytes = b"") -> bool:
        """False if it was dropped. The bot takes each tag for a client, and echoes it."""
        payload = message if isinstance(message, bytes) else pack_request(message)
        try:
            return self.connected and self._socket.send([tag, payload] if tag else [payload])
        except ConnectionError:
            return False

    def close(self) -> None:
        """Close the socket."""
        if self._monitor:
            if not self._socket.closed:
                self._socket.socket.disable_monitor()
            self._monitor.close()
        self._socket.close()

    def _connection_changed(self, frames: list[bytes], _key: str) -> None:
        self.connected = parse_monitor_message(frames)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED
        if self.connected and self._on_connect:
            self._socket.socket.poll(100, zmq.POLLOUT)  # The event comes just before the pipe.
            self._on_connect()


def pack_request(message: dict[str, Any]) -> bytes:
    packed: bytes = msgpack.packb(message, default=_plain)
    return packed


def _plain(value: Any) -> Any:
    if isinstance(value, Alternative):
        return value.model_dump()
    raise (OverflowError if isinstance(value, int) else TypeError)(f"Can't send {type(value)}.")
