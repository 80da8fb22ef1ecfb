"""The wire messages as JSON on a WebSocket."""

import asyncio
import secrets
from contextlib import suppress

from pydantic_core import to_json
from starlette.websockets import WebSocket, WebSocketDisconnect

from dialogue.messages import Refusal, address, is_partial
from dialogue_plugins.http.guard import Guard
from dialogue_plugins.http.relay import NAMESPACE, Fields, Relay, read_json, web_session

MOST_UNREAD = 1000
MOST_SUBSCRIPTIONS = 64
_TURNS, _PUSHES = b"t", b"p"


class Conversation:
    """One WebSocket. It has its own line, so the bot keeps a timer's reply once it has gone."""

    def __init__(self, websocket: WebSocket, relay: Relay, guard: Guard) -> None:
        self.owed = 0
        """Messages whose answers haven't been written yet."""
        self._websocket = websocket
        self._relay = relay
        self._guard = guard
        self._session = secrets.token_hex(16)
        self._subscriptions: set[str] = set()
        self._outgoing = asyncio.Queue[tuple[bytes, Fields]]()
        self._overflowed = asyncio.Event()
        self._line = relay.connect(self._post)

    async def run(self) -> None:
        """Relay until the client leaves, or falls too far behind in reading."""
        jobs = (self._read(), self._write(), self._overflowed.wait())
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            self._line.close()
            for task in tasks:
                task.cancel()

    async def _read(self) -> None:
        while (event := await self._websocket.receive())["type"] == "websocket.receive":
            message: Fields = {}
            try:
                message = read_json(event.get("text") or event.get("bytes") or "")
                self._forward(message)
            except Refusal as refusal:
                if not is_partial(message):
                    session, id = address(message)
                    self._post(_PUSHES, refusal.answer(session and NAMESPACE + session, id))
            await asyncio.sleep(0)  # A flood mustn't keep the bot's loop to itself.

    def _forward(self, message: Fields) -> None:
        self._guard.count(self._websocket)
        self._relay.check_open()
        name = self._session if message.get("session") is None else message["session"]
        message = message | {"session": web_session(name, "session")}
        if message.get("type") != "subscribe":
            self._line.send(_TURNS, message)
            self.owed += not is_partial(message)
        elif message.get("watch"):
            raise Refusal("refused", "A web client can't watch other clients.")
        elif len(self._subscriptions | {name}) > MOST_SUBSCRIPTIONS:
            raise Refusal("busy", f"A WebSocket may subscribe to {MOST_SUBSCRIPTIONS} sessions.")
        else:
            self._line.send(_PUSHES, {key: message.get(key) for key in ("type", "session", "id")})
            self._subscriptions.add(name)

    def _post(self, tag: bytes, answer: Fields) -> None:
        if self._outgoing.qsize() >= MOST_UNREAD:
            self._overflowed.set()
        elif "session" in answer or answer["type"] != "ack":  # The bot's look at who is there.
            self._outgoing.put_nowait((tag, answer))

    async def _write(self) -> None:
        # Which of these a send to a closed socket raises depends on who closed it.
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                tag, answer = await self._outgoing.get()
                if "session" in answer:
                    answer["session"] = answer["session"].removeprefix(NAMESPACE)
                await self._websocket.send_text(to_json(answer).decode())
                self.owed -= tag == _TURNS and answer["type"] != "delta"
