"""Serving the chat page's files, and telling it about the bot."""

import hashlib
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from dialogue.bot import Bot
from dialogue_plugins.http.extensions import MEDIA_TYPES, extensions_of, read_files
from dialogue_plugins.http.guard import is_visitor
from dialogue_plugins.http.settings import HttpSettings

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors "
)
_ENVELOPE = 512
"""Bytes that the page's message has beside its text."""
_WIDEST_CHARACTER = len(r"\u0000")


class Page:
    def __init__(self, bot: Bot, settings: HttpSettings) -> None:
        self._bot = bot
        self._settings = settings
        self._files = read_files(Path(__file__).with_name("static"))
        self._headers = {
            "Content-Security-Policy": _POLICY + (" ".join(settings.embed) or "'none'"),
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-cache",  # Asked for again, so an upgrade never mixes versions.
        }

    async def file(self, request: Request) -> Response:
        folder = request.path_params.get("folder", "static")
        name = request.scope["path"].rpartition("/")[2] or "index.html"
        extension = extensions_of(self._bot).get(folder)
        files = self._files if folder == "static" else extension.files if extension else {}
        if name not in files:
            raise HTTPException(404)
        headers = self._headers | {"ETag": f'"{hashlib.sha256(files[name]).hexdigest()[:16]}"'}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(files[name], 200, headers, MEDIA_TYPES[Path(name).suffix])

    async def about(self, request: Request) -> Response:
        config = self._bot.config
        fits_a_frame = (self._settings.body - _ENVELOPE) // _WIDEST_CHARACTER
        about = self._settings.page.model_dump() | {
            "languages": config.languages,
            "longest": min(config.limits.utterance, fits_a_frame),
            "visitor": is_visitor(request),
            "extensions": list(extensions_of(self._bot)),
        }
        return JSONResponse(about, headers={"Cache-Control": "no-store"})
