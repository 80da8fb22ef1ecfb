"""Sessions in a SQLite file in the state folder."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, closing, nullcontext, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from dialogue import Context, hook, in_thread
from dialogue.store import Store, StoreError
from dialogue_plugins.stores.sql import SqlStore, Statement

T = TypeVar("T")

LOCK_TIMEOUT = 2.0
FLUSH_INTERVAL = 1.0


class SqlitePlugin:
    def __init__(self, context: Context) -> None:
        self._path = context.state / "sessions.db"

    @hook
    async def session_store(self) -> Store:
        return await SqlStore(Sqlite(self._path)).prepare()


class Sqlite:
    """Runs on the event loop, since a commit takes less time than a trip to a thread."""

    serial = "INTEGER PRIMARY KEY"

    def __init__(self, path: Path) -> None:
        self._path = path
        self._flushing: asyncio.Task[None] | None = None
        try:
            path.touch(mode=0o600)  # The log and index files copy its mode.
            self._db = sqlite3.connect(path, timeout=LOCK_TIMEOUT, isolation_level=None)
            # A commit then survives a killed process, and a power cut can't damage the file.
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "PRAGMA secure_delete = ON; PRAGMA busy_timeout = 0;"
                "PRAGMA wal_autocheckpoint = 8000;"  # Rarely, since this one stalls the loop.
            )
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"{path}: {error}") from None

    def connect(self, lock: str | None = None) -> AbstractAsyncContextManager[Self]:
        return nullcontext(self)  # One bot has the state folder, and it queues a session's turns.

    async def read(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        return await self._patiently(lambda: self._db.execute(sql, values).fetchall())

    async def write(self, *statements: Statement) -> int:
        def transaction() -> int:
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                return [self._db.execute(*statement).rowcount for statement in statements][-1]

        changed = await self._patiently(transaction)
        if not self._flushing:
            self._flushing = asyncio.create_task(self._flush_soon())
        return changed

    async def close(self) -> None:
        if self._flushing:
            self._flushing.cancel()
        self._db.close()

    async def _flush_soon(self) -> None:
        """Commits don't wait for the disk, so this bounds what a power cut can take."""

        def checkpoint() -> None:
            with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as other:
                other.execute("PRAGMA wal_checkpoint(PASSIVE)")

        uri = self._path.absolute().as_uri() + "?mode=rw"
        await asyncio.sleep(FLUSH_INTERVAL)
        self._flushing = None
        await in_thread(checkpoint)

    async def _patiently(self, work: Callable[[], T]) -> T:
        """Wait out another program's lock without blocking the loop."""
        deadline = time.monotonic() + LOCK_TIMEOUT
        while True:
            try:
                return work()
            except sqlite3.Error as error:
                busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() > deadline:
                    raise StoreError(f"{self._path.name}: {error}") from None
            await asyncio.sleep(0.01)
