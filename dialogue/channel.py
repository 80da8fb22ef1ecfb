"""A ZeroMQ socket on the event loop.

pyzmq's own asyncio socket can lose a message when a receive is cancelled, and costs a future a
message. Here a callback gets every message, and sending never waits.
"""

import asyncio
from collections.abc import Callable, Sequence

import zmq

# Plain integers, since arithmetic on pyzmq's enums costs more than the calls themselves.
_EVENTS, _READABLE = int(zmq.EVENTS), int(zmq.POLLIN)
_LAST, _MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)

Receiver = Callable[[list[bytes], str], None]
"""Takes a message's frames, and its sender's public key where the socket uses CURVE."""


class Channel:
    def __init__(self, socket: zmq.Socket[bytes], receive: Receiver) -> None:
        self.socket = socket
        self._receive = receive
        self._keyed = bool(socket.get(zmq.ZAP_DOMAIN))
        self._loop = asyncio.get_running_loop()
        self._will_read = False
        self._loop.add_reader(socket.fileno(), self._read)
        self._read_if_ready()

    def send(self, frames: Sequence[bytes]) -> bool:
        """False if the peer's queue is full. Raises `ConnectionError` if the peer is gone."""
        if self.socket.closed:
            raise ConnectionError
        try:
            for frame in frames[:-1]:
                self.socket.send(frame, _MORE)
            self.socket.send(frames[-1], _LAST)
        except zmq.Again:
            return False
        except zmq.ZMQError as error:
            raise ConnectionError from error
        finally:
            self._read_if_ready()
        return True

    def close(self) -> None:
        if not self.socket.closed:
            self._loop.remove_reader(self.socket.fileno())
            self.socket.close()

    def _read_if_ready(self) -> None:
        # The descriptor signals only changes, and any call on the socket can use that signal up.
        if not self._will_read and self.socket.get(_EVENTS) & _READABLE:  # type: ignore[operator]
            self._will_read = True
            self._loop.call_soon(self._read)

    def _read(self) -> None:
        """Take one message, so that a flood can't keep the rest of the loop waiting."""
        self._will_read = False
        if self.socket.closed:
            return
        try:
            frame = self.socket.recv(_LAST, copy=False)
        except zmq.Again:
            return
        frames = [frame.bytes]
        while frame.more:
            frame = self.socket.recv(_LAST, copy=False)
            frames.append(frame.bytes)
        key = str(frame["User-Id"]) if self._keyed else ""
        self._read_if_ready()
        self._receive(frames, key)
