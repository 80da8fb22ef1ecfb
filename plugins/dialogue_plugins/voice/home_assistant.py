"""The bot as a conversation agent, for Home Assistant's Wyoming integration."""

import asyncio
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import Any

from dialogue import Json, Settings, hook
from dialogue.bot import Bot
from dialogue.client import AsyncClient, BotError, new_id
from dialogue_plugins.voice.network import listening
from dialogue_plugins.voice.settings import Peers
from dialogue_plugins.voice.wyoming import Data, read_event, write_event

_IDLE = 60


class HomeAssistantSettings(Settings):
    address: str = "127.0.0.1:10700"
    allow: Peers = []


class HomeAssistantPlugin:
    Settings = HomeAssistantSettings

    def __init__(self, settings: HomeAssistantSettings) -> None:
        self._settings = settings

    @hook
    async def channel(self, bot: Bot) -> AsyncIterator[None]:
        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            while True:
                kind, data, _ = await asyncio.wait_for(read_event(reader), _IDLE)
                if kind == "describe":
                    await write_event(writer, "info", _info(bot))
                elif kind == "transcript":
                    kind, text = await _answer(client, data)
                    await write_event(writer, kind, {"text": text, "context": data.context})

        address, allow = self._settings.address, self._settings.allow
        client = AsyncClient(bot.endpoint)
        async with client, listening("Home Assistant", address, allow, serve):
            yield


async def _answer(client: AsyncClient, request: Data) -> tuple[str, str]:
    """Home Assistant connects for each sentence, and names the conversation that it belongs to."""
    context = request.context or {}
    session = f"home-assistant:{context.get('conversation_id') or new_id()}"
    metadata: Json = {k: str(context[k]) for k in ("device_id", "satellite_id") if k in context}
    try:
        reply = await client.say(
            request.text, session=session, lang=request.language, metadata=metadata
        )
    except (BotError, TimeoutError) as error:
        return "not-handled", error.error.message if isinstance(error, BotError) else str(error)
    return "not-handled" if reply.outcome == "declined" else "handled", reply.speech or reply.text


def _info(bot: Bot) -> dict[str, Any]:
    artifact = {
        "name": bot.config.path.stem,
        "description": "A dialogue bot",
        "attribution": {"name": "dialogue", "url": ""},
        "installed": True,
        "version": version("dialogue"),
    }
    return {"handle": [artifact | {"models": [artifact | {"languages": bot.config.languages}]}]}
