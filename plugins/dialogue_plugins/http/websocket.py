"""The wire messages as JSON on a WebSocket."""

import asyncio
import functools
import secrets
from collections.abc import Callable
from contextlib import suppress

from pydantic_core import to_json
from starlette.websockets import WebSocket, WebSocketDisconnect

from dialogue.messages import Refusal, address, is_partial
from dialogue_plugins.http import visitors
from dialogue_plugins.http.connections import WebSocketConnection
from dialogue_plugins.http.extensions import Caller
from dialogue_plugins.http.guard import Guard, is_visitor
from dialogue_plugins.http.relay import Fields, Relay, read_json, send
from dialogue_plugins.http.sessions import NAMESPACE, named_session, visitor_session

MOST_UNREAD = 2000
"""Room for the 1,000 timers' replies that a session may have waiting, which come at once."""
MOST_SUBSCRIPTIONS = 64
OPENING_TIMEOUT = 10.0
"""Seconds in which an extension's caller must name its session."""
_TURNS, _PUSHES = b"t", b"p"
_OnPong = Callable[[], None] | None


class Conversation:
    """One WebSocket. It has its own client, so that its subscriptions end when it does."""

    def __init__(self, websocket: WebSocket, relay: Relay, guard: Guard) -> None:
        self.unanswered = 0
        """Messages that the bot has yet to answer."""
        self._websocket = websocket
        self._connection: WebSocketConnection = websocket.state.connection
        self._relay = relay
        self._guard = guard
        self._is_visitor = is_visitor(websocket)
        self._own_name = secrets.token_hex(16)
        self._visitors_name: str | None = None
        self._confirms: dict[str, bool] = {}
        """The sessions that it has subscribed to, and whether it sends `received` for each."""
        self._unconfirmed: set[tuple[str, str]] = set()
        """The session and id of each timer's reply that it may not have had yet."""
        self._outgoing = asyncio.Queue[tuple[Fields, _OnPong]]()
        self._client = relay.connect(self._receive)

    @property
    def unwritten(self) -> int:
        return self._outgoing.qsize()

    async def run(self) -> None:
        """Relay until the client leaves, or falls too far behind in reading."""
        writing = asyncio.create_task(self._write())
        try:
            await self._read()
        finally:
            self._client.close()
            writing.cancel()

    async def _read(self) -> None:
        while (event := await self._websocket.receive())["type"] == "websocket.receive":
            message: Fields = {}
            try:
                message = read_json(event.get("text") or event.get("bytes") or "")
                self._forward(message)
            except Refusal as refusal:
                if not is_partial(message):
                    self._post(refusal.answer(*address(message)))
            await asyncio.sleep(0)  # A flood mustn't keep the bot's loop to itself.

    def _forward(self, message: Fields) -> None:
        kind = message.get("type")
        if kind == "received":  # Free of the rate, since a backlog of timers comes all at once.
            return self._confirm(self._stored_name(message), str(message.get("id")))
        self._guard.count(self._websocket)
        if kind == "ping":  # A browser's script can't see the WebSocket's own pings.
            return self._post({"type": "pong"})
        self._relay.check_open()
        message = message | {"session": self._stored_name(message)}
        if kind == "subscribe":
            return self._subscribe(message)
        send(self._client, visitors.checked(message) if self._is_visitor else message, _TURNS)
        self.unanswered += not is_partial(message)

    def _stored_name(self, message: Fields) -> str:
        name = self._own_name if message.get("session") is None else message["session"]
        if not self._is_visitor:
            return named_session(name)
        session = visitor_session(name)
        self._visitors_name = self._visitors_name or name
        if name != self._visitors_name:
            raise Refusal("refused", "A visitor's WebSocket has one session.")
        return session

    def _subscribe(self, message: Fields) -> None:
        session = message["session"]
        if message.get("watch"):
            raise Refusal("refused", "A web client can't watch other clients.")
        if len(self._confirms.keys() | {session}) > MOST_SUBSCRIPTIONS:
            raise Refusal("busy", f"A WebSocket may subscribe to {MOST_SUBSCRIPTIONS} sessions.")
        # Without `confirm`, the bot would count a reply as delivered once this process had it.
        request = {"type": "subscribe", "session": session, "id": message.get("id")}
        send(self._client, request | {"confirm": True}, _PUSHES)
        self._confirms[session] = message.get("confirm") is True

    def _confirm(self, session: str, id: str) -> None:
        if (session, id) in self._unconfirmed:
            self._unconfirmed.remove((session, id))
            self._client.send({"type": "received", "session": session, "id": id}, _PUSHES)

    def _receive(self, answer: Fields, tag: bytes) -> None:
        self.unanswered -= tag == _TURNS and answer["type"] != "delta"
        on_pong = None
        if session := answer.get("session"):
            answer["session"] = self._visitors_name or session.removeprefix(NAMESPACE)
            if tag == _PUSHES and str(answer["id"]).startswith("timer:"):
                self._unconfirmed.add((session, answer["id"]))
                if not self._confirms.get(session):  # Then a pong shows that the reply got there.
                    on_pong = functools.partial(self._confirm, session, answer["id"])
        elif answer["type"] == "ack":  # The bot's look at who is there.
            return
        self._post(visitors.shown(answer) if self._is_visitor else answer, on_pong)

    def _post(self, answer: Fields, on_pong: _OnPong = None) -> None:
        if self._outgoing.qsize() < MOST_UNREAD:
            self._outgoing.put_nowait((answer, on_pong))
        else:
            self._connection.transport.abort()

    async def _write(self) -> None:
        # Which of these a send to a closed socket raises depends on who closed it.
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                answer, on_pong = await self._outgoing.get()
                await self._websocket.send_text(to_json(answer).decode())
                if on_pong:
                    self._connection.ping(on_pong)


async def admit_caller(websocket: WebSocket, guard: Guard) -> Caller:
    """Read the frame with which the page opens an extension's WebSocket."""
    try:
        async with asyncio.timeout(OPENING_TIMEOUT):
            opening = read_json((await websocket.receive()).get("text") or "")
    except TimeoutError:
        raise Refusal("bad_message", "The first frame must name the `session`.") from None
    visitor = is_visitor(websocket)
    if visitor:
        opening = visitors.checked(opening)
    name, lang, metadata = (opening.get(key) for key in ("session", "lang", "metadata"))

    def shown(answer: Fields) -> Fields:
        return (visitors.shown(answer) if visitor else answer) | {"session": name}

    return Caller(
        websocket,
        session=visitor_session(name) if visitor else named_session(name),
        lang=lang if isinstance(lang, str) else None,
        metadata=metadata if isinstance(metadata, dict) else {},
        count=functools.partial(guard.count, websocket),
        shown=shown,
    )
