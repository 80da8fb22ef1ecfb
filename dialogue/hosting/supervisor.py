"""Starting a plugin's inline and process hosts, and keeping the processes alive."""

import asyncio
import json
import os
import secrets
import signal
import sys
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import structlog
import zmq

from dialogue.api.values import Catalog
from dialogue.config import Config
from dialogue.errors import UserError
from dialogue.hosting.dispatcher import Dispatcher, HostConnection, HostPool, PluginFailure
from dialogue.hosting.host import Host
from dialogue.hosting.loader import Plugin, load_plugin
from dialogue.hosting.protocol import HOST_VERSION
from dialogue.runtime.threads import in_thread

log = structlog.get_logger()

INLINE_ENDPOINT = "inproc://plugins"
START_TIMEOUT = 300.0
STOP_TIMEOUT = 5.0
LONGEST_BACK_OFF = 30.0


@dataclass(frozen=True)
class Bus:
    """What a host needs to reach the core."""

    context: zmq.Context[zmq.Socket[bytes]]
    dispatcher: Dispatcher
    endpoint: str
    state: Path

    @asynccontextmanager
    async def ticket(self) -> AsyncIterator[tuple[str, asyncio.Future[HostConnection]]]:
        """A secret by which a host that we start is known, and its link once it says hello."""
        ticket = secrets.token_hex(16)
        link = self.dispatcher.tickets[ticket] = asyncio.get_running_loop().create_future()
        try:
            yield ticket, link
        finally:
            self.dispatcher.tickets.pop(ticket, None)


async def start_plugin(pool: HostPool, link: HostConnection, catalog: Catalog) -> None:
    try:
        pool.add(link, await link.call("start", {"catalog": catalog}, START_TIMEOUT))
    except PluginFailure as failure:
        cause = failure.detail.strip().rpartition("\n")[2]
        raise UserError(f"Plugin `{pool.name}` failed to start: it {failure}. {cause}") from None


async def _stop_plugin(pool: HostPool, link: HostConnection) -> None:
    if link in pool.links:
        try:
            await link.call("stop", {}, STOP_TIMEOUT)
        except PluginFailure as failure:
            log.warning(f"stop {failure}", plugin=pool.name, detail=failure.detail)
    link.close("was stopped")


class InlineRunner:
    def __init__(self, bus: Bus, config: Config, pool: HostPool) -> None:
        self._bus, self._config, self.pool = bus, config, pool
        self.link: HostConnection | None = None
        self.plugin: Plugin | None = None
        self._host: Host | None = None

    async def launch(self) -> None:
        # On a thread, since a reload mustn't stall the turns that are running.
        self.plugin = await in_thread(load_plugin, self._config, self.pool.name, self._bus.state)
        socket = self._bus.context.socket(zmq.DEALER)
        socket.linger = socket.sndhwm = 0
        socket.connect(INLINE_ENDPOINT)
        async with self._bus.ticket() as (ticket, link):
            self._host = Host(self.plugin, socket, ticket)
            self._host.hello()
            self.link = await link

    async def start(self, catalog: Catalog) -> None:
        assert self.link
        await start_plugin(self.pool, self.link, catalog)

    async def stop(self) -> None:
        if self.link:
            await _stop_plugin(self.pool, self.link)
        if self._host:
            self._host.close()


class ProcessRunner:
    """One replica, replaced when it exits or misses a deadline."""

    def __init__(self, bus: Bus, config: Config, pool: HostPool) -> None:
        self._bus, self._config, self.pool = bus, config, pool
        self.link: HostConnection | None = None
        self._process: asyncio.subprocess.Process | None = None
        self._watchers: dict[asyncio.subprocess.Process, asyncio.Task[None]] = {}
        self._supervising: asyncio.Task[None] | None = None

    async def launch(self) -> None:
        name, python = self.pool.name, self.pool.table.python or sys.executable
        self.link = None
        try:
            process = self._process = await asyncio.create_subprocess_exec(
                *(python, "-P", "-u", "-m", "dialogue.hosting.child"),
                stdin=asyncio.subprocess.PIPE,
                stdout=2,
                start_new_session=True,  # Ctrl-C is for the bot, which then stops its hosts.
            )
        except OSError as error:
            raise UserError(f"Plugin `{name}`: can't run {python}: {error.strerror}") from None
        async with self._bus.ticket() as (ticket, hello):
            exited = self._watchers[process] = asyncio.create_task(self._watch(process, hello))
            assert process.stdin
            process.stdin.write(json.dumps(self._orders(ticket)).encode() + b"\n")
            await _first(asyncio.shield(hello), asyncio.shield(exited), timeout=START_TIMEOUT)
        if not hello.done():
            raise UserError(f"Plugin `{name}`'s process didn't start. Is dialogue in {python}?")
        self.link = hello.result()
        if self.link.hello.error:
            raise UserError(self.link.hello.error)
        if self.link.hello.version != HOST_VERSION:
            raise UserError(f"Plugin `{name}`: {python} has an incompatible version of dialogue.")
        for hook in self.link.hello.hooks.keys() & {"session_store", "channel"}:
            kind = hook.replace("_", " ")
            raise UserError(f'Plugin `{name}` is a {kind}, so it needs where = "inline".')

    async def start(self, catalog: Catalog) -> None:
        assert self.link
        await start_plugin(self.pool, self.link, catalog)
        self.pool.expect(+1)
        self._supervising = asyncio.create_task(self._supervise(catalog))

    async def stop(self) -> None:
        if self._supervising:
            self._supervising.cancel()
            await asyncio.wait([self._supervising])
        if self.link:
            await _stop_plugin(self.pool, self.link)
        for process in self._watchers:
            _kill(process)
        await asyncio.gather(*self._watchers.values())

    def _orders(self, ticket: str) -> dict[str, Any]:
        """The config as it was when loaded, so that a restart never sees a half-made edit."""
        return {
            "config": self._config.model_dump(mode="json", exclude_unset=True),
            "path": str(self._config.path),
            "name": self.pool.name,
            "state": str(self._bus.state),
            "endpoint": self._bus.endpoint,
            "ticket": ticket,
        }

    async def _watch(
        self, process: asyncio.subprocess.Process, link: asyncio.Future[HostConnection]
    ) -> None:
        status = await process.wait()
        _kill(process)  # Whatever it started.
        del self._watchers[process]
        if link.done():
            link.result().close(f"lost its process (exit status {status})")
            link.result().stuck.set()

    async def _supervise(self, catalog: Catalog) -> None:
        failures = 0
        while True:
            assert self._process
            if self.link and self.link in self.pool.links:
                since = time.monotonic()
                await self.link.stuck.wait()
                if self.link.has_answered or time.monotonic() - since > LONGEST_BACK_OFF:
                    failures = 0
            self._retire(self._process, self.link)
            self.pool.restarts += 1
            log.warning("restarting plugin", plugin=self.pool.name, failures=failures)
            # Turns wait for two restarts, since the call that killed a host is tried once more.
            # They don't wait for a plugin that keeps failing.
            if backing_off := failures > 1:
                self.pool.expect(-1)
                await asyncio.sleep(min(0.1 * 2 ** min(failures - 1, 10), LONGEST_BACK_OFF))
            try:
                await self.launch()
                assert self.link
                await start_plugin(self.pool, self.link, catalog)
            except UserError as error:
                log.error("plugin didn't restart", plugin=self.pool.name, cause=str(error))
            if backing_off:
                self.pool.expect(+1)
            failures += 1

    def _retire(self, process: asyncio.subprocess.Process, link: HostConnection | None) -> None:
        """Kill the process once other sessions' calls to it have finished or timed out."""
        if link and link.calls:
            asyncio.get_running_loop().call_later(0.05, self._retire, process, link)
        elif process in self._watchers:
            _kill(process)


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


async def _first(*awaitables: Awaitable[Any], timeout: float) -> None:
    futures = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
