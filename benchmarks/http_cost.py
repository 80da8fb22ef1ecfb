"""What HTTP, and hosting a hook in a process, add to a turn.

python benchmarks/http_cost.py

Every way in talks to the same one-hook bot, in alternating rounds, through a bare client.
"""

import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgpack
import zmq
from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from dialogue.bot import local_endpoint

ROUNDS, TURNS = 10, 300
PLUGIN = "from dialogue import hook\n@hook\nasync def respond(turn):\n    return turn.text\n"
UTTERANCE = {"type": "utterance", "session": "s", "text": "hello"}


@contextmanager
def bot(where: str) -> Iterator[tuple[int, str, int]]:
    """A running bot's process id, endpoint and HTTP port."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "echo.py").write_text(PLUGIN)
        config = f'languages = ["en"]\n[plugins.echo]\nfile = "echo.py"\nwhere = "{where}"\n'
        Path(folder, "bot.toml").write_text(config)
        command = [sys.executable, "-m", "dialogue", "serve", "bot.toml", "--state", "."]
        with subprocess.Popen(
            [*command, "--http", "127.0.0.1:0"], cwd=folder, stderr=subprocess.PIPE, text=True
        ) as process:
            port = re.search(r"127\.0\.0\.1:(\d+)", process.stderr.readline())[1]
            try:
                yield process.pid, local_endpoint(Path(folder)), int(port)
            finally:
                process.terminate()


def over_zeromq(endpoint: str) -> Callable[[], None]:
    dealer = zmq.Context.instance().socket(zmq.DEALER)
    dealer.connect(endpoint)

    def turn() -> None:
        dealer.send(msgpack.packb(UTTERANCE))
        assert b"hello" in dealer.recv()

    return turn


def over_rest(port: int) -> Callable[[], None]:
    connection = socket.create_connection(("127.0.0.1", port))
    body = json.dumps({"sender": "s", "message": "hello"})
    head = f"POST /webhooks/rest/webhook HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"

    def turn() -> None:
        connection.sendall(f"{head}\r\n\r\n{body}".encode())
        while not (received := connection.recv(65536)).endswith(b"]"):
            assert b"200 OK" in received

    return turn


def over_websocket(port: int) -> Callable[[], None]:
    connection = socket.create_connection(("127.0.0.1", port))
    protocol = ClientProtocol(parse_uri("ws://localhost/ws"))
    protocol.send_request(protocol.connect())

    def exchange() -> None:
        connection.sendall(b"".join(protocol.data_to_send()))
        while not protocol.events_received():
            protocol.receive_data(connection.recv(65536))

    def turn() -> None:
        protocol.send_text(json.dumps(UTTERANCE).encode())
        exchange()

    exchange()
    return turn


def cpu_seconds(pid: int) -> float:
    """Of the process and its children, with all their threads. Linux only."""
    threads = list(Path(f"/proc/{pid}/task").iterdir())
    children = [child for each in threads for child in (each / "children").read_text().split()]
    own = sum(int((each / "schedstat").read_text().split()[0]) for each in threads) / 1e9
    return own + sum(cpu_seconds(int(child)) for child in children)


def main() -> None:
    with ExitStack() as stack:
        pid, endpoint, port = stack.enter_context(bot("inline"))
        other_pid, other_endpoint, _ = stack.enter_context(bot("process"))
        ways = {
            "ZeroMQ": (pid, over_zeromq(endpoint)),
            "REST": (pid, over_rest(port)),
            "WebSocket": (pid, over_websocket(port)),
            "ZeroMQ, hook in a process": (other_pid, over_zeromq(other_endpoint)),
        }
        walls: dict[str, list[float]] = {name: [] for name in ways}
        cpus = dict.fromkeys(ways, 0.0)
        for _ in range(ROUNDS):
            for name, (owner, turn) in ways.items():
                cpus[name] -= cpu_seconds(owner)
                for _ in range(TURNS):
                    started = time.perf_counter()
                    turn()
                    walls[name].append(time.perf_counter() - started)
                cpus[name] += cpu_seconds(owner)
    print(f"{'ms a turn':28}{'median':>8}{'CPU':>8}")
    for name in ways:
        median, cpu = statistics.median(walls[name]), cpus[name] / (ROUNDS * TURNS)
        print(f"{name:28}{median * 1000:8.2f}{cpu * 1000:8.2f}")


if __name__ == "__main__":
    main()
