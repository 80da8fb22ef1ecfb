"""A plugin's side of the plugin socket, the same inline, in a process and on another machine."""

import asyncio
import inspect
import traceback
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, suppress
from typing import Any

import msgpack
import zmq

from dialogue.api.values import Response
from dialogue.errors import UserError, describe
from dialogue.hosting.loader import Plugin
from dialogue.hosting.protocol import HOST_VERSION, validator
from dialogue.wire.codec import pack
from dialogue.wire.socket import CallbackSocket


class Host:
    def __init__(self, plugin: Plugin, socket: zmq.Socket[bytes], ticket: str = "") -> None:
        self._plugin = plugin
        self._ticket = ticket
        self._running: dict[int, asyncio.Task[None]] = {}
        self._starting: asyncio.Task[Any] | None = None
        self._channel = CallbackSocket(socket, self._receive)

    def hello(self) -> None:
        found = self._plugin.hooks
        respond = found["respond"].function if "respond" in found else None
        about = {
            "name": self._plugin.name,
            "ticket": self._ticket,
            "version": HOST_VERSION,
            "hooks": {name: [*h.argnames, *h.kwargnames] for name, h in found.items()},
            "streams": inspect.isgeneratorfunction(respond) or inspect.isasyncgenfunction(respond),
        }
        self._send("hello", about)

    def close(self) -> None:
        for task in self._running.values():
            task.cancel()
        self._channel.close()
        self._plugin.workers.close()

    def _send(self, *message: Any) -> None:
        with suppress(ConnectionError):
            self._channel.send([pack(message)])

    def _receive(self, frames: list[bytes], _key: str) -> None:
        match msgpack.unpackb(frames[-1]):
            case ["call", call, hook, arguments]:
                self._running[call] = asyncio.create_task(self._answer(call, hook, arguments))
            case ["stop", call] if call in self._running:
                self._running.pop(call).cancel()

    async def _answer(self, call: int, hook: str, given: dict[str, Any]) -> None:
        try:
            arguments = {k: validator(hook, k)(v) for k, v in given.items()}
            if hook == "start":
                # A remote host is started again each time that it reconnects.
                self._starting = self._starting or asyncio.create_task(self._start(arguments))
                result = await asyncio.shield(self._starting)
            else:
                result = await self._plugin.call(hook, **arguments)
            if hook == "respond" and isinstance(result, Iterator | AsyncIterator):
                result = await self._stream(call, result)
            try:
                self._send("result", call, result)
            except (TypeError, ValueError, OverflowError) as error:
                self._send("raised", call, "returned something that isn't JSON", repr(error))
        except BaseException as error:  # Even a plugin's sys.exit() costs only its turn.
            if call not in self._running:
                return
            if hook == "start" and isinstance(error, UserError):
                self._send("refused", call, str(error))
            else:
                detail = traceback.format_exc().encode(errors="backslashreplace").decode()
                self._send("raised", call, f"raised {describe(error)}", detail)
        finally:
            self._running.pop(call, None)

    async def _start(self, arguments: dict[str, Any]) -> Any:
        try:
            return await self._plugin.call("start", **arguments)
        except SystemExit as error:  # It would otherwise stop the loop on leaving this task.
            raise RuntimeError(repr(error)) from error

    async def _stream(self, call: int, pieces: Iterator[Any] | AsyncIterator[Any]) -> Any:
        """Send each piece as it comes. The result holds whatever else the reply has."""
        last = None
        source: Any = pieces if isinstance(pieces, AsyncIterator) else self._in_threads(pieces)
        async with aclosing(source):
            async for piece in source:
                if isinstance(piece, Response):
                    last, piece = piece.model_copy(update={"text": ""}), piece.text
                if not isinstance(piece, str):
                    raise TypeError(f"respond yielded {type(piece).__name__}, not str or Response")
                if piece:
                    self._send("delta", call, piece)
                await asyncio.sleep(0)  # A generator that never waits must still be stoppable.
        return last

    async def _in_threads(self, pieces: Iterator[Any]) -> AsyncIterator[Any]:
        end = object()
        while (piece := await self._plugin.workers.run(next, pieces, end)) is not end:
            yield piece
