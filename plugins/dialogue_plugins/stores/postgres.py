"""Sessions in PostgreSQL, which several bots can share."""

import asyncio
import hashlib
import itertools
import os
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from pydantic import Field

from dialogue import Context, Settings, hook, require_extra
from dialogue.config import Config
from dialogue.store import Store, StoreError
from dialogue_plugins.stores.sql import SqlStore

require_extra("postgres", "psycopg")

from dialogue_plugins.stores.postgres_connection import PostgresConnection  # noqa: E402


class PostgresSettings(Settings):
    url: str = ""
    """A libpq connection string. What it leaves out comes from PGHOST, PGPASSWORD and the like."""
    name: str | None = Field(default=None, pattern=r"^[a-z][a-z0-9_]{0,29}$")
    """Gives the bot tables of its own, in a database that other bots use."""
    connections: int = Field(default=4, gt=0)
    """Connections that this bot's sessions share."""
    wait: float = Field(default=60, gt=0)
    """Seconds that a turn waits for its session while another bot has it."""
    query_timeout: float = Field(default=5, gt=0)
    """Seconds after which the database counts as unreachable."""


class PostgresPlugin:
    Settings = PostgresSettings

    def __init__(self, settings: PostgresSettings, context: Context) -> None:
        self._settings = settings
        self._config = context.config

    @hook
    async def session_store(self) -> Store:
        marks = [] if self._settings.name else _marks(self._config)
        return await SqlStore(Postgres(self._settings)).prepare(marks)


def _marks(config: Config) -> list[str]:
    """A bot that is edited keeps its path, and one that is copied or moved keeps its contents."""
    contents = hashlib.sha256(config.model_dump_json(include={"languages"}).encode())
    for path in [config.path, *sorted(config.files())]:
        with suppress(OSError), path.open("rb") as file:
            contents.update(hashlib.file_digest(file, "sha256").digest())
    return [contents.hexdigest(), hashlib.sha256(os.path.normpath(bytes(config.path))).hexdigest()]


class Postgres:
    """A session is held by an advisory lock on the connection that also writes it.

    So a bot that loses the lock, by dying or being cut off, has lost the means to write as well.
    Turns share connections, so a slow turn keeps no other waiting.
    """

    serial = "BIGSERIAL PRIMARY KEY"

    def __init__(self, settings: PostgresSettings) -> None:
        self._settings = settings
        self._prefix = "" if settings.name in (None, "default") else f"{settings.name}_"
        self._connections = [self._new_connection() for _ in range(settings.connections)]
        self._held: set[int] = set()

    @asynccontextmanager
    async def connect(self, lock: str | None = None) -> AsyncIterator[PostgresConnection]:
        if lock is None:
            yield (await self._first_query("SELECT true"))[0]
            return
        digest = hashlib.sha256(f"{self._prefix}\n{lock}".encode()).digest()
        number = int.from_bytes(digest[:8], signed=True)
        connection = await self._lock(number)
        try:
            yield connection
        finally:
            self._held.remove(number)
            with suppress(StoreError):  # A connection that has failed holds no locks.
                await connection.read("SELECT pg_advisory_unlock(?)", number)

    async def close(self) -> None:
        for connection in self._connections:
            await connection.close()

    def _new_connection(self) -> PostgresConnection:
        return PostgresConnection(self._settings.url, self._settings.query_timeout, self._prefix)

    async def _lock(self, number: int) -> PostgresConnection:
        deadline = time.monotonic() + self._settings.wait
        for attempt in itertools.count(1):
            # A connection may take a lock that it holds, so this bot's own holders are noted.
            if number not in self._held:
                self._held.add(number)
                locked = False
                try:
                    connection, locked = await self._first_query(
                        "SELECT pg_try_advisory_lock(?)", number
                    )
                finally:
                    if not locked:
                        self._held.remove(number)
                if locked:
                    return connection
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(random.uniform(0, min(0.002 * attempt, 0.05)))
        raise StoreError(f"another bot has held this session for {self._settings.wait:g} s")

    async def _first_query(self, sql: str, *values: Any) -> tuple[PostgresConnection, bool]:
        """Pick a connection. If the server dropped it while it was idle, try once on a new one."""
        index = random.randrange(len(self._connections))
        connection = self._connections[index]
        if not connection.broken:
            was_open = connection.is_open
            try:
                return connection, (await connection.read(sql, *values))[0][0]
            except StoreError:
                if not was_open or connection.timed_out:
                    raise
        if self._connections[index].broken:
            self._connections[index] = self._new_connection()
        connection = self._connections[index]
        return connection, (await connection.read(sql, *values))[0][0]
