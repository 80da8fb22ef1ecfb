"""A running bot: its sockets, plugins and store, from start-up through reloads to shutdown."""

import asyncio
import inspect
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import structlog
import zmq

from dialogue.api.values import Catalog, Json
from dialogue.config import Config, load_config
from dialogue.errors import UserError, describe
from dialogue.hosting.dispatcher import Dispatcher
from dialogue.hosting.loader import Plugin
from dialogue.hosting.plugin_set import PluginSet
from dialogue.hosting.supervisor import INLINE_ENDPOINT, Bus
from dialogue.messages import Refusal
from dialogue.runtime.heap import collect
from dialogue.runtime.logs import configure_logs
from dialogue.server.rate_limit import Rate
from dialogue.server.router import Server
from dialogue.store import Store, StoreError, open_store
from dialogue.turn.runner import TurnRunner
from dialogue.wire.curve import Gate, open_gate
from dialogue.wire.endpoints import (
    exclusive,
    is_ipc,
    is_local,
    is_loopback,
    listen,
    local_endpoint,
    make_state_folder,
)

__all__ = [
    "SHUTDOWN_TIMEOUT",
    "Bot",
    "Rate",
    "Status",
    "is_loopback",
    "local_endpoint",
    "make_state_folder",
]

log = structlog.get_logger()

TICK = 0.2
"""Seconds between looks at the store's timers, which other bots may have set."""
SHUTDOWN_TIMEOUT = 30.0
"""Seconds for which a bot that is stopping waits for its turns."""
_EXPIRY_INTERVAL = 600.0


class Status(NamedTuple):
    pending: int
    """Turns waiting or running."""
    undelivered: int
    """Answers whose client was gone."""
    hosts: dict[str, int]
    """By plugin, how many hosts are up."""
    restarts: dict[str, int]


class Bot:
    """Use as `async with Bot(config) as bot`, then connect a client to `bot.endpoint`."""

    endpoint: str
    """The private socket in the state folder. `bind` adds another."""
    config: Config
    state: Path
    """The state folder."""
    store: Store

    def __init__(
        self,
        config: Config,
        *,
        state: Path | None = None,
        bind: str | None = None,
        clock: Callable[[], float] = time.time,
        scratch: bool = False,
    ) -> None:
        """With `scratch`, sessions go to a temporary SQLite store, and no channel is opened."""
        self.config = config
        self.state = (state or config.state).absolute()
        self.bind = bind
        self.store_works = True
        self._clock = clock
        self._scratch = scratch
        self._reloading = asyncio.Lock()
        self.plugins: PluginSet
        self._runner: TurnRunner

    @property
    def ready(self) -> bool:
        """Whether a turn would find its store, and a host for every plugin."""
        return not self.plugins.unhosted and self.store_works and not self.server.closing

    @property
    def catalog(self) -> Catalog:
        """What the running plugins offer."""
        return self.plugins.catalog

    def status(self) -> Status:
        """Figures for monitoring."""
        pools = self.plugins.pools
        return Status(
            self.server.queues.pending,
            self.server.undelivered,
            {name: len(pool.links) for name, pool in pools.items()},
            {name: pool.restarts for name, pool in pools.items()},
        )

    @contextmanager
    def observing(self, observer: Callable[[dict[str, Any]], None]) -> Iterator[None]:
        """Have it called with every answer that the bot sends, as a map."""
        self.server.listeners.append(observer)
        try:
            yield
        finally:
            self.server.listeners.remove(observer)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            await self._start(stack)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def reload(self) -> None:
        """Read the config, flows and models again. On `UserError` the old ones keep running."""
        async with self._reloading:
            config = load_config(self.config.path)
            plugins = PluginSet(self._bus, config, self.plugins)
            await plugins.start()
            old, self.config = self.plugins, config
            self.plugins = self._runner.plugins = plugins
            self._runner.partials.close()
            await old.stop()
            del old
            collect()
            log.info("reloaded")

    async def session_state(self, session: str) -> Json:
        """The state that the session has stored."""
        async with self.store.hold(session) as held:
            return (await held.load()).state

    async def fire_timers(self) -> None:
        """Run the timers that are due by the clock now, without waiting for the next look."""
        await self.server.queues.drain(await self._wake_sessions())

    async def _start(self, stack: AsyncExitStack) -> None:
        config = self.config
        if not structlog.is_configured():
            configure_logs(config.log)
        for endpoint, local in ((self.bind, is_local), (config.plugin_bind, is_ipc)):
            if endpoint and not endpoint.startswith(("tcp://", "ipc://")):
                raise UserError(f"{endpoint} is not an endpoint like tcp://127.0.0.1:5555.")
            if endpoint and not local(endpoint) and not config.keys:
                raise UserError(
                    f"Others could reach {endpoint}, so {config.path} needs a [keys] table. "
                    "`dialogue keys DIR` makes the keys and prints it."
                )
        if self._scratch:
            self.state = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        make_state_folder(self.state)
        stack.enter_context(exclusive(self.state / "lock", f"the state folder {self.state}"))
        context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        stack.callback(context.destroy)
        gate = stack.enter_context(open_gate(context, config.keys.server)) if config.keys else None

        dispatcher = Dispatcher()
        self._bus = Bus(context, dispatcher, local_endpoint(self.state, "plugins"), self.state)
        stack.enter_context(
            listen(context, [INLINE_ENDPOINT, self._bus.endpoint], dispatcher.receive)
        )
        self.plugins = PluginSet(self._bus, config)
        await self.plugins.start()
        stack.push_async_callback(lambda: self.plugins.stop())  # Whichever set there is by then.
        plugins = [] if self._scratch else self.plugins.inline_plugins
        self.store = await open_store(config, self.state, plugins)
        stack.push_async_callback(self._close_store)
        self._runner = TurnRunner(self.plugins, self.store, self._clock)
        self.server = Server(self._runner)
        self._listen(stack, context, gate)
        stack.push_async_callback(self._finish_turns, asyncio.create_task(self._tick()))
        for plugin in plugins:
            if "channel" in plugin.hooks:
                await stack.enter_async_context(self._open_channel(plugin))

    @asynccontextmanager
    async def _open_channel(self, plugin: Plugin) -> AsyncIterator[None]:
        run = plugin.bind("channel", {"bot": self})
        if not inspect.isasyncgenfunction(run.func):
            raise UserError(
                f"Plugin `{plugin.name}`: `channel` must be `async def`, and yield once."
            )
        async with AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(asynccontextmanager(run)())
            except UserError:
                raise
            except Exception as error:
                cause = f"{describe(error)}: {error}"
                raise UserError(f"Plugin `{plugin.name}` failed to start: {cause}") from error
            yield

    def _listen(
        self, stack: AsyncExitStack, context: zmq.Context[zmq.Socket[bytes]], gate: Gate | None
    ) -> None:
        self.endpoint = local_endpoint(self.state)
        receive, dispatcher = self.server.receive, self._bus.dispatcher
        self.server.private = stack.enter_context(
            listen(context, [self.endpoint], receive, fair=True)
        )
        if self.bind and self.bind != self.endpoint:
            guard = None
            if gate and not is_ipc(self.bind):
                guard = gate.guard("clients", lambda key: key in self.plugins.client_keys)
            channel = stack.enter_context(listen(context, [self.bind], receive, guard, fair=True))
            self.bind = channel.socket.get_string(zmq.LAST_ENDPOINT)
        if endpoint := self.config.plugin_bind:
            guard = None
            if gate and not is_ipc(endpoint):
                guard = gate.guard(
                    "plugins",
                    lambda key: any(key in keys for keys in self.plugins.host_keys.values()),
                )
            stack.enter_context(listen(context, [endpoint], dispatcher.receive, guard))
            dispatcher.admit_remote = lambda link: self.plugins.admit_remote(link)

    async def _close_store(self) -> None:
        try:
            await self.store.close()
        except StoreError as error:
            log.error("the store failed", cause=str(error))

    async def _finish_turns(self, ticker: asyncio.Task[None]) -> None:
        self.server.closing = True
        ticker.cancel()
        self._runner.partials.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.server.queues.drain(), SHUTDOWN_TIMEOUT)
        await self.server.queues.abort()
        async with self._reloading:
            await asyncio.wait([ticker])

    async def _tick(self) -> None:
        next_expiry = 0.0
        while True:
            self.plugins.drop_lost_hosts()
            try:
                await self._wake_sessions()
                if self.config.expire_after_days and time.monotonic() > next_expiry:
                    await self.store.expire(self._clock() - self.config.expire_after_days * 86400)
                    next_expiry = time.monotonic() + _EXPIRY_INTERVAL
                self.store_works = True
            except StoreError as error:
                if self.store_works:
                    log.error("the store failed", cause=str(error))
                self.store_works = False
            await asyncio.sleep(TICK)

    async def _wake_sessions(self) -> list[str]:
        now, subscribers = self._clock(), self._runner.timers.subscribers
        # A timer that another bot fired may be awaited by a subscriber of ours.
        mail = await self.store.undelivered(now - 30)
        keys = await self.store.due(now) + [key for key in mail if key in subscribers]
        for key in keys:
            with suppress(Refusal):  # A full queue: the timer stays due until the next look.
                self.server.queues.wake(key, self.config.limits)
        return keys
