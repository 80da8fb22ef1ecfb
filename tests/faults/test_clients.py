import asyncio
import multiprocessing
import random
import statistics
import time

import msgpack
import pytest
import zmq

from dialogue.client import AsyncClient
from tests.bots import Served, Wire, eventually


def misbehave(endpoint, kind, started, stop):
    """Sends as fast as the bot takes it, each turn in a new session unless `kind` says not."""
    with Wire(endpoint, rcvhwm=10 if kind == "never reads" else 1000) as wire:
        for number in range(2_000_000):
            if stop.is_set():
                return
            if wire.socket.poll(100, zmq.POLLOUT):
                session = "one" if kind == "floods a session" else f"s{number}"
                wire.send("flood", session=session)
            while kind != "never reads" and wire.socket.poll(0):
                wire.socket.recv()
            if number == 1500:
                started.set()


@pytest.mark.parametrize("kind", ["never reads", "floods a session", "floods many sessions"])
def test_others_are_answered_in_order_beside_a_misbehaving_client(write_config, long, kind):
    """The times are printed for the docs, and not checked."""
    turns = 3000 if long else 50
    processes = multiprocessing.get_context("spawn")
    started, stop = processes.Event(), processes.Event()

    def p99(session):
        times = []
        for count in range(1, turns + 1):
            start = time.perf_counter()
            assert wire.ask("count", session=session)["text"] == str(count)
            times.append(time.perf_counter() - start)
        return statistics.quantiles(times, n=100)[-1] * 1000

    with Served(write_config()) as served, Wire(served.endpoint) as wire:
        quiet = p99("before")
        other = processes.Process(target=misbehave, args=(served.endpoint, kind, started, stop))
        other.start()
        try:
            eventually(started.is_set)
            busy = p99("during")
        finally:
            stop.set()
            other.join()
        print(
            f"{kind}: p99 {quiet:.2f} ms alone, {busy:.2f} ms beside it; {served.memory():.0f} MiB"
        )


def malformed(chance):
    values = [None, -1, 1.5, True, b"x", [], [[]], {"a": {}}, "\x00", "x" * 3000]
    good = {"type": "utterance", "text": "count", "id": "x", "metadata": {"a": [1]}}
    match chance.randrange(5):
        case 0:
            return b"\xc1" + chance.randbytes(chance.randrange(200))
        case 1:
            return msgpack.packb(good)[: chance.randrange(len(msgpack.packb(good)))]
        case 2:
            return msgpack.packb(good | {"type": chance.choice(values)})
        case 3:
            key = chance.choice(["text", "session", "lang", "alternatives"])
            return msgpack.packb(good | {key: chance.choice([1.5, True, b"x", [[]], "x" * 3000])})
        case _:
            return chance.choice([b"\x91", b"\x81\xa1a", b"\xdc\x0f\xff"]) * chance.randrange(
                1, 3000
            )


def test_malformed_messages_each_get_an_error_and_memory_stays_flat(write_config, long):
    chance, memory = random.Random(1), []
    with Served(write_config()) as served, Wire(served.endpoint) as wire:
        for _ in range(200 if long else 6):
            for _ in range(500):
                wire.socket.send(malformed(chance))
            assert {wire.receive()["type"] for _ in range(500)} == {"error"}
            memory.append(served.memory())
        assert wire.ask("count")["text"] == "1"
    print(f"{len(memory) * 500} messages: {memory[1]:.1f} MiB at first, {memory[-1]:.1f} at last")
    assert memory[-1] - memory[1] < 15


async def test_many_sessions_lose_nothing_and_memory_stays_flat(write_config, long):
    sessions, seconds = (10_000, 600) if long else (300, 0)
    memory = []

    async def visit(client, numbers):
        for number in numbers:
            assert (await client.say("count", session=f"s{number}")).text == str(len(memory) + 1)

    with Served(write_config()) as served:
        clients = [AsyncClient(served.endpoint) for _ in range(32)]
        end = time.monotonic() + seconds
        while len(memory) < 3 or time.monotonic() < end:
            await asyncio.gather(*(visit(c, range(n, sessions, 32)) for n, c in enumerate(clients)))
            memory.append(served.memory())
        for client in clients:
            client.close()
    print(f"{len(memory) * sessions} turns: {memory[0]:.1f} MiB at first, {memory[-1]:.1f} at last")
    assert memory[-1] - memory[0] < 10
