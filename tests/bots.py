"""A scriptable plugin, and ways to reach a bot that the typed client doesn't offer."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import msgpack
import zmq

PUPPET = Path(__file__).with_name("puppet.py")
PATIENCE = 60


def puppet_config(plugin="", top="", where="inline", tables=""):
    return f"""
languages = ["ja", "en"]
{top}
[plugins.japanese]
[plugins.english]
[plugins.puppet]
file = "{PUPPET}"
where = "{where}"
{plugin}
{tables}
"""


def eventually(condition):
    """Poll for something that another process does without telling us."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return bool(state) and not state.startswith(b"Z")


class Wire:
    """A bare ZeroMQ socket."""

    def __init__(self, endpoint, kind=zmq.DEALER, **options):
        self.socket = zmq.Context.instance().socket(kind)
        self.socket.linger = 0
        self.socket.rcvtimeo = PATIENCE * 1000
        for name, value in options.items():
            setattr(self.socket, name, value)
        self.socket.connect(endpoint)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, text=None, **fields):
        message = {"type": "utterance", "text": text} if text is not None else {}
        self.socket.send(msgpack.packb(message | fields))

    def receive(self):
        return msgpack.unpackb(self.socket.recv())

    def ask(self, text=None, **fields):
        self.send(text, **fields)
        return self.receive()


def dialogue(*arguments, **options):
    command = [sys.executable, "-m", "dialogue", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=300, **options)


class Served:
    """`dialogue serve` in a process of its own, ready once this returns."""

    def __init__(self, config, *arguments, **options):
        self.log = Path(config).with_name(f"{os.urandom(4).hex()}.log")
        command = [sys.executable, "-m", "dialogue", "serve", config, *map(str, arguments)]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log, **options)
        self.endpoint = self.wait_for_log("ready")["endpoint"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def wait_for_log(self, event):
        def find():
            alive = self.process.poll() is None
            for line in self.log.read_text().split("\n")[:-1]:
                if line.startswith("{") and json.loads(line)["event"].startswith(event):
                    return json.loads(line)
            assert alive, self.log.read_text()

        return eventually(find)

    def memory(self):
        """Resident MiB."""
        output = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])
        return int(output) / 1024


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def remote_host(bot, name):
    """`dialogue host` for one of a running bot's remote plugins."""
    config = bot.bot.config
    arguments = ["host", config.path, name, "--connect", config.plugin_bind]
    with subprocess.Popen([sys.executable, "-m", "dialogue", *arguments]) as process:
        try:
            eventually(lambda: bot.bot.status().hosts[name])
            yield process
        finally:
            process.kill()
