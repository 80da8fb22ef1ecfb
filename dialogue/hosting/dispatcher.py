"""The core's side of the plugin socket: calls with deadlines, spread over a plugin's hosts."""

import asyncio
import itertools
import secrets
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgpack
import structlog
from pydantic import ValidationError

from dialogue.api.values import Catalog
from dialogue.config import PluginConfig
from dialogue.errors import UserError
from dialogue.hosting.protocol import Hello, validator
from dialogue.wire.codec import pack
from dialogue.wire.socket import CallbackSocket

log = structlog.get_logger()
OnDelta = Callable[[str], None]


class PluginFailure(Exception):
    """A call went wrong. The message is safe to log; `detail` may quote a user."""

    def __init__(self, summary: str, detail: str = "") -> None:
        super().__init__(summary)
        self.detail = detail


class NoHost(PluginFailure):
    """The call wasn't made."""

    def __init__(self) -> None:
        super().__init__("has no running host")


class _HostGone(PluginFailure):
    """The call never left."""


class _HostDied(PluginFailure):
    """The call left, and may or may not have run."""


@dataclass
class _Call:
    result: asyncio.Future[Any]
    on_delta: OnDelta | None
    timeout: float
    deadline: float


class HostConnection:
    """One connected host."""

    # A remote host may still be answering a call from before the bot restarted.
    _ids = itertools.count(secrets.randbits(60))

    def __init__(self, channel: CallbackSocket, identity: bytes, key: str, hello: Hello) -> None:
        self.key = key
        self.hello = hello
        self.heard = time.monotonic()
        self.stuck = asyncio.Event()
        """Set once a call has missed its deadline."""
        self.has_answered = False
        self.closed = False
        self.calls: dict[int, _Call] = {}
        self._channel = channel
        self._identity = identity
        self._loop = asyncio.get_running_loop()
        self._alarm: asyncio.TimerHandle | None = None

    async def call(
        self, hook: str, arguments: dict[str, Any], timeout: float, on_delta: OnDelta | None = None
    ) -> Any:
        if hook not in self.hello.hooks:
            return None
        number = next(self._ids)
        deadline = self._loop.time() + timeout
        call = self.calls[number] = _Call(self._loop.create_future(), on_delta, timeout, deadline)
        self._check_by(deadline)
        try:
            wanted = {k: v for k, v in arguments.items() if k in self.hello.hooks[hook]}
            if not self._send("call", number, hook, wanted):
                raise (_HostGone if self.closed else PluginFailure)("couldn't reach its host")
            result = await call.result
        except BaseException:
            self._send("stop", number)
            raise
        finally:
            del self.calls[number]
        self.has_answered |= hook != "start"
        try:
            return validator(hook, "return")(result)
        except ValidationError as error:
            raise PluginFailure("returned a value of the wrong type", str(error)) from None

    def receive(self, kind: str, number: int, values: list[Any]) -> None:
        call = self.calls.get(number)
        if call is None or call.result.done():
            return  # Too late.
        match kind, values:
            case "result", [result]:
                call.result.set_result(result)
            case "delta", [str(text)] if text and call.on_delta:
                call.deadline = self._loop.time() + call.timeout
                try:
                    call.on_delta(text)
                except PluginFailure as failure:
                    call.result.set_exception(failure)
            case "raised", [str(summary), str(detail)]:
                call.result.set_exception(PluginFailure(summary, detail))
            case "refused", [str(message)] if self.hello.ticket:
                call.result.set_exception(UserError(message))
            case "refused", [str(message)]:
                call.result.set_exception(PluginFailure(f"refused to start: {message}"))

    def close(self, why: str) -> None:
        self.closed = True
        for call in self.calls.values():
            if not call.result.done():
                call.result.set_exception(_HostDied(why))

    def _check_by(self, deadline: float) -> None:
        """One alarm serves every call, since nearly all finish long before it rings."""
        if self._alarm is None or deadline < self._alarm.when():
            if self._alarm:
                self._alarm.cancel()
            self._alarm = self._loop.call_at(deadline, self._fail_late_calls)

    def _fail_late_calls(self) -> None:
        self._alarm = None
        for call in self.calls.values():
            if call.deadline > self._loop.time():
                self._check_by(call.deadline)
            elif not call.result.done():
                self.stuck.set()
                call.result.set_exception(PluginFailure(f"took longer than {call.timeout:g} s"))

    def _send(self, *message: Any) -> bool:
        try:
            return self._channel.send([self._identity, pack(message)])
        except ConnectionError:
            self.closed = True
            return False


class HostPool:
    """The hosts of one plugin."""

    def __init__(self, name: str, table: PluginConfig) -> None:
        self.name = name
        self.table = table
        self.hello = Hello()
        self.catalog = Catalog()
        self.restarts = 0
        self._links: list[HostConnection] = []
        self._calls = Counter[str]()
        self._coming = 0
        self._changed = asyncio.Event()
        self._retrying = asyncio.Lock()

    @property
    def links(self) -> list[HostConnection]:
        """The hosts that can take a call."""
        replaceable = self.table.where == "process"
        self._links = [
            link
            for link in self._links
            if not (link.closed or (replaceable and link.stuck.is_set()))
        ]
        return self._links

    def add(self, link: HostConnection, catalog: Catalog | None) -> None:
        self.hello, self.catalog = link.hello, catalog or Catalog()
        self._links.append(link)
        self._changed.set()

    def expect(self, hosts: int) -> None:
        """Change how many hosts are up or about to be. While there is one, calls wait for it."""
        self._coming += hosts
        self._changed.set()

    async def call(self, hook: str, on_delta: OnDelta | None = None, /, **arguments: Any) -> Any:
        try:
            return await self._call(hook, on_delta, arguments)
        except _HostDied as death:
            if hook == "respond":  # The other hooks change nothing, so are safe to send again.
                raise
            async with self._retrying:  # One at a time, so that the call to blame dies alone.
                try:
                    return await self._call(hook, on_delta, arguments)
                except NoHost:
                    raise death from None

    async def _call(self, hook: str, on_delta: OnDelta | None, arguments: dict[str, Any]) -> Any:
        while True:
            links = self.links or await self._wait_for_links()
            link = links[0] if len(links) == 1 else self._least_busy(links, hook)
            try:
                return await link.call(hook, arguments, self.table.timeout, on_delta)
            except _HostGone:
                continue

    def _least_busy(self, links: list[HostConnection], hook: str) -> HostConnection:
        """Equals take turns."""
        self._calls[hook] += 1
        first = self._calls[hook] % len(links)
        return min(links[first:] + links[:first], key=lambda link: len(link.calls))

    async def _wait_for_links(self) -> list[HostConnection]:
        with suppress(TimeoutError):
            async with asyncio.timeout(self.table.timeout):
                while self._coming and not self.links:
                    self._changed.clear()
                    await self._changed.wait()
        if not self.links:
            raise NoHost
        return self.links


class Dispatcher:
    """Hands each message from a host to its link."""

    def __init__(self) -> None:
        self.tickets: dict[str, asyncio.Future[HostConnection]] = {}
        """The hosts that we started and are waiting for."""
        self.admit_remote: Callable[[HostConnection], bool] = lambda link: False
        self._links: dict[tuple[CallbackSocket, bytes], HostConnection] = {}

    def receive(self, channel: CallbackSocket, frames: list[bytes], key: str) -> None:
        link = self._links.get((channel, frames[0]))
        if link and (link.closed or link.key != key):
            link = None
        try:
            # Keys that aren't text get through, so that the call fails by name and not by time-out.
            match msgpack.unpackb(frames[-1], strict_map_key=False):
                case ["hello", about] if link is None:
                    self._greet(channel, frames[0], key, Hello.model_validate(about))
                case [str(kind), int(number), *values] if link:
                    link.receive(kind, number, values)
        except (ValueError, TypeError):
            log.warning("malformed message on the plugin socket")
        if link:
            link.heard = time.monotonic()

    def _greet(self, channel: CallbackSocket, identity: bytes, key: str, hello: Hello) -> None:
        link = HostConnection(channel, identity, key, hello)
        if (awaited := self.tickets.pop(hello.ticket, None)) and not awaited.done():
            awaited.set_result(link)
        elif hello.ticket or not self.admit_remote(link):
            return
        self._links = {address: old for address, old in self._links.items() if not old.closed}
        self._links[channel, identity] = link
