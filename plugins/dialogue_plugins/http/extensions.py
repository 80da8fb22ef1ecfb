"""How another plugin adds a WebSocket and a script to the chat page, as the microphone does."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from starlette.websockets import WebSocket

    from dialogue.bot import Bot

MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


@dataclass(frozen=True)
class Caller:
    """A page that has opened an extension's WebSocket, and passed the server's checks."""

    websocket: "WebSocket"
    session: str
    """The page's session, as the bot names it."""
    lang: str | None
    """The page's language."""
    metadata: dict[str, Any]
    """To send with each turn."""
    count: Callable[[], None]
    """Counts a message against the address's rate, and raises `Refusal` when it is over."""
    shown: Callable[[dict[str, Any]], dict[str, Any]]
    """One of the bot's answers, as this caller may see it."""


class Extension(NamedTuple):
    talk: Callable[[Caller], Awaitable[None]]
    files: dict[str, bytes]


_extensions: "WeakKeyDictionary[Bot, dict[str, Extension]]" = WeakKeyDictionary()


def extensions_of(bot: "Bot") -> dict[str, Extension]:
    return _extensions.setdefault(bot, {})


@contextmanager
def extend_page(
    bot: "Bot", name: str, talk: Callable[[Caller], Awaitable[None]], folder: Path
) -> Iterator[None]:
    """Serve the WebSocket `/NAME`, and the folder's scripts and styles under `/NAME/`.

    The page imports `main.js`, and calls its default export with what static/extensions.js lends.
    """
    extensions_of(bot)[name] = Extension(talk, read_files(folder))
    try:
        yield
    finally:
        del extensions_of(bot)[name]


def read_files(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix in MEDIA_TYPES}
