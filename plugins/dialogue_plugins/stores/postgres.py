"""Sessions in PostgreSQL, which several bots can share."""

import asyncio
import hashlib
import itertools
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from pydantic import Field

from dialogue import Settings, hook, require_extra
from dialogue.store import Store, StoreError
from dialogue_plugins.stores.sql import SqlStore, Statement

require_extra("postgres", "psycopg")

import psycopg  # noqa: E402

# Without these, the server keeps the locks of a bot whose machine vanished for two hours.
_KEEPALIVES = (
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3"
)


class PostgresSettings(Settings):
    url: str = ""
    """A libpq connection string. What it leaves out comes from PGHOST, PGPASSWORD and the like."""
    connections: int = Field(default=4, gt=0)
    """Connections that this bot's sessions share."""
    wait: float = Field(default=60, gt=0)
    """Seconds that a turn waits for its session while another bot has it."""
    query_timeout: float = Field(default=5, gt=0)
    """Seconds after which the database counts as unreachable."""


class PostgresPlugin:
    Settings = PostgresSettings

    def __init__(self, settings: PostgresSettings) -> None:
        self._settings = settings

    @hook
    async def session_store(self) -> Store:
        return await SqlStore(Postgres(self._settings)).prepare()


class Postgres:
    """A session is held by an advisory lock on the connection that also writes it.

    So a bot that loses the lock, by dying or being cut off, has lost the means to write as well.
    Turns share connections, so a slow turn keeps no other waiting.
    """

    serial = "BIGSERIAL PRIMARY KEY"

    def __init__(self, settings: PostgresSettings) -> None:
        self._settings = settings
        self._lines = [_Line(settings) for _ in range(settings.connections)]
        self._held: set[int] = set()

    @asynccontextmanager
    async def connect(self, lock: str | None = None) -> AsyncIterator["_Line"]:
        if lock is None:
            yield (await self._first_query("SELECT true"))[0]
            return
        number = int.from_bytes(hashlib.sha256(lock.encode()).digest()[:8], signed=True)
        line = await self._lock(number)
        try:
            yield line
        finally:
            self._held.remove(number)
            with suppress(StoreError):  # A connection that has failed holds no locks.
                await line.read("SELECT pg_advisory_unlock(?)", number)

    async def close(self) -> None:
        for line in self._lines:
            await line.close()

    async def _lock(self, number: int) -> "_Line":
        deadline = time.monotonic() + self._settings.wait
        for attempt in itertools.count(1):
            # A connection may take a lock that it holds, so this bot's own holders are noted.
            if number not in self._held:
                self._held.add(number)
                locked = False
                try:
                    line, locked = await self._first_query("SELECT pg_try_advisory_lock(?)", number)
                finally:
                    if not locked:
                        self._held.remove(number)
                if locked:
                    return line
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(random.uniform(0, min(0.002 * attempt, 0.05)))
        raise StoreError(f"another bot has held this session for {self._settings.wait:g} s")

    async def _first_query(self, sql: str, *values: Any) -> tuple["_Line", bool]:
        """Pick a connection. If the server dropped it while it was idle, try once on a new one."""
        index = random.randrange(len(self._lines))
        line = self._lines[index]
        if not line.broken:
            was_open = line.is_open
            try:
                return line, (await line.read(sql, *values))[0][0]
            except StoreError:
                if not was_open:
                    raise
        if self._lines[index].broken:
            self._lines[index] = _Line(self._settings)
        line = self._lines[index]
        return line, (await line.read(sql, *values))[0][0]


class _Line:
    """One connection. It never reconnects, since its users count on the locks that it holds."""

    def __init__(self, settings: PostgresSettings) -> None:
        self.broken: str | None = None
        self._settings = settings
        self._connection: psycopg.AsyncConnection[Any] | None = None
        self._turn = asyncio.Lock()

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    async def read(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        async with self._use() as connection:
            return await (await connection.execute(sql.replace("?", "%s"), values)).fetchall()

    async def write(self, *statements: Statement) -> int:
        # Statements sent in one pipeline take one round trip and form one transaction.
        async with self._use() as connection, connection.pipeline():
            for sql, values in statements:
                cursor = await connection.execute(sql.replace("?", "%s"), values)
        return cursor.rowcount

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    @asynccontextmanager
    async def _use(self) -> AsyncIterator[psycopg.AsyncConnection[Any]]:
        async with self._turn:
            if self.broken:
                raise StoreError(self.broken)
            try:
                async with asyncio.timeout(self._settings.query_timeout):
                    if self._connection is None:
                        url = self._settings.url
                        self._connection = await psycopg.AsyncConnection.connect(
                            url, autocommit=True
                        )
                        await self._connection.execute(_KEEPALIVES)
                    yield self._connection
            except (psycopg.Error, TimeoutError) as error:
                # Only the first line, since the rest can quote a row.
                cause = "PostgreSQL: " + (str(error) or "no answer in time").partition("\n")[0]
                if (
                    isinstance(error, TimeoutError)
                    or not self._connection
                    or self._connection.closed
                ):
                    self.broken = cause
                    await self.close()
                raise StoreError(cause) from None
