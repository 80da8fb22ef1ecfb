"""Carrying web clients' messages to the bot's client socket, and its answers back."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

import zmq
from pydantic_core import from_json

from dialogue.client import RawClient
from dialogue.messages import Refusal

Fields = dict[str, Any]


def read_json(data: bytes | str) -> Fields:
    try:
        # Unlike the standard parser, this one limits depth and refuses lone surrogates.
        fields = from_json(data, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal("bad_message", f"A message must be JSON in UTF-8: {error}.") from None
    if not isinstance(fields, dict):
        raise Refusal("bad_message", "A message must be a JSON object.")
    return fields


def send(client: RawClient, message: Fields, tag: bytes) -> None:
    try:
        sent = client.send(message, tag)
    except OverflowError:
        raise Refusal("bad_message", "An integer must fit in 64 bits.") from None
    if not sent:
        raise Refusal("busy", "The bot has too many messages waiting.")


class Relay:
    """Requests share one client. The bot takes each tag for a client, so none waits for another."""

    def __init__(self, endpoint: str, connections: int) -> None:
        self.closing = False
        self._endpoint = endpoint
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._context.set(zmq.MAX_SOCKETS, 2 * connections + 16)  # Closed ones linger a moment.
        self._tags = itertools.count()
        self._waiting: dict[bytes, asyncio.Future[Fields]] = {}
        self._client = self.connect(self._receive)

    @property
    def unanswered(self) -> int:
        return len(self._waiting)

    def connect(self, receive: Callable[[Fields, bytes], None]) -> RawClient:
        return RawClient(self._endpoint, receive, context=self._context)

    def check_open(self) -> None:
        if self.closing:
            raise Refusal("busy", "The bot is shutting down.")

    async def ask(self, message: Fields) -> Fields:
        """The message's one answer. An `error` is raised as a `Refusal`."""
        self.check_open()
        tag = b"%x" % next(self._tags)
        waiting = self._waiting[tag] = asyncio.get_running_loop().create_future()
        try:
            send(self._client, message, tag)
            answer: Fields = await waiting
        finally:
            del self._waiting[tag]
        if answer["type"] == "error":
            raise Refusal(answer["code"], answer["message"])
        return answer

    def close(self) -> None:
        self._client.close()
        self._context.destroy(0)

    def _receive(self, answer: Fields, tag: bytes) -> None:
        if (waiting := self._waiting.get(tag)) and not waiting.done():
            waiting.set_result(answer)
