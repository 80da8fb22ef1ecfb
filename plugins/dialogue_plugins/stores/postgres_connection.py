"""One connection to PostgreSQL, with a deadline on every query."""

import asyncio
import functools
import os
import re
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import psycopg

from dialogue.store import StoreError
from dialogue_plugins.stores.sql import Statement

# Without these, the server keeps the locks of a bot whose machine vanished for two hours.
_KEEPALIVES = (
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3"
)
_ESCAPE = "\x1e"
"""Stands before the code of a character that the database's encoding lacks. No value holds it."""


class PostgresConnection:
    """It never reconnects, since its users count on the locks that it holds."""

    def __init__(self, url: str, timeout: float, table_prefix: str) -> None:
        self.broken: str | None = None
        self.timed_out = False
        self._url = url
        self._timeout = timeout
        self._tables = f"dialogue_{table_prefix}"
        self._connection: psycopg.AsyncConnection[Any] | None = None
        self._encoding = "utf-8"
        self._turn = asyncio.Lock()

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    async def read(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        async with self._use() as connection:
            rows = await (await connection.execute(*self._adapted(sql, values))).fetchall()
        return rows if self._encoding == "utf-8" else [tuple(map(_unescaped, r)) for r in rows]

    async def write(self, *statements: Statement) -> int:
        # Statements sent in one pipeline take one round trip and form one transaction.
        async with self._use() as connection, connection.pipeline():
            cursors = [await connection.execute(*self._adapted(*one)) for one in statements]
        return sum(cursor.rowcount for cursor in cursors)

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    def _adapted(self, sql: str, values: Sequence[Any]) -> tuple[str, Sequence[Any]]:
        if self._encoding != "utf-8":
            escape = functools.partial(_escaped, self._encoding)
            values = ["".join(map(escape, v)) if isinstance(v, str) else v for v in values]
        return sql.replace("?", "%s").replace("dialogue_", self._tables), values

    @asynccontextmanager
    async def _use(self) -> AsyncIterator[psycopg.AsyncConnection[Any]]:
        async with self._turn:
            if self.broken:
                raise StoreError(self.broken)
            alarm = asyncio.get_running_loop().call_later(self._timeout, self._cut)
            try:
                yield self._connection or await self._connect()
            except (psycopg.Error, TimeoutError) as error:
                self.timed_out |= isinstance(error, TimeoutError)
                # Only the first line, since the rest can quote a row.
                cause = "no answer in time" if self.timed_out else str(error).partition("\n")[0]
                if self.timed_out or not self._connection or self._connection.closed:
                    self.broken = f"PostgreSQL: {cause}"
                    await self.close()
                raise StoreError(f"PostgreSQL: {cause}") from None
            finally:
                alarm.cancel()

    async def _connect(self) -> psycopg.AsyncConnection[Any]:
        async with asyncio.timeout(self._timeout):
            connection = await psycopg.AsyncConnection.connect(self._url, autocommit=True)
        self._connection = connection
        # SQL_ASCII stores any bytes, but psycopg would then give them back undecoded.
        stored_as = connection.info.parameter_status("server_encoding") or "UTF8"
        encoding = "UTF8" if stored_as == "SQL_ASCII" else stored_as
        await connection.execute(f"{_KEEPALIVES}; SET client_encoding = '{encoding}'")
        self._encoding = connection.info.encoding
        return connection

    def _cut(self) -> None:
        """Cancelling the query would instead wait on the same frozen link to say so."""
        self.timed_out = True
        if self._connection and not self._connection.closed:
            descriptor = os.dup(self._connection.fileno())
            with suppress(OSError), socket.socket(fileno=descriptor) as link:
                link.shutdown(socket.SHUT_RDWR)


@functools.lru_cache(maxsize=8192)
def _escaped(encoding: str, character: str) -> str:
    survives = character.encode(encoding, "ignore").decode(encoding, "ignore") == character
    return character if survives else f"{_ESCAPE}{ord(character):06x}"


def _unescaped(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return re.sub(_ESCAPE + "(.{6})", lambda code: chr(int(code[1], 16)), value)
