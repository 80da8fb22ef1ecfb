"""The voice loop with a voice of its own, so that it can fill a wait, ask again and say goodbye."""

import asyncio
import math
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import structlog

from dialogue import Json
from dialogue.client import TurnOptions
from dialogue.messages import Error, Reply
from dialogue_plugins.voice.interfaces import TYPED, Hypothesis, Trouble
from dialogue_plugins.voice.loop import VoiceLoop
from dialogue_plugins.voice.playback import Passage, Playback
from dialogue_plugins.voice.replies import SpokenReply, insist
from dialogue_plugins.voice.settings import Phrase, VoiceSettings

log = structlog.get_logger()

Ending = Literal["hung_up", "goodbye", "handed_over", "busy", "failed"]

_TICK = 0.05
_TRIES = 3
"""Silences or troubles in a row, of which the last ends the conversation."""


@dataclass(kw_only=True)
class Call(VoiceLoop):
    playback: Playback = field()
    settings: VoiceSettings
    telephone: bool = False
    """The bot speaks first, minds every silence, and hangs up when it has no more to do."""
    longest: float | None = None
    """Seconds after which the bot says goodbye."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._ending: Ending | None = None
        self._handed_over = False
        self._silences = self._troubles = 0
        self._silent_for = 0.0

    async def converse(self) -> Ending:
        if self.telephone:
            greet = partial(self._prompt, "call_started", {}, self._phrase("greeting"))
            self._jobs.put_nowait(greet)
        ending: Ending | None = await self._first_of(self._listen(speak_on=False), self._attend())
        return ending or "hung_up"

    async def _attend(self) -> Ending:
        """Count silence, and end the call once its last words are said."""
        deadline = time.monotonic() + (self.longest or math.inf)
        while not self._ending:
            await asyncio.sleep(_TICK)
            if self.playback.busy or self._thinking or self._partial:
                self._silent_for = 0
            elif self._id is None:  # Noise stops the count, but only words restart it.
                self._silent_for += _TICK
            is_waiting = (self.telephone or self.expects) and not self._handed_over
            if is_waiting and 0 < self.settings.silence <= self._silent_for:
                await self._after_silence()
            if time.monotonic() > deadline:
                self._say_phrase("goodbye")
                self._ending = "goodbye"
        self.playback.release()
        await self.playback.drain()
        return self._ending

    async def _after_silence(self) -> None:
        self._silences, self._silent_for = self._silences + 1, 0
        if self._silences < _TRIES:
            question = self.expects and self.expects.question
            await self._prompt("silence", {}, question or self._phrase("silence"))
        else:
            await self._prompt("silence", {"last": True}, self._phrase("goodbye"))
            self._silences, self.expects = 0, None
            self._hang_up("goodbye")

    async def _prompt(self, event: str, data: Json, otherwise: str) -> None:
        """Say the bot's reply to an event, or else words of our own."""
        ask = partial(self.client.event, event, data, lang=self.reply_lang, metadata=self.metadata)
        answer = await insist(ask)
        if isinstance(answer, Reply) and answer.text:
            await self._answered(answer)
        else:
            self.playback.add(Passage(otherwise, self.reply_lang))

    def _phrase(self, name: Phrase) -> str:
        return self.settings.phrase(name, self.reply_lang)

    def _say_phrase(self, name: Phrase, *, essential: bool = False) -> None:
        self.playback.add(Passage(self._phrase(name), self.reply_lang, essential=essential))

    def _hang_up(self, ending: Ending) -> None:
        """A page or a room can still type, or speak later, so only a telephone is hung up."""
        if self.telephone:
            self._ending = self._ending or ending

    @property
    def _gives_way(self) -> bool:
        return True

    async def _hear(self, heard: Hypothesis) -> None:
        if heard == TYPED:
            self.playback.interrupt()
            self.expects = None
        elif not self._ending:
            await super()._hear(heard)

    async def _say(self, text: str, options: TurnOptions) -> None:
        def fill() -> None:
            if not self._latest.queued and not self._handed_over:
                self._say_phrase("wait")

        self._silences = self._troubles = 0
        timer = asyncio.get_running_loop().call_later(self.settings.slow, fill)
        try:
            await super()._say(text, options)
        finally:
            timer.cancel()

    async def _answered(self, answer: Reply | Error, spoken: SpokenReply | None = None) -> None:
        await super()._answered(answer, spoken)
        if isinstance(answer, Reply):
            self._handed_over = answer.outcome == "handed_over"
            if self._handed_over:
                self._hang_up("handed_over")
        elif answer.code != "cancelled":
            self._say_phrase("failed")

    async def _report(self, trouble: Trouble) -> None:
        log.warning("voice trouble", session=self.client.session, cause=trouble.text)
        await super()._report(trouble)
        if trouble.kind == "speaker":
            self._hang_up("failed")
        elif trouble.kind in ("recogniser", "noise"):
            self._ignored = True  # Voices that never pause are recognised as words too.
            self._troubles += 1
            if self.telephone and self._troubles >= _TRIES:
                self._say_phrase("goodbye")
                self._hang_up("failed")
            else:
                self._say_phrase("noise" if trouble.kind == "noise" else "deaf", essential=True)
