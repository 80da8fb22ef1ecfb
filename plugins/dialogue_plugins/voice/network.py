"""Addresses of speech servers, and listening for protocols that have no key."""

import asyncio
import ipaddress
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from typing import NamedTuple, Self

import structlog

from dialogue import UserError
from dialogue.bot import is_loopback
from dialogue_plugins.voice.settings import Peers

log = structlog.get_logger()

_MOST_CONNECTIONS = 200

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str, setting: str = "--server") -> Self:
        match = re.fullmatch(r"(?:tcp://)?\[?([\w.:-]+)\]?:([0-9]{1,5})", str(text))
        if not match or int(match[2]) > 65535:
            raise UserError(f"{setting} {text} is not HOST:PORT, such as 127.0.0.1:10300.")
        return cls(match[1], int(match[2]))

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    async def connect(self) -> Streams:
        try:
            return await asyncio.wait_for(asyncio.open_connection(self.host, self.port), 10)
        except UnicodeError:
            raise UserError(f"{self} doesn't name a host.") from None


@asynccontextmanager
async def listening(
    what: str, address: str, allow: Peers, serve: Callable[..., Awaitable[None]]
) -> AsyncIterator[None]:
    """Call `serve(reader, writer)` for each connection from this machine or an allowed one."""
    host, port = Address.parse(address, what)
    if not is_loopback(host) and not allow:
        raise UserError(
            f"Others could reach {what} at {address}, and its protocol has no key. "
            'Name the machines that may connect, as `allow = ["192.168.1.20"]`.'
        )
    tasks: set[asyncio.Task[None]] = set()

    async def run(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            try:
                await serve(reader, writer)
            except ValueError as error:
                log.warning("connection dropped", listener=what, cause=str(error))

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = ipaddress.ip_address(writer.get_extra_info("peername", ["0.0.0.0"])[0])
        if not peer.is_loopback and not any(peer in network for network in allow):
            cause = f"{peer} is not in `allow`"
        elif len(tasks) >= _MOST_CONNECTIONS:
            cause = f"{_MOST_CONNECTIONS} connections are open"
        else:
            tasks.add(task := asyncio.create_task(run(reader, writer)))
            return task.add_done_callback(tasks.remove)
        log.warning("connection refused", listener=what, cause=cause)
        writer.close()

    try:
        server = await asyncio.start_server(accept, host, port)
    except (OSError, UnicodeError) as error:
        raise UserError(f"Can't listen for {what} on {address}: {error}") from None
    log.info("listening", listener=what, address=address)
    try:
        yield
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
