"""The config's `[http]` table."""

from typing import Annotated

from pydantic import AfterValidator, Field

from dialogue import Settings
from dialogue.config import Count
from dialogue.messages import MAX_MESSAGE

TOKEN_VARIABLE = "DIALOGUE_HTTP_TOKEN"


def _host(text: str) -> str:
    if not text or set(text) & set("/:* "):
        raise ValueError("must be a name like bot.example.com, with no scheme or port")
    return text.lower()


def _origin(text: str) -> str:
    origin = text.lower().removesuffix("/")
    scheme, _, host = origin.partition("://")
    if origin != "*" and (not host or "/" in host or "*" in host):
        raise ValueError('must be like https://example.com:8443, with no path, or "*" for any')
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(scheme, ""))


def _token(text: str) -> str:
    if len(text) < 16 or not all("!" <= character <= "~" for character in text):
        raise ValueError("must be at least 16 ASCII characters, with no spaces")
    return text


class HttpSettings(Settings):
    address: str | None = None
    """HOST:PORT to serve on. `--http` sets it too."""
    token: Annotated[str, AfterValidator(_token)] | None = Field(default=None, repr=False)
    """The secret that clients must send. DIALOGUE_HTTP_TOKEN in the environment overrides it."""
    hosts: list[Annotated[str, AfterValidator(_host)]] = []
    """Names by which clients reach the bot, directly or through a proxy."""
    origins: list[Annotated[str, AfterValidator(_origin)]] = []
    """Other sites whose pages may call the bot."""
    body: int = Field(default=MAX_MESSAGE, ge=1024, le=MAX_MESSAGE)
    """Bytes in a request's body or a WebSocket message."""
    rate: Count | None = None
    """Messages a second from one address. By default none on loopback, else `limits.rate`."""
    connections: Count = 1000
    """Open connections, WebSockets included."""
