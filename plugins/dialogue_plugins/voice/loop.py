"""The voice loop: one user's words to the bot, its replies back, and whose turn it is."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dialogue import Expectation, Json, UserError, printable
from dialogue.client import AsyncClient, BotError, TurnOptions, new_id
from dialogue.messages import Error, Reply, Seen
from dialogue_plugins.voice.backchannels import is_backchannel
from dialogue_plugins.voice.hints import hints_for
from dialogue_plugins.voice.interfaces import (
    NOTHING,
    Heard,
    Hypothesis,
    Recogniser,
    Speech,
    Transport,
    Trouble,
)
from dialogue_plugins.voice.playback import Playback
from dialogue_plugins.voice.replies import SpokenReply, insist

_PARSE_TIMEOUT = 2
_BEFORE_ACTING = 0.6
"""The most that an answer to a confirmation counts as finished."""


@dataclass
class VoiceLoop:
    client: AsyncClient
    transport: Transport
    recogniser: Recogniser | None = None
    """None where the transport brings words, not sound."""
    playback: Playback | None = None
    only_lang: str | None = None
    """The language spoken, if there is only one."""
    first_lang: str = "en"
    """The language to speak in until the user has spoken."""
    pause: float | None = None
    """Seconds of silence that end an utterance. Without it, the bot's `finished` decides."""
    live: bool = True
    """False for a recording, which can neither hear the bot nor interrupt it."""
    barge_in: bool = False
    """Keep listening while the bot speaks. It needs a headset or echo cancellation."""
    settle: float = 0.3
    """Seconds for which the room may still echo the bot."""
    metadata: Json = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.lang: str | None = None
        """The conversation's language so far."""
        self.expects: Expectation | None = None
        # Turns go one at a time, so that however many come they keep their order.
        self._jobs = asyncio.Queue[Callable[[], Awaitable[object]]](256)
        self._latest = SpokenReply(None, None, "")
        self._thinking = False
        # The utterance under way:
        self._id: str | None = None
        self._partial = ""
        self._ignored = self._overlaps = False

    @property
    def reply_lang(self) -> str:
        return self.lang or self.first_lang

    async def run(self) -> None:
        """Until the user has gone, and all that they said is answered."""
        await self._first_of(self._listen())

    async def _first_of(self, *work: Coroutine[Any, Any, Any]) -> Any:
        speak = [self.playback.run(self._report)] if self.playback else []
        tasks = [asyncio.create_task(job) for job in (*work, self._work(), self._timers(), *speak)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _listen(self, *, speak_on: bool = True) -> None:
        heard: Any = self.transport.receive()
        if self.recogniser:
            from dialogue_plugins.voice.listener import Listener

            parts = self._finished, self._new_speech, self._is_deaf
            heard = Listener(self.recogniser, self.pause, *parts).hear(heard)
        async with aclosing(heard):
            async for item in heard:
                await (self._report(item) if isinstance(item, Trouble) else self._hear(item))
        await self._hear(NOTHING)
        await self._jobs.join()
        if self.playback and speak_on:
            await self.playback.drain()

    async def _hear(self, heard: Hypothesis) -> None:
        if self._id is None:
            if heard.final and not heard.text:
                return
            self._id, self._ignored, self._overlaps = new_id(), False, False
        id, text = self._id, heard.text.strip()
        if _is_garbled(heard):
            text = ""
            if heard.final:
                cause = "Skipped an utterance that is not text. Is the encoding right?"
                await self._report(Trouble("encoding", cause))
        # The final for the bot's own voice comes after it stops, so the whole utterance goes.
        self._ignored |= self._is_deaf() and not self.recogniser
        if self._ignored or not await self._takes_turn(heard._replace(text=text)):
            text = ""
        lang = self.only_lang or (heard.lang and heard.lang[:35])
        if heard.final:
            self._id = None
            if self.playback:
                self.playback.release()
        if heard.final and text:
            self._partial = ""
            options: TurnOptions = {"id": id, "lang": lang, "confidence": heard.confidence}
            options |= {"alternatives": [*heard.alternatives], "metadata": self.metadata}
            await self._jobs.put(partial(self._say, text, options))
        elif text != self._partial and (text or heard.final):
            self._partial = text
            offer = partial(self._offer, id, text, lang)
            await (self._jobs.put(offer) if heard.final else offer())

    async def _takes_turn(self, heard: Hypothesis) -> bool:
        """Fall silent as soon as the user speaks. Go on after a backchannel, and else give way."""
        if not self.playback or not self.live:
            return True
        self.playback.hold()
        if not self._gives_way:
            return True
        self._overlaps |= self.playback.has_more or self._thinking
        if self._overlaps and heard.text:
            if not heard.typed and is_backchannel(heard):
                self.playback.release()
                return False
            await self._interrupt(self.playback)
        return True

    @property
    def _gives_way(self) -> bool:
        return self.barge_in

    async def _interrupt(self, playback: Playback) -> None:
        cut, latest = playback.interrupt(), self._latest
        # The bot can shorten only its latest reply, and stops it if it is still being written.
        if not latest.cut and (latest.id in cut or (self._thinking and latest.queued)):
            latest.cut = True
            cancel = partial(self.client.cancel, cut.get(latest.id, latest.queued))
            cancelling = asyncio.ensure_future(insist(cancel))
            await self._jobs.put(lambda: cancelling)

    async def _offer(self, id: str, text: str, lang: str | None) -> None:
        self.client.partial(text, id=id, lang=lang)
        await self.transport.show(Heard(id, text, final=False))

    async def _say(self, text: str, options: TurnOptions) -> None:
        await self.transport.show(Heard(options["id"], text, final=True))
        self.lang = options["lang"] or self.lang
        self._latest = spoken = SpokenReply(self.playback, options["id"], self.reply_lang)
        self._thinking = True
        answer = await insist(lambda: spoken.follow(self.client.stream(text, **options)))
        self._thinking = False
        await self._answered(answer, spoken)

    async def _answered(self, answer: Reply | Error, spoken: SpokenReply | None = None) -> None:
        if isinstance(answer, Reply):
            self.lang = self.lang if answer.event else answer.lang
            self.expects = answer.expects
            if not spoken:
                spoken = SpokenReply(self.playback, answer.id, answer.lang)
                self._latest = self._latest if self._thinking else spoken
            spoken.finish(answer)
        elif answer.code == "cancelled" and spoken and spoken.cut:
            return
        await self.transport.show(answer)
        if self.playback:
            await self.playback.make_room()

    async def _report(self, trouble: Trouble) -> None:
        if trouble.kind == "recogniser" and not self.live:
            raise UserError(trouble.text)
        await self.transport.show(trouble)

    async def _finished(self, heard: Hypothesis) -> float | None:
        """The bot's judgement, from the words and what it has asked, that the user has finished."""
        if self._overlaps and is_backchannel(heard):
            return 1  # Or the answer that follows it would be dropped with it.
        try:
            async with asyncio.timeout(_PARSE_TIMEOUT if self.client.connected else 0):
                parsed = await self.client.parse(heard.text, self.only_lang or heard.lang)
        except (BotError, TimeoutError, ValueError):
            return None
        finished = parsed.understanding.finished
        # The "yes" of "yes, but at eight" can't be taken back.
        is_confirming = self.expects and self.expects.type == "confirmation"
        return min(finished, _BEFORE_ACTING) if finished and is_confirming else finished

    def _new_speech(self, frames: Iterable[bytes]) -> Speech:
        return Speech(frames, self.lang, hints_for(self.expects, self.reply_lang))

    def _is_deaf(self) -> bool:
        """Whether the microphone may be picking up the bot itself."""
        if not self.playback or self.barge_in or not self.live:
            return False
        return time.monotonic() < self.playback.quiet_since + self.settle

    async def _work(self) -> None:
        while True:
            job = await self._jobs.get()
            await job()
            self._jobs.task_done()

    async def _timers(self) -> None:
        if refusal := await insist(self.client.subscribe):
            raise UserError(refusal.message)
        while True:
            push = await self.client.next_push()
            if not isinstance(push, Seen):
                await self._answered(push)


def _is_garbled(heard: Hypothesis) -> bool:
    words = " ".join([heard.text, *(other.text for other in heard.alternatives)]).split()
    return any("\ufffd" in word or printable(word) != word for word in words)
