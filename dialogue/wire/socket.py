"""A ZeroMQ socket on the event loop.

pyzmq's own asyncio socket can lose a message when a receive is cancelled, and costs a future a
message. Here a callback gets every message, and sending never waits.
"""

import asyncio
from collections.abc import Callable, Sequence

import zmq

# Plain integers, since arithmetic on pyzmq's enums costs more than the calls themselves.
_READABLE = int(zmq.POLLIN)
_LAST, _MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)
_EVENTS = int(zmq.EVENTS)
_BATCH = 64

Receiver = Callable[[list[bytes], str], None]
"""Takes a message's frames, and its sender's public key where the socket uses CURVE."""


class CallbackSocket:
    def __init__(self, socket: zmq.Socket[bytes], receive: Receiver, *, fair: bool = False) -> None:
        """With `fair`, a batch ends when a sender comes round again, so a flood is read slowly."""
        self.socket = socket
        self.closed = False  # The socket's own property asks libzmq each time.
        self.local = not socket.get_string(zmq.LAST_ENDPOINT).startswith("tcp:")
        """Whether its peers are on this machine, where a dead link is noticed at once."""
        self._fair = fair
        self._resting = False
        self._receive = receive
        self._keyed = bool(socket.get(zmq.ZAP_DOMAIN))
        self._loop = asyncio.get_running_loop()
        self._will_read = False
        self._loop.add_reader(socket.fileno(), self._read_if_signalled)
        self._read_if_ready()

    def send(self, frames: Sequence[bytes]) -> bool:
        """False if the peer's queue is full. Raises `ConnectionError` if the peer is gone."""
        if self.closed:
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
        if not self.closed:
            self.closed = True
            self._loop.remove_reader(self.socket.fileno())
            self.socket.close()

    def rest(self, seconds: float) -> None:
        """Leave messages in the socket's own queues for a moment."""

        def wake() -> None:
            self._resting = False
            if not self.closed:
                self._loop.add_reader(self.socket.fileno(), self._read_if_signalled)
                self._read_if_ready()

        if not self._resting:
            self._resting = True
            self._loop.remove_reader(self.socket.fileno())
            self._loop.call_later(seconds, wake)

    def _is_readable(self) -> bool:
        if self._resting or self.closed:
            return False
        return bool(self.socket.get(_EVENTS) & _READABLE)  # type: ignore[operator]

    def _read_if_ready(self) -> None:
        # The descriptor signals only changes, and any call on the socket can use that signal up.
        if not self._will_read and self._is_readable():
            self._will_read = True
            self._loop.call_soon(self._read)

    def _read_if_signalled(self) -> None:
        if not self._will_read:  # Or two chains of reads would run side by side.
            self._read()

    def _read(self) -> None:
        """Take a batch: a stage that runs for many turns in a row finds its caches warm."""
        self._will_read = True  # So that sends in between don't look.
        senders = set()
        try:
            for _ in range(_BATCH):
                if not self._is_readable():
                    self._will_read = False
                    return
                frames, key = self._take()
                self._receive(frames, key)
                if self._fair:
                    if (sender := tuple(frames[:-1])) in senders:
                        break
                    senders.add(sender)
        finally:
            if self._will_read:
                self._loop.call_soon(self._read)

    def _take(self) -> tuple[list[bytes], str]:
        frame = self.socket.recv(_LAST, copy=False)
        frames = [frame.bytes]
        while frame.more:
            frame = self.socket.recv(_LAST, copy=False)
            frames.append(frame.bytes)
        return frames, str(frame["User-Id"]) if self._keyed else ""
