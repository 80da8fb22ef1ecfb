"""The running plugins of one version of the config. A reload builds another and swaps it in."""

import asyncio
import time
from collections.abc import Awaitable, Iterable, Iterator
from contextlib import contextmanager

import structlog

from dialogue.config import Config
from dialogue.curve import public_keys
from dialogue.dispatcher import Link, Pool
from dialogue.errors import UserError
from dialogue.hooks import TURN_HOOKS
from dialogue.host import HOST_VERSION
from dialogue.plugins import Plugin
from dialogue.supervisor import Bus, InlineRunner, ProcessRunner, start_plugin
from dialogue.turn import Catalog

log = structlog.get_logger()

REMOTE_SILENCE = 5.0
"""Seconds without a heartbeat after which a remote host counts as gone."""


class Crew:
    def __init__(self, bus: Bus, config: Config, previous: "Crew | None" = None) -> None:
        self.config = config
        self.catalog = Catalog()
        self.pools = {name: Pool(name, table) for name, table in config.plugins.items()}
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

    @property
    def inline_plugins(self) -> list[Plugin]:
        return [r.plugin for r in self._runners if isinstance(r, InlineRunner) and r.plugin]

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
    def in_use(self) -> Iterator["Crew"]:
        self._turns += 1
        try:
            yield self
        finally:
            self._turns -= 1
            if not self._turns:
                self._idle.set()

    def admit_remote(self, link: Link) -> bool:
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

    def _may_host(self, pool: Pool, link: Link) -> bool:
        # A link has no key only on an ipc socket, which just its owner can open.
        return not link.key or link.key in self.host_keys[pool.name]

    async def _join(self, pool: Pool, link: Link) -> None:
        try:
            await start_plugin(pool, link, self.catalog)
            log.info("remote host joined", plugin=pool.name)
        except UserError as error:
            log.error("remote host didn't start", plugin=pool.name, cause=str(error))
            link.close("didn't start")


def _stage(runner: InlineRunner | ProcessRunner) -> int:
    hooks = runner.link.hello.hooks if runner.link else {}
    return next((i for i, hook in enumerate(TURN_HOOKS) if hook in hooks), len(TURN_HOOKS))


async def _all(awaitables: Iterable[Awaitable[None]]) -> None:
    """Let every one finish, then raise the first failure."""
    for result in await asyncio.gather(*awaitables, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
