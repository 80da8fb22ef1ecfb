"""Starting a server and timing it from outside, with one client for every server."""

import asyncio
import itertools
import json
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack
import zmq

from dialogue.wire.socket import CallbackSocket

DIALOGUE = str(Path(sys.executable).with_name("dialogue"))

Say = Callable[[str, str], Awaitable[Any]]
"""Takes a session and a text, and returns the answer."""
Connect = Callable[[], Awaitable[Say]]

_conversations = itertools.count()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def over_rest(port: int, path: str = "/webhooks/rest/webhook", field: str = "message") -> Connect:
    """A keep-alive connection, lighter than a library's so as to leave the cores to the server."""

    async def connect() -> Say:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)

        async def say(session: str, text: str) -> Any:
            body = json.dumps({"sender": session, field: text}).encode()
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
            writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(headers.partition(b"content-length:")[2].split()[0])
            answer = json.loads(await reader.readexactly(length))
            if b" 200 " not in headers[:15] or not answer:
                raise ConnectionError(f"no reply to {text!r}: {answer}")
            return answer

        return say

    return connect


def over_zeromq(endpoint: str) -> Connect:
    async def connect() -> Say:
        dealer = zmq.Context.instance().socket(zmq.DEALER)
        dealer.linger = 0
        dealer.reconnect_ivl = 5
        dealer.connect(endpoint)
        answers = asyncio.Queue[bytes]()
        channel = CallbackSocket(dealer, lambda frames, _: answers.put_nowait(frames[-1]))

        async def say(session: str, text: str) -> Any:
            channel.send([msgpack.packb({"type": "utterance", "session": session, "text": text})])
            answer = msgpack.unpackb(await answers.get())
            if answer["type"] != "reply" or answer["errors"]:
                raise ConnectionError(f"no reply to {text!r}: {answer}")
            return answer

        return say

    return connect


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    started: float

    async def first_reply(self, connect: Connect, text: str) -> float:
        """Seconds from starting the program until it answers."""
        while self.process.poll() is None:
            try:
                await (await connect())("first", text)
                return time.perf_counter() - self.started
            except (OSError, asyncio.IncompleteReadError):
                await asyncio.sleep(0.005)
        raise SystemExit(f"{self.process.args!r} exited")

    def memory(self) -> float:
        """Resident MiB, with its child processes'."""
        table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
        rows = [[int(number) for number in line.split()] for line in table.splitlines()]
        return sum(row[2] for row in rows if self.process.pid in row[:2]) / 1024


@contextmanager
def started(*command: str | Path, **options: Any) -> Iterator[Server]:
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet, **options) as process:
        try:
            yield Server(process, began)
        finally:
            process.terminate()


async def converse(say: Say, texts: Sequence[str], seconds: float) -> list[tuple[float, Any]]:
    """Hold the conversation again and again as new users, and give each turn's ms and answer."""
    turns = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        session = f"user{next(_conversations)}"
        for text in texts:
            began = time.perf_counter()
            answer = await say(session, text)
            turns.append(((time.perf_counter() - began) * 1000, answer))
    return turns


async def latency(connect: Connect, texts: Sequence[str], seconds: float) -> float:
    """The median turn of one sender, in ms, after a warm-up."""
    say = await connect()
    await converse(say, texts, seconds / 5)
    return statistics.median(ms for ms, _ in await converse(say, texts, seconds))


async def throughput(connect: Connect, texts: Sequence[str], seconds: float) -> float:
    """Turns a second from 32 senders that each wait for their answer."""
    senders = [await connect() for _ in range(32)]
    began = time.perf_counter()
    turns = await asyncio.gather(*(converse(say, texts, seconds) for say in senders))
    return sum(map(len, turns)) / (time.perf_counter() - began)


def timed(*command: str | Path, **options: Any) -> float:
    """Seconds that a command takes. It must succeed."""
    began = time.perf_counter()
    result = subprocess.run(command, capture_output=True, **options)
    if result.returncode:
        raise SystemExit(f"{command} failed:\n{(result.stdout + result.stderr).decode()}")
    return time.perf_counter() - began
