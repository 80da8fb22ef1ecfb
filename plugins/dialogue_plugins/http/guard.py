"""Who may call: the Host, Origin, rate and token checks in front of every route."""

import ipaddress
import secrets
from collections.abc import Callable
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from dialogue.bot import Rate, is_loopback
from dialogue.messages import Refusal
from dialogue_plugins.http.failures import failure
from dialogue_plugins.http.settings import HttpSettings

_PROBES = ("/health", "/ready")
"""A load balancer asks for these under any name, with no token. They tell nothing else."""


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        settings: HttpSettings,
        host: str,
        on_refusal: Callable[[int], None],
    ) -> None:
        self._app = app
        self._settings = settings
        self._names = {host.lower(), "localhost", *settings.hosts}
        self._loopback = is_loopback(host)
        self._rate = Rate()
        self._on_refusal = on_refusal

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        try:
            if scope["path"] not in _PROBES or scope["type"] != "http":
                self._check(HTTPConnection(scope))
        except (Refusal, HTTPException) as error:
            app = response = failure(error)
            self._on_refusal(response.status_code)
        await app(scope, receive, send)

    def count(self, caller: HTTPConnection) -> None:
        """Count a request, or a message on a WebSocket, against its address's rate."""
        if self._settings.rate:
            self._rate.spend(caller.client.host if caller.client else "", self._settings.rate)

    def _check(self, caller: HTTPConnection) -> None:
        host = caller.headers.get("host", "").lower()
        if not self._is_ours(host):
            raise Refusal("refused", "This Host isn't the bot's. Add its name to [http] hosts.")
        origin = caller.headers.get("origin", "").lower()
        allowed = (f"http://{host}", f"https://{host}", *self._settings.origins)
        if origin and origin not in allowed and "*" not in allowed:
            raise Refusal("refused", "This Origin isn't allowed. Add it to [http] origins.")
        self.count(caller)
        # The chat page holds no secret, and asks for the token itself.
        if self._settings.token and caller.scope["path"] != "/":
            scheme, _, token = caller.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer":
                token = caller.query_params.get("token", "")
            if not secrets.compare_digest(token.encode(), self._settings.token.encode()):
                raise HTTPException(401, "Send the token as `Authorization: Bearer` or `?token=`.")

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, but can't pass for an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return (
                name in self._names or ipaddress.ip_address(name).is_loopback or not self._loopback
            )
        except ValueError:
            return False
