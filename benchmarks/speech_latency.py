"""Time from a final to its reply, alone and among partials, on the example bot.

    python benchmarks/speech_latency.py

The bot is `dialogue serve` in its own process, with its understander and SQLite store. Times are
taken at bare DEALER sockets on its ipc endpoint.
"""

import heapq
import multiprocessing
import random
import statistics
import tempfile
import time
from itertools import count, cycle, islice
from pathlib import Path

import msgpack
import zmq
from measure import DIALOGUE, started

from dialogue.bot import local_endpoint

CONFIG = Path(__file__).parents[1] / "examples/chat.toml"
# Each is answered by a flow's template.
SENTENCES = (
    "could you tell me what time it is",
    "今何時か教えてください",
    "what is the date today",
    "今日は何曜日ですか",
    "thank you very much for that",
    "あなたの名前は何ですか",
)
CLIENTS, PARTIALS_A_SECOND, PARTIALS_A_FINAL, SECONDS = 100, 10, 20, 30
ids = count()


def connect(endpoint: str) -> zmq.Socket:
    socket = zmq.Context.instance().socket(zmq.DEALER)
    socket.linger, socket.rcvtimeo = 0, 60_000
    socket.connect(endpoint)
    return socket


def send(socket: zmq.Socket, text: str, id: int, **fields: object) -> float:
    sent = time.perf_counter()
    socket.send(msgpack.packb({"type": "utterance", "text": text, "id": id, **fields}))
    return sent


def receive(socket: zmq.Socket) -> int:
    answer = msgpack.unpackb(socket.recv())
    assert answer.get("source") == "flows" and not answer["errors"], answer
    return answer["id"]


def one_client(
    endpoint: str, turns: int, *, ahead: bool = False, others: int = 0, pause: float = 0.01
) -> list[float]:
    times = []
    with connect(endpoint) as socket:
        for text in islice(cycle(SENTENCES), turns):
            id = next(ids)
            if ahead:
                send(socket, text, id, final=False)
            time.sleep(pause)
            alternatives = [{"text": text + "?" * (1 + index)} for index in range(others)]
            sent = send(socket, text, id, alternatives=alternatives)
            receive(socket)
            times.append(time.perf_counter() - sent)
    return times


def crowd(endpoint: str) -> list[float]:
    """Open loop. Every partial differs from the one before, so that each one asks for work."""
    draw, poller = random.Random(0), zmq.Poller()
    sockets = [connect(endpoint) for _ in range(CLIENTS)]
    for socket in sockets:
        poller.register(socket, zmq.POLLIN)
    start = time.perf_counter() + 0.5
    ticks = [
        (start + draw.random() / PARTIALS_A_SECOND, client, draw.randrange(PARTIALS_A_FINAL))
        for client in range(CLIENTS)
    ]
    heapq.heapify(ticks)
    turn_ids, waiting, times = [next(ids) for _ in sockets], {}, []
    while ticks or waiting:
        wait = max(0, ticks[0][0] - time.perf_counter()) if ticks else 1
        for socket, _ in poller.poll(1000 * wait + 0.999):
            id = receive(socket)
            times.append(time.perf_counter() - waiting.pop(id))
        while ticks and ticks[0][0] <= time.perf_counter():
            due, client, step = heapq.heappop(ticks)
            socket, id = sockets[client], turn_ids[client]
            text = SENTENCES[id % len(SENTENCES)]
            step = (step + 1) % PARTIALS_A_FINAL
            send(socket, text[: -1 - step % 8], id, final=False)
            if not step:
                waiting[id] = send(socket, text, id)
                turn_ids[client] = next(ids)
            if due < start + SECONDS:
                heapq.heappush(ticks, (due + 1 / PARTIALS_A_SECOND, client, step))
    for socket in sockets:
        socket.close()
    return times


def flood(endpoint: str) -> None:
    socket = connect(endpoint)
    for number in count():
        send(socket, f"set a timer for {number} minutes", 0, final=False)


def report(name: str, times: list[float]) -> None:
    cuts = statistics.quantiles([1000 * seconds for seconds in times], n=100)
    print(f"{name:<48}{len(times):>7}{cuts[49]:>9.2f}{cuts[98]:>9.2f}", flush=True)


def main(state: str) -> None:
    endpoint = local_endpoint(Path(state))
    flooder = multiprocessing.get_context("spawn").Process(
        target=flood, args=[endpoint], daemon=True
    )
    with started(DIALOGUE, "serve", CONFIG, "--state", state):
        one_client(endpoint, 100, pause=0)
        print(f"{'final to reply, ms':<48}{'finals':>7}{'median':>9}{'p99':>9}")
        report("one client, back to back", one_client(endpoint, 1000, pause=0))
        report("one client, no partial", one_client(endpoint, 1000))
        report("one client, same text as its last partial", one_client(endpoint, 1000, ahead=True))
        report("one client, 10-best list", one_client(endpoint, 300, others=9))
        report(f"{CLIENTS} clients, {PARTIALS_A_SECOND} partials a second each", crowd(endpoint))
        flooder.start()
        time.sleep(1)
        report("one client, while another floods partials", one_client(endpoint, 500))
        flooder.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
