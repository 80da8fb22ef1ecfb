"""A chat channel for LINE's Messaging API."""

import asyncio
import os
from collections.abc import AsyncIterator

from pydantic import Field, HttpUrl

from dialogue import Settings, UserError, hook
from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue_line.api import MessagingApi
from dialogue_line.timers import push_timers
from dialogue_line.turns import Turns
from dialogue_line.webhook import serve_webhook


class LineSettings(Settings):
    host: str = "127.0.0.1"
    port: int = Field(default=5006, ge=1, le=65535)
    """Where the webhook listens, behind a TLS proxy."""
    secret_variable: str = "LINE_CHANNEL_SECRET"
    """The environment variable that holds the channel secret."""
    token_variable: str = "LINE_CHANNEL_ACCESS_TOKEN"
    """The environment variable that holds the channel access token."""
    api: HttpUrl = HttpUrl("https://api.line.me")


class LinePlugin:
    Settings = LineSettings

    def __init__(self, settings: LineSettings) -> None:
        self.settings = settings

    @hook
    async def channel(self, bot: Bot) -> AsyncIterator[None]:
        settings = self.settings
        secret, token = _secret(settings.secret_variable), _secret(settings.token_variable)
        async with (
            MessagingApi(str(settings.api), token) as api,
            AsyncClient(bot.endpoint, timeout=None) as client,
            Turns(bot, client, api) as turns,
            serve_webhook(settings.host, settings.port, secret, turns.start),
        ):
            timers = asyncio.create_task(push_timers(bot, api))
            try:
                yield
            finally:
                timers.cancel()
                await asyncio.wait([timers])


def _secret(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise UserError(f"[plugins.line] needs the environment variable {variable}.")
    return value
