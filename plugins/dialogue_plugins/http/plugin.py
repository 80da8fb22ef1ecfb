"""HTTP as a channel."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from dialogue import hook
from dialogue_plugins.http.settings import HttpSettings

if TYPE_CHECKING:
    from dialogue.bot import Bot


class HttpPlugin:
    Settings = HttpSettings

    def __init__(self, settings: HttpSettings) -> None:
        self._settings = settings

    @hook
    async def channel(self, bot: "Bot") -> AsyncIterator[None]:
        if self._settings.address is None:
            yield
            return
        # Imported here, so that a bot with no address doesn't load a web server.
        from dialogue_plugins.http.server import serve_http

        async with serve_http(bot, self._settings.address, self._settings):
            yield
