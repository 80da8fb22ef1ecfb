"""A bot's loaded engines, and the conversations that share them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import structlog

from dialogue import Json, UserError, in_thread
from dialogue.bot import Bot
from dialogue.client import AsyncClient, BotError
from dialogue_plugins.voice import engines
from dialogue_plugins.voice.backchannels import is_backchannel
from dialogue_plugins.voice.call import Call, Ending
from dialogue_plugins.voice.interfaces import (
    EngineError,
    Hypothesis,
    Recogniser,
    Transport,
    Trouble,
)
from dialogue_plugins.voice.playback import Passage
from dialogue_plugins.voice.settings import Engine, VoiceSettings
from dialogue_plugins.voice.synthesis import SynthesisedPlayback, Voices

log = structlog.get_logger()


class Calls:
    def __init__(
        self, bot: Bot, settings: VoiceSettings, recogniser: Recogniser, voices: Voices
    ) -> None:
        self.settings = settings
        self._bot = bot
        self._recogniser = recogniser
        self._voices = voices
        self._running: set[asyncio.Task[Ending]] = set()

    async def answer(
        self,
        transport: Transport,
        session: str,
        *,
        telephone: bool = False,
        endless: bool = False,
        barge_in: bool = True,
        lang: str | None = None,
        metadata: Json | None = None,
    ) -> Ending:
        """Talk until the user goes. `lang` is the language to begin in."""
        lang = lang if lang in self._voices.languages else self._voices.languages[0]
        playback = SynthesisedPlayback(self._voices, transport)
        if len(self._running) >= self.settings.calls:
            await self._refuse(transport, playback, lang)
            return "busy"
        async with AsyncClient(self._bot.endpoint, session=session, timeout=None) as client:
            call = Call(
                client,
                transport,
                self._recogniser,
                playback=playback,
                only_lang=self.settings.lang,
                first_lang=lang,
                pause=self.settings.pause,
                barge_in=barge_in,
                metadata=metadata or {},
                settings=self.settings,
                telephone=telephone,
                longest=None if endless else self.settings.longest_call,
            )
            self._running.add(task := asyncio.create_task(call.converse()))
            try:
                await asyncio.wait([task])
            finally:
                task.cancel()
                self._running.remove(task)
            ending = "failed" if task.cancelled() else task.result()
            if telephone:
                with suppress(BotError, TimeoutError):
                    event = client.event("call_ended", {"ending": ending}, lang=call.reply_lang)
                    await asyncio.wait_for(event, 5)
            return ending

    async def hang_up(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _refuse(self, transport: Transport, playback: SynthesisedPlayback, lang: str) -> None:
        cause = f"Refused a call: {self.settings.calls} are under way, which is `calls`' limit."
        log.warning("voice trouble", cause=cause)
        await transport.show(Trouble("busy", cause))
        playback.add(Passage(self.settings.phrase("busy", lang), lang))
        speaking = asyncio.create_task(playback.run(transport.show))
        try:
            await playback.drain()
        finally:
            speaking.cancel()


@asynccontextmanager
async def open_calls(bot: Bot, settings: VoiceSettings) -> AsyncIterator[Calls]:
    """Load the engines, and try each voice so that no caller waits for it."""
    languages = [settings.lang] if settings.lang else bot.config.languages
    tables = engines.DEFAULT_SPEAKERS | settings.speakers
    for lang in languages:
        if lang not in bot.config.languages:
            raise UserError(f"[plugins.voice] lang: {lang} is not one of the bot's languages.")
        if lang not in tables:
            raise UserError(f"No voice speaks {lang}. Name one under [plugins.voice.speakers].")
    async with AsyncExitStack() as stack:

        async def load(build: Callable[..., Any], table: Engine, *more: Any) -> Any:
            # A download takes minutes, in which the page and Ctrl-C must still work.
            engine = await in_thread(build, table, bot.config.folder, *more)
            if hasattr(engine, "aclose"):
                stack.push_async_callback(engine.aclose)
            return engine

        speakers = {lang: await load(engines.load_speaker, tables[lang]) for lang in languages}
        recogniser = await load(engines.load_recogniser, settings.recogniser, languages)
        voices = Voices(speakers)
        stack.callback(voices.close)
        for lang in languages:
            try:
                await voices.say(settings.phrase("wait", lang) or "1", lang)
            except EngineError as error:
                log.warning("voice trouble", cause=str(error))
        is_backchannel(Hypothesis("yes"))  # This loads the reader.
        calls = Calls(bot, settings, recogniser, voices)
        stack.push_async_callback(calls.hang_up)
        yield calls
