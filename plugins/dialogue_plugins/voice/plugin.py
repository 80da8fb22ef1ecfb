"""Voice as a channel."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from dialogue import hook, require_extra
from dialogue_plugins.http.extensions import Caller, extend_page
from dialogue_plugins.voice.engines import AUDIO_MODULES
from dialogue_plugins.voice.settings import VoiceSettings

if TYPE_CHECKING:
    from dialogue.bot import Bot
    from dialogue_plugins.voice.calls import Calls

_calls: "WeakKeyDictionary[Bot, Calls]" = WeakKeyDictionary()


def calls_of(bot: "Bot") -> "Calls":
    """What answers a transport's calls, while the bot's voice channel is open."""
    return _calls[bot]


class VoicePlugin:
    Settings = VoiceSettings

    def __init__(self, settings: VoiceSettings) -> None:
        self._settings = settings

    @hook
    async def channel(self, bot: "Bot") -> AsyncIterator[None]:
        require_extra("voice", *AUDIO_MODULES)
        from dialogue_plugins.voice.calls import open_calls
        from dialogue_plugins.voice.network import listening
        from dialogue_plugins.voice.transports.audiosocket import Switchboard

        async def talk(caller: Caller) -> None:
            from dialogue_plugins.voice.transports import browser

            await loaded.wait()
            await browser.talk(calls, caller)

        settings, loaded = self._settings, asyncio.Event()
        async with AsyncExitStack() as stack:
            # First, so that a page which opens while the engines load gets its button.
            stack.enter_context(extend_page(bot, "voice", talk, Path(__file__).with_name("page")))
            _calls[bot] = calls = await stack.enter_async_context(open_calls(bot, settings))
            stack.callback(_calls.pop, bot)
            loaded.set()
            if address := settings.audiosocket:
                listener = listening(
                    "AudioSocket", address, settings.allow, Switchboard(calls).serve
                )
                await stack.enter_async_context(listener)
            yield
