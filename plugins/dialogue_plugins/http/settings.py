"""The config's `[http]` table."""

import os
import re
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dialogue import OneOrMany, Settings
from dialogue.config import Count
from dialogue.messages import MAX_MESSAGE

TOKEN_VARIABLE = "DIALOGUE_HTTP_TOKEN"


class Address(NamedTuple):
    host: str
    port: int


def parse_address(value: object) -> Address:
    match = re.fullmatch(r"(?:(?:\[(.+)\]|([^:/\s]*)):)?([0-9]{1,5})", str(value))
    if not match or int(match[3]) > 65535:
        raise ValueError(f"{value} is not HOST:PORT, like 127.0.0.1:5005")
    return Address(match[1] or match[2] or "127.0.0.1", int(match[3]))


def _host(text: str) -> str:
    if not text or set(text) & set("/:* "):
        raise ValueError("must be a name like bot.example.com, with no scheme or port")
    return text.lower()


def _origin(text: str) -> str:
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[\w.:\[\]-]+", origin, re.ASCII):
        raise ValueError('must be like https://example.com:8443, with no path, or "*" for any')
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.partition(":")[0], ""))


def _token(text: str) -> str:
    if len(text) < 16 or not all("!" <= character <= "~" for character in text):
        raise ValueError(
            f"must be at least 16 ASCII characters, with no spaces (here or in {TOKEN_VARIABLE})"
        )
    return text


def _for_any_language(value: Any) -> Any:
    return value if isinstance(value, dict) else {"*": value}


_Origins = Annotated[list[Annotated[str, AfterValidator(_origin)]], OneOrMany]
_ByLanguage = BeforeValidator(_for_any_language)


class PageSettings(Settings):
    """What the chat page opens with. Each is one value, or a table of them by language."""

    name: Annotated[dict[str, str], _ByLanguage] = {}
    greeting: Annotated[dict[str, str], _ByLanguage] = {}
    suggestions: Annotated[dict[str, Annotated[list[str], OneOrMany]], _ByLanguage] = {}
    """Things to say first, shown as buttons."""


class HttpSettings(Settings):
    address: Annotated[Address, BeforeValidator(parse_address)] | None = None
    """HOST:PORT to serve on. `--http` sets it too."""
    token: Annotated[str, AfterValidator(_token)] | None = Field(default=None, repr=False)
    """The secret that clients must send. DIALOGUE_HTTP_TOKEN in the environment overrides it."""
    hosts: Annotated[list[Annotated[str, AfterValidator(_host)]], OneOrMany] = []
    """Names by which clients reach the bot, directly or through a proxy."""
    origins: _Origins = []
    """Other sites whose pages may call the bot."""
    public: bool = False
    """Let visitors use the chat page with no token, each in a session of their own."""
    embed: _Origins = []
    """Other sites that may show the chat page in a frame."""
    page: PageSettings = Field(default_factory=PageSettings)
    body: int = Field(default=MAX_MESSAGE, ge=1024, le=MAX_MESSAGE)
    """Bytes in a request's body or a WebSocket message."""
    rate: Count | None = None
    """Messages a second from one address. By default none on loopback, else `limits.rate`."""
    connections: Count = 1000
    """Open connections, WebSockets included."""

    @model_validator(mode="before")
    @classmethod
    def _token_from_the_environment(cls, table: dict[str, Any]) -> dict[str, Any]:
        token = os.environ.get(TOKEN_VARIABLE)
        return table | {"token": token} if token else table
