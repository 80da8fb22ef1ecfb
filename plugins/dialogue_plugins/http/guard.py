"""Who may call: the Host, Origin, rate and token checks in front of every route."""

import functools
import ipaddress
import secrets
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from dialogue.bot import Rate, is_loopback
from dialogue.messages import Refusal
from dialogue_plugins.http import visitors
from dialogue_plugins.http.failures import failure
from dialogue_plugins.http.settings import HttpSettings

_PROBES = ("/health", "/ready")
"""A load balancer asks for these under any name, with no token. They tell nothing else."""
_VISITOR = "dialogue.visitor"


def is_visitor(caller: HTTPConnection) -> bool:
    """Whether it came to a public page with no token."""
    return _VISITOR in caller.scope


def client_address(caller: HTTPConnection) -> str:
    return caller.client.host if caller.client else ""


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        settings: HttpSettings,
        host: str,
        default_rate: int | None,
        on_refusal: Callable[[int], None],
    ) -> None:
        self._app = app
        self._settings = settings
        self._names = frozenset({host.lower(), "localhost", *settings.hosts})
        self._loopback = is_loopback(host)
        self._default_rate = default_rate
        self._rate = Rate()
        self._on_refusal = on_refusal

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Also answers for a route that refuses a request."""
        scope["app"] = self  # With it, the router raises its 404 and 405 rather than answering.
        try:
            if scope["path"] not in _PROBES or scope["type"] != "http":
                self._check(HTTPConnection(scope))
            await self._app(scope, receive, send)
        except (Refusal, HTTPException) as error:
            response = failure(error)
            self._on_refusal(response.status_code)
            await response(scope, receive, send)

    def count(self, caller: HTTPConnection) -> None:
        """Count a request, or a message on a WebSocket, against its address's rate."""
        default = visitors.RATE if is_visitor(caller) else self._default_rate
        if limit := self._settings.rate or default:
            self._rate.spend(client_address(caller), limit)

    def _check(self, caller: HTTPConnection) -> None:
        settings, scope = self._settings, caller.scope
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        if not _is_ours(host, self._names, self._loopback):
            raise Refusal("refused", "This Host isn't the bot's. Add its name to [http] hosts.")
        if _is_page_file(scope):  # They hold no secret, and the page asks for the token itself.
            return
        if origin := headers.get(b"origin", b"").decode("latin-1").lower():
            allowed = (f"http://{host}", f"https://{host}", *settings.origins)
            if origin not in allowed and "*" not in allowed:
                raise Refusal("refused", "This Origin isn't allowed. Add it to [http] origins.")
        if not (settings.token or settings.public):
            return self.count(caller)
        token = _token(caller)
        if settings.public and not token and _is_page_call(scope):
            scope[_VISITOR] = True
        self.count(caller)
        if not is_visitor(caller) and not (
            settings.token and secrets.compare_digest(token.encode(), settings.token.encode())
        ):
            raise HTTPException(401, "Send the token as `Authorization: Bearer` or `?token=`.")


def _token(caller: HTTPConnection) -> str:
    scheme, _, token = caller.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else caller.query_params.get("token", "")


def _is_page_file(scope: Scope) -> bool:
    path: str = scope["path"]
    return scope["type"] == "http" and (path == "/" or path.endswith((".js", ".css")))


def _is_page_call(scope: Scope) -> bool:
    return bool(scope["type"] == "websocket" or scope["path"] == "/page.json")


@functools.lru_cache(maxsize=16)
def _is_ours(host: str, names: frozenset[str], loopback: bool) -> bool:
    """Another site can point its own name at this machine, but can't pass for an address."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in names or ipaddress.ip_address(name).is_loopback or not loopback
    except ValueError:
        return False
