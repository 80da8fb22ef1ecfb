"""Carrying web clients' messages to the bot's client socket, and its answers back.

A message goes with a tag frame before it, which the bot echoes like the rest of the envelope.
"""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

import zmq
from pydantic_core import from_json

from dialogue.client import RawClient
from dialogue.messages import Refusal

Fields = dict[str, Any]

NAMESPACE = "web:"
"""Put before every session's name, so that the web can't reach any other client's session."""
_LONGEST_NAME = 200 - len(NAMESPACE)


def read_json(data: bytes | str) -> Fields:
    try:
        # Unlike the standard parser, this one limits depth and refuses lone surrogates.
        fields = from_json(data, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal("bad_message", f"A message must be JSON in UTF-8: {error}.") from None
    if not isinstance(fields, dict):
        raise Refusal("bad_message", "A message must be a JSON object.")
    return fields


def web_session(name: Any, key: str) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= _LONGEST_NAME:
        raise Refusal("bad_message", f"`{key}` must be 1 to {_LONGEST_NAME} characters of text.")
    return NAMESPACE + name


class Line:
    """One connection to the bot."""

    def __init__(
        self,
        context: zmq.Context[zmq.Socket[bytes]],
        endpoint: str,
        receive: Callable[[bytes, Fields], None],
    ) -> None:
        self._raw = RawClient(endpoint, lambda answer, tag: receive(tag, answer), context=context)
        self.close = self._raw.close

    def send(self, tag: bytes, message: Fields) -> None:
        try:
            sent = self._raw.send(message, tag)
        except OverflowError:
            raise Refusal("bad_message", "An integer must fit in 64 bits.") from None
        if not sent:
            raise Refusal("busy", "The bot has too many messages waiting.")


class Relay:
    """Requests share one line. The bot takes each tag for a client, so none waits for another."""

    def __init__(self, endpoint: str, connections: int) -> None:
        self.closing = False
        self._endpoint = endpoint
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._context.set(zmq.MAX_SOCKETS, 2 * connections + 16)  # Closed ones linger a moment.
        self._tags = itertools.count()
        self._waiting: dict[bytes, asyncio.Future[Fields]] = {}
        self._line = self.connect(self._receive)

    def connect(self, receive: Callable[[bytes, Fields], None]) -> Line:
        return Line(self._context, self._endpoint, receive)

    def check_open(self) -> None:
        if self.closing:
            raise Refusal("busy", "The bot is shutting down.")

    async def ask(self, message: Fields) -> Fields:
        """The message's one answer. An `error` is raised as a `Refusal`."""
        self.check_open()
        tag = b"%x" % next(self._tags)
        waiting = self._waiting[tag] = asyncio.get_running_loop().create_future()
        try:
            self._line.send(tag, message)
            answer: Fields = await waiting
        finally:
            del self._waiting[tag]
        if answer["type"] == "error":
            raise Refusal(answer["code"], answer["message"])
        return answer

    def close(self) -> None:
        self._line.close()
        self._context.destroy(0)

    def _receive(self, tag: bytes, answer: Fields) -> None:
        if (waiting := self._waiting.get(tag)) and not waiting.done():
            waiting.set_result(answer)
