"""Typed clients for a running bot. They reconnect, and send again whatever wasn't answered."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar, Unpack, get_args

import msgpack
import zmq
from zmq.utils.monitor import parse_monitor_message

from dialogue.channel import Channel
from dialogue.dialling import dial
from dialogue.errors import UserError
from dialogue.messages import (
    MAX_MESSAGE,
    Ack,
    Alternative,
    Answer,
    Delta,
    Error,
    Parsed,
    Reply,
    Seen,
)
from dialogue.threads import wait_for
from dialogue.turn import Json

A = TypeVar("A")

_ANSWERS = {model.model_fields["type"].default: model for model in get_args(Answer)}
_MOST_PUSHES = 1000


class BotError(Exception):
    """The bot answered with an `error`."""

    def __init__(self, error: Error) -> None:
        super().__init__(f"{error.code}: {error.message}")
        self.error = error
        self.code = error.code


class TurnOptions(TypedDict, total=False):
    session: str
    id: str
    lang: str | None
    confidence: float | None
    alternatives: list[Alternative]
    interrupt: bool
    delivered: int | None
    metadata: Json


class Connection(TypedDict, total=False):
    session: str | None
    key: Path | None
    server_key: Path | None
    timeout: float | None


def new_id() -> str:
    """An id for an utterance's partials and final to share."""
    return secrets.token_hex(8)


class AsyncClient:
    """Make it on a running loop. Any number of turns may be in flight at once."""

    def __init__(
        self,
        endpoint: str,
        *,
        session: str | None = None,
        key: Path | None = None,
        server_key: Path | None = None,
        timeout: float | None = 60,
    ) -> None:
        # Named here rather than by the bot, so that the session outlives a connection.
        self.session = session or new_id()
        self.endpoint = endpoint
        self.connected = False
        self._timeout = timeout
        self._pending: dict[tuple[str, str], tuple[bytes, asyncio.Queue[Answer]]] = {}
        self._subscriptions: dict[str, bytes] = {}
        self._pushes: asyncio.Queue[Reply | Error | Seen] = asyncio.Queue(_MOST_PUSHES)
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        socket.linger = 200
        socket.sndhwm = 0
        monitor = socket.get_monitor_socket(
            zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED, f"inproc://{new_id()}"
        )
        self._monitor = Channel(monitor, self._connection_changed)
        self._channel = Channel(socket, self._receive)
        try:
            dial(socket, endpoint, key, server_key)
        except UserError:
            self.close()
            raise

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._channel.closed:
            self._channel.socket.disable_monitor()
        self._channel.close()
        self._monitor.close()

    async def say(self, text: str, **options: Unpack[TurnOptions]) -> Reply:
        """Raises `BotError`, or `TimeoutError`, after which the same `id` is safe to send again."""
        return await self._ask(Reply, {"type": "utterance", "text": text, **options})

    async def stream(
        self, text: str, **options: Unpack[TurnOptions]
    ) -> AsyncIterator[Delta | Reply]:
        """The reply's pieces as they come, then the whole reply."""
        message = {"type": "utterance", "text": text, "stream": True, **options}
        async for answer in self._answers(message):
            if isinstance(answer, Delta | Reply):
                yield answer

    async def event(
        self, name: str, data: Json | None = None, **options: Unpack[TurnOptions]
    ) -> Reply:
        return await self._ask(Reply, {"type": "event", "name": name, "data": data, **options})

    async def parse(self, text: str, lang: str | None = None) -> Parsed:
        """What the text means, with no turn run and nothing stored."""
        return await self._ask(Parsed, {"type": "parse", "text": text, "lang": lang})

    def partial(self, text: str, **options: Unpack[TurnOptions]) -> None:
        """Offer the hypothesis so far, or withdraw it with empty text. Never sent again."""
        message = {"type": "utterance", "final": False, "session": self.session, "text": text}
        self._send(_pack(message | options))

    async def cancel(self, delivered: int | None = None, *, session: str | None = None) -> None:
        await self._ask(Ack, {"type": "cancel", "delivered": delivered, "session": session})

    async def reset(self, *, session: str | None = None) -> None:
        await self._ask(Ack, {"type": "reset", "session": session})

    async def subscribe(self, *, watch: bool = False, session: str | None = None) -> None:
        """Have the session's timers, and with `watch` other clients' turns, reach `next_push`."""
        message = {"type": "subscribe", "watch": watch, "session": session or self.session}
        await self._ask(Ack, message)
        self._subscriptions[session or self.session] = _pack(message)

    async def next_push(self) -> Reply | Error | Seen:
        return await self._pushes.get()

    async def _ask(self, expected: type[A], message: dict[str, Any]) -> A:
        answers = [answer async for answer in self._answers(message)]
        assert isinstance(answers[-1], expected)
        return answers[-1]

    async def _answers(self, message: dict[str, Any]) -> AsyncIterator[Answer]:
        address = message.get("session") or self.session, message.get("id") or new_id()
        if address in self._pending:
            raise ValueError(f"A turn with the id {address[1]} is already waiting for its answer.")
        for name in address:  # The bot couldn't echo a bad one, so its error would go astray.
            Ack(session=str(name))
        payload = _pack(message | {"session": address[0], "id": address[1]})
        answers: asyncio.Queue[Answer] = asyncio.Queue()
        if len(payload) > MAX_MESSAGE:
            raise BotError(Error(id=address[1], code="too_large", message="It is over 1 MiB."))
        self._pending[address] = payload, answers
        try:
            self._send(payload)
            while True:
                answer = await self._next(answers)
                if isinstance(answer, Error):
                    raise BotError(answer)
                yield answer
                if not isinstance(answer, Delta):
                    return
        finally:
            self._pending.pop(address, None)

    async def _next(self, answers: asyncio.Queue[Answer]) -> Answer:
        try:
            async with asyncio.timeout(self._timeout):
                return await answers.get()
        except TimeoutError:
            hint = "" if self.connected else " Is it running, and are the keys right?"
            raise TimeoutError(f"No answer from the bot at {self.endpoint}.{hint}") from None

    def _send(self, payload: bytes) -> None:
        if self.connected:
            with suppress(ConnectionError):
                self._channel.send([payload])

    def _connection_changed(self, frames: list[bytes], _key: str) -> None:
        self.connected = parse_monitor_message(frames)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED
        if self.connected:
            self._channel.socket.poll(100, zmq.POLLOUT)  # The event comes just before the pipe.
        for payload in (*self._subscriptions.values(), *(p for p, _ in self._pending.values())):
            self._send(payload)

    def _receive(self, frames: list[bytes], _key: str) -> None:
        fields = msgpack.unpackb(frames[-1])
        if fields.get("type") not in _ANSWERS:
            return  # From a newer bot.
        answer = _ANSWERS[fields["type"]].model_validate(fields, extra="ignore")
        if waiting := self._pending.get((answer.session, answer.id)):
            waiting[1].put_nowait(answer)
        elif isinstance(answer, Seen) or str(answer.id).startswith("timer:"):
            if self._pushes.full():
                self._pushes.get_nowait()
            self._pushes.put_nowait(answer)


class Client:
    """`AsyncClient` for blocking code."""

    def __init__(self, endpoint: str, **connection: Unpack[Connection]) -> None:
        self._client: AsyncClient = wait_for(_call(AsyncClient, endpoint, **connection))
        self.session = self._client.session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        wait_for(_call(self._client.close))

    def say(self, text: str, **options: Unpack[TurnOptions]) -> Reply:
        return wait_for(self._client.say(text, **options))

    def stream(self, text: str, **options: Unpack[TurnOptions]) -> Iterator[Delta | Reply]:
        answers = self._client.stream(text, **options)

        async def following() -> Delta | Reply | None:
            return await anext(answers, None)

        while answer := wait_for(following()):
            yield answer

    def event(self, name: str, data: Json | None = None, **options: Unpack[TurnOptions]) -> Reply:
        return wait_for(self._client.event(name, data, **options))

    def parse(self, text: str, lang: str | None = None) -> Parsed:
        return wait_for(self._client.parse(text, lang))

    def partial(self, text: str, **options: Unpack[TurnOptions]) -> None:
        wait_for(_call(self._client.partial, text, **options))

    def cancel(self, delivered: int | None = None, *, session: str | None = None) -> None:
        wait_for(self._client.cancel(delivered, session=session))

    def reset(self, *, session: str | None = None) -> None:
        wait_for(self._client.reset(session=session))

    def subscribe(self, *, watch: bool = False, session: str | None = None) -> None:
        wait_for(self._client.subscribe(watch=watch, session=session))

    def next_push(self, timeout: float | None = None) -> Reply | Error | Seen:
        return wait_for(asyncio.wait_for(self._client.next_push(), timeout))


async def _call(function: Any, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def _pack(message: dict[str, Any]) -> bytes:
    packed: bytes = msgpack.packb(message, default=Alternative.model_dump)
    return packed
