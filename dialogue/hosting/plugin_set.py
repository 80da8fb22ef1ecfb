"""The running plugins of one version of the config. A reload builds another and swaps it in."""

import asyncio
import time
from collections.abc import Awaitable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import structlog

from dialogue.api.hooks import TURN_HOOKS
from dialogue.api.values import Catalog
from dialogue.config import Config
from dialogue.errors import UserError
from dialogue.hosting.dispatcher import HostConnection, HostPool
from dialogue.hosting.loader import Plugin
from dialogue.hosting.protocol import HOST_VERSION, Hello
from dialogue.hosting.supervisor import Bus, InlineRunner, ProcessRunner, start_plugin
from dialogue.wire.curve import public_keys

log = structlog.get_logger()

REMOTE_SILENCE = 5.0
"""Seconds without a heartbeat after which a remote host counts as gone."""


class PluginSet:
    def __init__(self, bus: Bus, config: Config, previous: "PluginSet | None" = None) -> None:
        self.config = config
        self.catalog = Catalog()
        self._state = bus.state
        self.pools = {name: HostPool(name, table) for name, table in config.plugins.items()}
        self.client_keys = public_keys(config.keys.clients if config.keys else [])
        self.host_keys = {name: public_keys(table.keys) for name, table in config.plugins.items()}
        self._runners: list[InlineRunner | ProcessRunner] = []
        self._joining: set[asyncio.Task[None]] = set()
        self._turns = 0
        self._idle = asyncio.Event()
        for name, pool in self.pools.items():
            old = previous.pools.get(name) if previous else None
            if pool.table.where == "inline":
                self._runners.append(InlineRunner(bus, config, pool))
            elif pool.table.where == "process":
                self._runners += [
                    ProcessRunner(bus, config, pool) for _ in range(pool.table.replicas)
                ]
            elif old and old.table.where == "remote":
                self.pools[name] = old  # Its hosts stay connected.
            elif self._reviser_mark(name).exists():
                pool.hello = Hello(hooks={"revise": []})

    @property
    def inline_plugins(self) -> list[Plugin]:
        return [r.plugin for r in self._runners if isinstance(r, InlineRunner) and r.plugin]

    @property
    def unhosted(self) -> set[str]:
        """The plugins that have no host just now."""
        return {name for name, pool in self.pools.items() if not pool.links}

    def having(self, hook: str, *, even_unused: bool = False) -> list[HostPool]:
        return [
            pool
            for pool in self.pools.values()
            if hook in pool.hello.hooks and (even_unused or hook not in pool.catalog.unused)
        ]

    async def start(self) -> None:
        async def launch_inline() -> None:
            for runner in self._runners:  # One at a time: imports on two threads can deadlock.
                if isinstance(runner, InlineRunner):
                    await runner.launch()

        try:
            processes = [r.launch() for r in self._runners if isinstance(r, ProcessRunner)]
            await _all([*processes, launch_inline()])
            for runner in sorted(self._runners, key=_stage):
                await runner.start(self.catalog)
                if "tokenize" in runner.pool.hello.hooks:
                    runner.pool.catalog.tokenizer_plugins = [runner.pool.name]
                self.catalog = self.catalog.merged(runner.pool.catalog)
        except BaseException:
            await self.stop()
            raise

    async def stop(self) -> None:
        """Stop the hosts, once the turns that are using them have finished."""
        while self._turns:
            self._idle.clear()
            await self._idle.wait()
        await _all(runner.stop() for runner in self._runners)

    @contextmanager
    def in_use(self) -> Iterator["PluginSet"]:
        self._turns += 1
        try:
            yield self
        finally:
            self._turns -= 1
            if not self._turns:
                self._idle.set()

    def admit_remote(self, link: HostConnection) -> bool:
        pool = self.pools.get(link.hello.name)
        if pool is None or pool.table.where != "remote" or not self._may_host(pool, link):
            log.warning("refused a host that isn't allowed this plugin", plugin=link.hello.name)
            return False
        if link.hello.version != HOST_VERSION:
            log.warning("refused a host with an incompatible version", plugin=pool.name)
            return False
        task = asyncio.create_task(self._join(pool, link))
        self._joining.add(task)
        task.add_done_callback(self._joining.discard)
        return True

    def drop_lost_hosts(self) -> None:
        for name, pool in self.pools.items():
            if pool.table.where == "remote":
                pool.table = self.config.plugins[name]
                for link in pool.links:
                    silent = time.monotonic() - link.heard > REMOTE_SILENCE
                    if silent or not self._may_host(pool, link):
                        link.close("lost its remote host")
                        log.warning("remote host lost", plugin=name)

    def _reviser_mark(self, name: str) -> Path:
        """Tells a restarted bot not to send replies unrevised while that plugin reconnects."""
        return self._state / f"{quote(name, safe='')}.revises"

    def _may_host(self, pool: HostPool, link: HostConnection) -> bool:
        # A link has no key only on an ipc socket, which just its owner can open.
        return not link.key or link.key in self.host_keys[pool.name]

    async def _join(self, pool: HostPool, link: HostConnection) -> None:
        try:
            await start_plugin(pool, link, self.catalog)
            mark = self._reviser_mark(pool.name)
            mark.touch() if "revise" in link.hello.hooks else mark.unlink(missing_ok=True)
            log.info("remote host joined", plugin=pool.name)
        except UserError as error:
            log.error("remote host didn't start", plugin=pool.name, cause=str(error))
            link.close("didn't start")


def _stage(runner: InlineRunner | ProcessRunner) -> tuple[int, bool]:
    hooks = runner.link.hello.hooks if runner.link else {}
    first = next((i for i, hook in enumerate(TURN_HOOKS) if hook in hooks), len(TURN_HOOKS))
    return first, "respond" in hooks  # A slot type's plugin goes before one that uses it.


async def _all(awaitables: Iterable[Awaitable[None]]) -> None:
    """Let every one finish, then raise the first failure."""
    for result in await asyncio.gather(*awaitables, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
