"""The session store's SQL, which SQLite and PostgreSQL share."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Protocol

from pydantic import ValidationError
from pydantic_core import to_json

from dialogue.store import Session, StoreError, TurnRecord

FORMAT_VERSION = 2
_PAGE = 1000

Statement = tuple[str, Sequence[Any]]


class Connection(Protocol):
    async def read(self, sql: str, *values: Any) -> list[tuple[Any, ...]]: ...

    async def write(self, *statements: Statement) -> int:
        """Run the statements as one transaction, and return how many rows they changed."""


class Database(Protocol):
    serial: str
    """The column type of a primary key that counts up."""

    def connect(self, lock: str | None = None) -> AbstractAsyncContextManager[Connection]:
        """While it is open, no other bot can connect with the same `lock`."""

    async def close(self) -> None: ...


_TABLES = """
CREATE TABLE IF NOT EXISTS dialogue_owner (mark TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS dialogue_sessions (
    key TEXT PRIMARY KEY,
    data TEXT NOT NULL,
    updated DOUBLE PRECISION NOT NULL,
    due DOUBLE PRECISION,
    mail DOUBLE PRECISION
);
CREATE INDEX IF NOT EXISTS dialogue_due ON dialogue_sessions (due) WHERE due IS NOT NULL;
CREATE INDEX IF NOT EXISTS dialogue_mail ON dialogue_sessions (mail) WHERE mail IS NOT NULL;
CREATE TABLE IF NOT EXISTS dialogue_turns (
    number {serial},
    session TEXT NOT NULL,
    id TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    request TEXT NOT NULL,
    answer TEXT,
    delivered INTEGER,
    UNIQUE (session, id)
)
"""
_SAVE_SESSION = """
INSERT INTO dialogue_sessions VALUES (?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE
SET data = excluded.data, updated = excluded.updated, due = excluded.due, mail = excluded.mail
"""
_SAVE_TURN = """
INSERT INTO dialogue_turns (session, id, at, request, answer) VALUES (?, ?, ?, ?, ?)
ON CONFLICT (session, id) DO UPDATE SET answer = excluded.answer
"""
# A session whose first turn was cut off by a crash has only that turn, but must be deletable.
_SESSIONS = """
SELECT key, updated, (SELECT count(answer) FROM dialogue_turns WHERE session = key)
FROM dialogue_sessions
UNION ALL
SELECT session, max(at), 0 FROM dialogue_turns
WHERE answer IS NULL AND NOT EXISTS (SELECT 1 FROM dialogue_sessions WHERE key = session)
GROUP BY session
ORDER BY 2 DESC
"""
_TURN = "id, at, request, answer, delivered"
_FIND_TURN = f"SELECT {_TURN} FROM dialogue_turns WHERE session = ? AND id = ?"


class SqlStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def prepare(self, marks: Sequence[str] = ()) -> "SqlStore":
        """Make or migrate the tables. With `marks`, refuse those of a bot that had none of them."""
        try:
            async with self._database.connect("\nschema") as db:
                await db.write(("CREATE TABLE IF NOT EXISTS dialogue_format (version INTEGER)", ()))
                [(version,)] = await db.read("SELECT max(version) FROM dialogue_format")
                if (version or 0) > FORMAT_VERSION:
                    raise StoreError(
                        f"it has format version {version}, newer than this program's "
                        f"{FORMAT_VERSION}. Upgrade dialogue."
                    )
                # Version 1 lacks only `dialogue_owner`, and fields of a session that have defaults.
                if version != FORMAT_VERSION:
                    tables = _TABLES.format(serial=self._database.serial).split(";")
                    await db.write(
                        *((sql, ()) for sql in (*tables, "DELETE FROM dialogue_format")),
                        ("INSERT INTO dialogue_format VALUES (?)", (FORMAT_VERSION,)),
                    )
                if marks:
                    await _claim(db, marks)
        except BaseException:
            await self.close()
            raise
        return self

    @asynccontextmanager
    async def hold(self, key: str) -> AsyncIterator["_HeldSession"]:
        async with self._database.connect(key) as db:
            yield _HeldSession(db, key)

    async def due(self, now: float) -> list[str]:
        sql = "SELECT key FROM dialogue_sessions WHERE due <= ? ORDER BY due LIMIT ?"
        return [key for (key,) in await self._read(sql, now, _PAGE)]

    async def undelivered(self, since: float) -> list[str]:
        sql = "SELECT key FROM dialogue_sessions WHERE mail >= ?"
        return [key for (key,) in await self._read(sql, since)]

    async def sessions(self) -> list[tuple[str, float, int]]:
        return await self._read(_SESSIONS)

    async def turns(self, key: str) -> AsyncIterator[TurnRecord]:
        for record in (await self.turns_of([key]))[key]:
            yield record

    async def turns_of(self, keys: Sequence[str]) -> dict[str, list[TurnRecord]]:
        """The finished turns of several sessions, in one query."""
        sql = (
            f"SELECT session, {_TURN} FROM dialogue_turns "
            f"WHERE session IN ({', '.join('?' * len(keys))}) AND answer IS NOT NULL"
        )
        found: dict[str, list[TurnRecord]] = {key: [] for key in keys}
        for key, *row in await self._read(f"{sql} ORDER BY number", *keys):
            found[key].append(_record(*row))
        return found

    async def delete(self, key: str) -> bool:
        async with self._database.connect(key) as db:
            deleted = await db.write(
                ("DELETE FROM dialogue_turns WHERE session = ?", (key,)),
                ("DELETE FROM dialogue_sessions WHERE key = ?", (key,)),
            )
        return deleted > 0

    async def expire(self, before: float) -> None:
        # In pages, so that turns go on in between. Numbers follow time, so the old come first.
        turns = """DELETE FROM dialogue_turns WHERE at < ? AND number IN
            (SELECT number FROM dialogue_turns ORDER BY number LIMIT ?)"""
        sessions = """DELETE FROM dialogue_sessions WHERE updated < ? AND key IN
            (SELECT key FROM dialogue_sessions WHERE updated < ? AND due IS NULL LIMIT ?)"""
        for statement in ((turns, (before, _PAGE)), (sessions, (before, before, _PAGE))):
            deleted = 1
            while deleted:
                async with self._database.connect() as db:
                    deleted = await db.write(statement)
                await asyncio.sleep(0)

    async def close(self) -> None:
        await self._database.close()

    async def _read(self, sql: str, *values: Any) -> list[Any]:
        async with self._database.connect() as db:
            return await db.read(sql, *values)


class _HeldSession:
    def __init__(self, db: Connection, key: str) -> None:
        self._db = db
        self._key = key

    async def load(self) -> Session:
        rows = await self._db.read("SELECT data FROM dialogue_sessions WHERE key = ?", self._key)
        try:
            return Session.model_validate_json(rows[0][0]) if rows else Session()
        except ValidationError:
            # It is kept for whoever can mend it, but mustn't wake the bot five times a second.
            sql = "UPDATE dialogue_sessions SET due = NULL, mail = NULL WHERE key = ?"
            await self._db.write((sql, (self._key,)))
            raise StoreError("this session's stored data is damaged. A reset clears it.") from None

    async def find(self, id: str) -> TurnRecord | None:
        rows = await self._db.read(_FIND_TURN, self._key, id)
        return _record(*rows[0]) if rows else None

    async def begin(self, turn: TurnRecord) -> None:
        await self._db.write(self._save(turn))

    async def commit(self, session: Session, now: float, turn: TurnRecord | None = None) -> None:
        due = min((timer.due for timer in session.timers), default=None)
        row = self._key, session.model_dump_json(), now, due, now if session.outbox else None
        await self._db.write((_SAVE_SESSION, row), *([self._save(turn)] if turn else []))

    async def mark_delivered(self, id: str, length: int) -> None:
        sql = "UPDATE dialogue_turns SET delivered = ? WHERE session = ? AND id = ?"
        await self._db.write((sql, (length, self._key, id)))

    def _save(self, turn: TurnRecord) -> Statement:
        # The request is JSON too, since PostgreSQL's text can't hold a NUL.
        answer = None if turn.answer is None else to_json(turn.answer).decode()
        return _SAVE_TURN, (self._key, turn.id, turn.at, to_json(turn.request).decode(), answer)


async def _claim(db: Connection, marks: Sequence[str]) -> None:
    known = {mark for (mark,) in await db.read("SELECT mark FROM dialogue_owner")}
    if known and known.isdisjoint(marks):
        raise StoreError(
            "this database holds the sessions of a bot with another config. To share it, give this "
            'bot a `name` under [plugins.postgres]. If it is the same bot, set name = "default".'
        )
    sql = "INSERT INTO dialogue_owner VALUES (?) ON CONFLICT DO NOTHING"
    await db.write(*((sql, (mark,)) for mark in marks))


def _record(id: str, at: float, request: str, answer: str | None, sent: int | None) -> TurnRecord:
    return TurnRecord(id, at, json.loads(request), json.loads(answer or "null"), sent)
