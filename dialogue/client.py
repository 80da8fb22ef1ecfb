"""Typed clients for a running bot. They reconnect, and send again whatever wasn't answered."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar, Unpack, get_args

from dialogue.api.values import Json
from dialogue.messages import (
    MAX_MESSAGE,
    Ack,
    Alternative,
    Answer,
    Delta,
    Error,
    Id,
    Parsed,
    Reply,
    Seen,
)
from dialogue.runtime.threads import wait_for
from dialogue.wire.dealer import RawClient, pack_request

__all__ = ["AsyncClient", "BotError", "Client", "Connection", "RawClient", "TurnOptions", "new_id"]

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
        self._timeout = timeout
        self._pending: dict[tuple[str, str], tuple[bytes, asyncio.Queue[Answer]]] = {}
        self._subscriptions: dict[str, bytes] = {}
        self._pushes: asyncio.Queue[Reply | Error | Seen] = asyncio.Queue()
        self._pushed: dict[tuple[str | None, Id | None], bool] = {}
        """The latest timers' replies, and whether `next_push` has returned each."""
        self._raw = RawClient(
            endpoint, self._receive, on_connect=self._send_again, key=key, server_key=server_key
        )

    @property
    def connected(self) -> bool:
        return self._raw.connected

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._raw.close()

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

    async def parse(
        self, text: str, lang: str | None = None, *, session: str | None = None
    ) -> Parsed:
        """What the text would mean in the session, with no turn run and nothing stored."""
        message = {"type": "parse", "text": text, "lang": lang, "session": session}
        return await self._ask(Parsed, message)

    def partial(self, text: str, **options: Unpack[TurnOptions]) -> None:
        """Offer the hypothesis so far, or withdraw it with empty text. Never sent again."""
        message = {"type": "utterance", "final": False, "session": self.session, "text": text}
        self._raw.send(pack_request(message | options))

    async def cancel(self, delivered: int | None = None, *, session: str | None = None) -> None:
        await self._ask(Ack, {"type": "cancel", "delivered": delivered, "session": session})

    async def reset(self, *, session: str | None = None) -> None:
        await self._ask(Ack, {"type": "reset", "session": session})

    async def subscribe(self, *, watch: bool = False, session: str | None = None) -> None:
        """Have the session's timers, and with `watch` other clients' turns, reach `next_push`."""
        session = session or self.session
        message = {"type": "subscribe", "watch": watch, "confirm": True, "session": session}
        await self._ask(Ack, message)
        self._subscriptions[session] = pack_request(message)

    async def next_push(self) -> Reply | Error | Seen:
        """The next timer's reply or `seen`. The bot keeps a reply until this has returned it."""
        push = await self._pushes.get()
        if not isinstance(push, Seen):
            self._confirm(push)
        return push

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
        payload = pack_request(message | {"session": address[0], "id": address[1]})
        answers: asyncio.Queue[Answer] = asyncio.Queue()
        if len(payload) > MAX_MESSAGE:
            raise BotError(Error(id=address[1], code="too_large", message="It is over 1 MiB."))
        self._pending[address] = payload, answers
        try:
            self._raw.send(payload)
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

    def _send_again(self) -> None:
        for payload in (*self._subscriptions.values(), *(p for p, _ in self._pending.values())):
            self._raw.send(payload)

    def _receive(self, fields: dict[str, Any], _tag: bytes) -> None:
        if fields.get("type") not in _ANSWERS:
            return  # From a newer bot.
        answer = _ANSWERS[fields["type"]].model_validate(fields, extra="ignore")
        address = answer.session, answer.id
        if waiting := self._pending.get(address):
            waiting[1].put_nowait(answer)
        elif isinstance(answer, Seen):
            if self._pushes.qsize() < _MOST_PUSHES:
                self._pushes.put_nowait(answer)
        elif self._pushed.get(address):  # The bot missed our confirmation.
            self._confirm(answer)
        elif str(answer.id).startswith("timer:") and address not in self._pushed:
            self._pushed[address] = False
            if len(self._pushed) > _MOST_PUSHES:
                del self._pushed[next(iter(self._pushed))]
            self._pushes.put_nowait(answer)

    def _confirm(self, answer: Reply | Error) -> None:
        if (answer.session, answer.id) in self._pushed:
            self._pushed[answer.session, answer.id] = True
        self._raw.send({"type": "received", "session": answer.session, "id": answer.id})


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

    def parse(self, text: str, lang: str | None = None, *, session: str | None = None) -> Parsed:
        return wait_for(self._client.parse(text, lang, session=session))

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
