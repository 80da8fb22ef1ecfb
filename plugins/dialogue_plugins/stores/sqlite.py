"""Sessions in a SQLite file in the state folder."""

import asyncio
import fcntl
import os
import sqlite3
import time
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar
from weakref import WeakValueDictionary

from dialogue import Context, hook, in_thread
from dialogue.store import Store, StoreError
from dialogue_plugins.stores.sql import SqlStore, Statement

T = TypeVar("T")

LOCK_TIMEOUT = 2.0
SESSION_TIMEOUT = 120.0
FLUSH_INTERVAL = 1.0
_WRITER = 0
"""The byte of the lock file that a writer holds. Each session has one of the others."""


class SqlitePlugin:
    def __init__(self, context: Context) -> None:
        self._path = context.state / "sessions.db"

    @hook
    async def session_store(self) -> Store:
        return await SqlStore(Sqlite(self._path)).prepare()


class Sqlite:
    """Runs on the event loop, since a commit takes less time than a trip to a thread.

    `dialogue sessions` may have the file open too. A lock file keeps it from deleting a session in
    mid-turn, and from checkpointing beside a write, which can corrupt SQLite up to 3.51.2.
    """

    serial = "INTEGER PRIMARY KEY"

    def __init__(self, path: Path) -> None:
        self._path = path
        self._flushing: asyncio.Task[None] | None = None
        self._has_deleted = False
        self._held: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        try:
            if not path.exists():  # Closing a file drops the process's locks on it.
                path.touch(mode=0o600)  # The log and index files copy its mode.
            self._db = sqlite3.connect(path, timeout=LOCK_TIMEOUT, isolation_level=None)
            # A commit then survives a killed process, and a power cut can't damage the file.
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "PRAGMA checkpoint_fullfsync = ON; PRAGMA wal_autocheckpoint = 4000;"
                "PRAGMA secure_delete = ON; PRAGMA busy_timeout = 0;"
            )
            self._locks = os.open(path.with_suffix(".lock"), os.O_CREAT | os.O_RDWR, 0o600)
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"{path}: {error}") from None

    @asynccontextmanager
    async def connect(self, lock: str | None = None) -> AsyncIterator[Self]:
        if lock is None:
            yield self
            return
        byte = 1 + zlib.crc32(lock.encode())
        async with self._held.setdefault(lock, asyncio.Lock()):
            await self._patiently(lambda: self._lock(byte), SESSION_TIMEOUT)
            try:
                yield self
            finally:
                fcntl.lockf(self._locks, fcntl.LOCK_UN, 1, byte)

    async def read(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        return await self._patiently(lambda: self._db.execute(sql, values).fetchall())

    async def write(self, *statements: Statement) -> int:
        def transaction() -> int:
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                return sum([self._db.execute(*statement).rowcount for statement in statements])

        changed = await self._patiently(lambda: self._as_only_writer(transaction))
        self._has_deleted |= changed > 0 and statements[-1][0].startswith("DELETE")
        if not self._flushing:
            self._flushing = asyncio.create_task(self._flush_soon())
        return changed

    async def close(self) -> None:
        if self._flushing:
            self._flushing.cancel()
            await in_thread(self._flush)
        try:
            await self._erase_deleted()
        finally:
            self._db.close()
            os.close(self._locks)

    async def _flush_soon(self) -> None:
        """Commits don't wait for the disk, so this bounds what a power cut can take."""
        await asyncio.sleep(FLUSH_INTERVAL)
        with suppress(StoreError):  # It is tried again after the next write.
            await self._erase_deleted(timeout=0)
        self._flushing = None
        await in_thread(self._flush)

    def _flush(self) -> None:
        # Not by a checkpoint, which another program's reading can hold back.
        with suppress(OSError), Path(f"{self._path}-wal").open("rb") as log:
            if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # macOS
                fcntl.fcntl(log, full_sync)
            else:
                os.fsync(log)

    async def _erase_deleted(self, timeout: float = LOCK_TIMEOUT) -> None:
        """Deleted text stays in the write-ahead log until that is emptied."""

        def truncate() -> None:
            if self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise BlockingIOError(
                    "another program is reading it, so deleted text is still in its log"
                )

        if self._has_deleted:
            await self._patiently(lambda: self._as_only_writer(truncate), timeout)
            self._has_deleted = False

    def _lock(self, byte: int) -> None:
        try:
            fcntl.lockf(self._locks, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
        except (BlockingIOError, PermissionError):
            raise BlockingIOError("it is locked by another program") from None

    def _as_only_writer(self, work: Callable[[], T]) -> T:
        self._lock(_WRITER)
        try:
            return work()
        finally:
            fcntl.lockf(self._locks, fcntl.LOCK_UN, 1, _WRITER)

    async def _patiently(self, work: Callable[[], T], timeout: float = LOCK_TIMEOUT) -> T:
        """Wait out another program's lock without blocking the loop."""
        deadline = time.monotonic() + timeout
        while True:
            try:
                return work()
            except (sqlite3.Error, OSError) as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                busy = code == sqlite3.SQLITE_BUSY or isinstance(error, BlockingIOError)
                if not busy or time.monotonic() >= deadline:
                    raise StoreError(f"{self._path.name}: {error}") from None
            await asyncio.sleep(0.005)
