"""Carrying what a recogniser hears to the bot, and the bot's replies to the user."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dialogue import UserError, printable
from dialogue.client import AsyncClient, BotError, new_id
from dialogue.messages import Error, Reply, Seen, to_wire
from dialogue.text import json_line
from dialogue_plugins.asr.hypothesis import NOTHING, Hypothesis, note
from dialogue_plugins.asr.recogniser import RecogniserError
from dialogue_plugins.asr.speaker import Voice

_RETRY = 0.5


@dataclass
class Bridge:
    client: AsyncClient
    voice: Voice
    lang: str | None = None
    live: bool = True
    """False for a recording, which can neither hear the bot nor interrupt it."""
    barge_in: bool = False
    as_json: bool = False

    # Finals go one at a time, so that however many come they keep their order and none is `busy`.
    _jobs: asyncio.Queue[Callable[[], Awaitable[None]]] = field(
        default_factory=lambda: asyncio.Queue(256)
    )
    _partial: str = ""
    _latest: Reply | None = None

    async def run(self, source: Coroutine[Any, Any, None]) -> None:
        """Until the source has ended and all that it gave is answered and spoken."""

        async def until_done() -> None:
            await source
            await self._jobs.join()
            await self.voice.finish()

        work = until_done(), self._work(), self._timers(), self._watch(), self.voice.run()
        tasks = [asyncio.create_task(coroutine) for coroutine in work]
        try:
            await next(asyncio.as_completed(tasks))
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def follow(self, hypotheses: AsyncIterator[Hypothesis]) -> None:
        """Take the output of a recogniser that has its own microphone."""
        id, echo = None, False
        async for heard in hypotheses:
            if id is None and heard.final and not heard.text:
                continue
            # The final for the bot's own voice comes after it stops, so the whole utterance goes.
            echo = echo or self.voice.deaf
            if id is None and not echo:
                await self._user_started()
            id = id or new_id()
            if heard.final:
                await self._jobs.put(partial(self._send, id, NOTHING if echo else heard))
                self.voice.user_stopped()
                id, echo = None, False
            elif not echo:
                await self._send(id, heard)
        if id:
            await self._jobs.put(partial(self._send, id, NOTHING))
            self.voice.user_stopped()

    async def recognise(self, hypotheses: AsyncIterator[Hypothesis]) -> None:
        """Queue the recognition of an utterance that has just begun."""

        async def job() -> None:
            id = new_id()
            try:
                async for heard in hypotheses:
                    await self._send(id, heard)
            except RecogniserError as error:
                await self._send(id, NOTHING)
                if not self.live:
                    raise UserError(str(error)) from None
                note(str(error))

        await self._user_started()
        await self._jobs.put(job)

    async def _user_started(self) -> None:
        self.voice.user_started()
        if self.barge_in and self.live and (cut := self.voice.interrupt()):
            await self._jobs.put(partial(self._report_cut, *cut))

    async def _report_cut(self, reply: Reply, said: int) -> None:
        if reply is self._latest:  # The bot can shorten only its latest reply.
            await self._insist(partial(self.client.cancel, delivered=said))

    async def _send(self, id: str, heard: Hypothesis) -> None:
        text = heard.text.strip()
        lang = self.lang or (heard.lang and heard.lang[:35])
        if not all(map(_is_text, (text, *(other.text for other in heard.alternatives)))):
            text = ""
            if heard.final:
                note("Skipped an utterance that is not text. Is the encoding right?")
        if heard.final and text:
            self._partial = ""
            if not self.as_json:
                note(f"> {text[:1000]}")
            say = partial(self.client.say, text, id=id, lang=lang, confidence=heard.confidence)
            await self._show(await self._insist(partial(say, alternatives=[*heard.alternatives])))
        elif text != self._partial:
            self._partial = text
            self.client.partial(text, id=id, lang=lang)

    async def _insist(self, request: Callable[[], Awaitable[Any]]) -> Any:
        """The answer, once the bot can give one. It is `busy` while it shuts down, too."""
        while True:
            try:
                return await request()
            except BotError as refusal:
                if refusal.code not in ("busy", "rate_limited"):
                    return refusal.error
            await asyncio.sleep(_RETRY)

    async def _show(self, answer: Reply | Error) -> None:
        if self.as_json:
            _print(json_line(to_wire(answer)))
        elif isinstance(answer, Error):
            note(f"Error: {answer.message}")
        elif answer.text:
            _print(printable(" ".join(answer.text.splitlines())))
        if isinstance(answer, Reply):
            self._latest = answer
            await self.voice.say(answer)

    async def _work(self) -> None:
        while True:
            job = await self._jobs.get()
            await job()
            self._jobs.task_done()

    async def _timers(self) -> None:
        if refusal := await self._insist(self.client.subscribe):
            raise UserError(refusal.message)
        while True:
            push = await self.client.next_push()
            if not isinstance(push, Seen):
                await self._show(push)

    async def _watch(self) -> None:
        was_connected = True
        while True:
            await asyncio.sleep(1)
            if self.client.connected and not was_connected:
                note("Connected to the bot.")
            elif was_connected and not self.client.connected:
                where = self.client.endpoint
                note(f"Waiting for the bot at {where}. Is it running, and are any keys right?")
            was_connected = self.client.connected


def _is_text(text: str) -> bool:
    words = " ".join(text.split())
    return "\ufffd" not in words and printable(words) == words


def _print(line: str) -> None:
    data = line.encode() + b"\n"
    while data:  # Unbuffered, so that a reader who has gone leaves nothing to flush at exit.
        data = data[os.write(1, data) :]
