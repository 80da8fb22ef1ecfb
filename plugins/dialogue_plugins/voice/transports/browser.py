"""The chat page's microphone. page/main.js is the other end.

The page sends {"rate": N}, and then sound as binary messages, 16-bit mono at that rate, which is
also how the bot's comes back. {"type": "typed"} says that the user has taken a turn by keyboard.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from starlette.websockets import WebSocketDisconnect

from dialogue.messages import Error, Refusal, Reply, to_wire
from dialogue_plugins.http.extensions import Caller
from dialogue_plugins.voice.calls import Calls
from dialogue_plugins.voice.interfaces import TYPED, Heard, Hypothesis, Sound, Trouble

_OPENING = 10
_MOST_AHEAD = 30
"""Seconds of sound that a page may have sent ahead of the clock."""


class _Opening(BaseModel):
    rate: int = Field(ge=8000, le=192_000)


async def talk(calls: Calls, caller: Caller) -> None:
    page = Page(caller)
    try:
        await page.open()
        lang, metadata = caller.lang, caller.metadata
        await calls.answer(page, caller.session, lang=lang, metadata=metadata)
    except Refusal as refusal:
        await page.send({"type": "trouble", "kind": "refused", "text": str(refusal)})


class Page:
    rate: int

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._websocket = caller.websocket

    async def open(self) -> None:
        try:
            event = await asyncio.wait_for(self._websocket.receive(), _OPENING)
            self.rate = _Opening.model_validate_json(event.get("text") or "").rate
        except (ValidationError, TimeoutError):
            raise Refusal("bad_message", "Send the sample rate first: 8000 to 192000.") from None

    async def receive(self) -> AsyncIterator[Sound | Hypothesis]:
        await self.send({"type": "listening"})
        sent_up_to = time.monotonic()
        while (event := await self._websocket.receive())["type"] == "websocket.receive":
            if (pcm := event.get("bytes")) is None:
                self._caller.count()
                yield TYPED
                continue
            if len(pcm) % 2:
                raise Refusal("bad_message", "Sound must be 16-bit mono.")
            sound = Sound(pcm, self.rate)
            # A tiny message costs as much as a usual one.
            sent_up_to = max(sent_up_to, time.monotonic()) + max(sound.seconds, 0.002)
            if sent_up_to > time.monotonic() + _MOST_AHEAD:
                raise Refusal("rate_limited", f"Sound is coming faster than {self.rate} Hz.")
            yield sound

    async def play(self, pcm: bytes) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # `receive` finds out too.
            await self._websocket.send_bytes(pcm)

    async def show(self, message: Heard | Reply | Error | Trouble) -> None:
        if isinstance(message, Heard):
            if message.final:
                self._caller.count()
            await self.send({"type": "heard", **message._asdict()})
        elif isinstance(message, Trouble):  # Its text is for the log. The page has its own words.
            await self.send({"type": "trouble", "kind": message.kind})
        else:
            await self.send(self._caller.shown(to_wire(message)))

    async def send(self, message: dict[str, Any]) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._websocket.send_text(json.dumps(message))
