"""A running bot: its sockets, plugins and store, from start-up through reloads to shutdown."""

import asyncio
import tempfile
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Self

import structlog
import zmq

from dialogue.config import Config, load_config
from dialogue.crew import Crew
from dialogue.curve import Gate, open_gate
from dialogue.dispatcher import Dispatcher
from dialogue.endpoints import (
    exclusive,
    is_ipc,
    is_local,
    listen,
    local_endpoint,
    make_state_folder,
)
from dialogue.errors import UserError
from dialogue.logs import configure_logs
from dialogue.loop import Loop
from dialogue.memory import collect
from dialogue.messages import Refusal
from dialogue.plugins import Plugin, load_plugin
from dialogue.server import Server
from dialogue.store import Store, StoreError
from dialogue.supervisor import INLINE_ENDPOINT, Bus
from dialogue.turn import Json

log = structlog.get_logger()

TICK = 0.2
"""Seconds between looks at the store's timers, which other bots may have set."""
SHUTDOWN_TIMEOUT = 30.0
_EXPIRY_INTERVAL = 600.0


class Bot:
    """Use as `async with Bot(config) as bot`, then connect a client to `bot.endpoint`."""

    endpoint: str
    """The private socket in the state folder. `bind` adds another."""
    crew: Crew
    server: Server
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
        """With `scratch`, sessions go to a temporary SQLite store whatever the config says."""
        self.config = config
        self.state = (state or config.state).absolute()
        self.bind = bind
        self.store_works = True
        self._clock = clock
        self._scratch = scratch
        self._reloading = asyncio.Lock()

    @property
    def ready(self) -> bool:
        """Whether a turn would find its store, and a host for every plugin."""
        hosted = all(pool.links for pool in self.crew.pools.values())
        return hosted and self.store_works and not self.server.closing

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
            crew = Crew(self._bus, config, self.crew)
            await crew.start()
            old, self.config = self.crew, config
            self.crew = self._loop.crew = crew
            self._loop.ahead.close()
            await old.stop()
            del old
            collect()
            log.info("reloaded")

    async def session_state(self, session: str) -> Json:
        async with self.store.hold(session) as held:
            return (await held.load()).state

    async def fire_timers(self) -> None:
        """Run the timers that are due by the clock now, without waiting for the next look."""
        for _ in range(2):  # A look that was under way may have read the clock too early.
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
        self.crew = Crew(self._bus, config)
        await self.crew.start()
        stack.push_async_callback(lambda: self.crew.stop())  # Whichever crew there is by then.
        plugins = [] if self._scratch else self.crew.inline_plugins
        self.store = await open_store(config, self.state, plugins)
        stack.push_async_callback(self.store.close)
        self._loop = Loop(self.crew, self.store, self._clock)
        self.server = Server(self._loop)
        self._listen(stack, context, gate)
        stack.push_async_callback(self._finish_turns, asyncio.create_task(self._tick()))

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
                guard = gate.guard("clients", lambda key: key in self.crew.client_keys)
            channel = stack.enter_context(listen(context, [self.bind], receive, guard, fair=True))
            self.bind = channel.socket.get_string(zmq.LAST_ENDPOINT)
        if endpoint := self.config.plugin_bind:
            guard = None
            if gate and not is_ipc(endpoint):
                guard = gate.guard(
                    "plugins", lambda key: any(key in keys for keys in self.crew.host_keys.values())
                )
            stack.enter_context(listen(context, [endpoint], dispatcher.receive, guard))
            dispatcher.admit_remote = lambda link: self.crew.admit_remote(link)

    async def _finish_turns(self, ticker: asyncio.Task[None]) -> None:
        self.server.closing = True
        ticker.cancel()
        self._loop.ahead.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.server.queues.drain(), SHUTDOWN_TIMEOUT)
        await self.server.queues.abort()
        async with self._reloading:
            await asyncio.wait([ticker])

    async def _tick(self) -> None:
        next_expiry = 0.0
        while True:
            self.crew.drop_lost_hosts()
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
        now = self._clock()
        # A timer that another bot fired may be awaited by a subscriber of ours.
        mail = await self.store.undelivered(now - 30)
        keys = await self.store.due(now) + [key for key in mail if key in self._loop.audience]
        for key in keys:
            with suppress(Refusal):  # A full queue: the timer stays due until the next look.
                self.server.queues.wake(key, self.config.limits)
        return keys


async def open_store(config: Config, state: Path, plugins: list[Plugin]) -> Store:
    """The store of the first of these plugins that offers one, or else SQLite."""
    offering = (plugin for plugin in plugins if "session_store" in plugin.hooks)
    plugin = next(offering, None) or load_plugin(config, "sqlite", state)
    try:
        store: Store = await plugin.call("session_store")
    except StoreError as error:
        raise UserError(f"Can't open the session store: {error}") from None
    return store
