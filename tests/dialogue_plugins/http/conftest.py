import http.client
import json
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from websockets.sync.client import connect

from dialogue.runtime.threads import wait_for
from dialogue_plugins.http.server import serve_http
from dialogue_plugins.http.settings import TOKEN_VARIABLE, HttpSettings, parse_address
from tests.proxy import Proxy

TOKEN = "a-secret-for-the-tests"
WEBHOOK = "/webhooks/rest/webhook"
CONFIG = f"""
languages = ["en", "ja"]
[plugins.english]
[plugins.puppet]
file = {json.dumps(str(Path(__file__).with_name("plugin.py")))}
"""


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: Any


class Socket:
    def __init__(self, connection):
        self.connection = connection

    def send(self, type="utterance", **fields):
        self.connection.send(json.dumps({"type": type, **fields}))

    def receive(self):
        return json.loads(self.connection.recv(timeout=20))

    def ask(self, type="utterance", **fields):
        self.send(type, **fields)
        return self.receive()


class Web:
    """A real bot behind a real HTTP server on loopback."""

    def __init__(self, running, stack):
        self.running = running
        self.puppet = next(
            p for p in reversed(running.bot.plugins.inline_plugins) if p.name != "http"
        ).instance
        self._stack = stack
        self._serving = None
        self.listen("127.0.0.1:0")
        stack.callback(self.stop)

    def listen(self, address):
        bot = self.running.bot
        settings = HttpSettings.model_validate(bot.config.plugins["http"].model_extra)
        serving = serve_http(bot, parse_address(address), settings)
        self.url = wait_for(serving.__aenter__())
        self.address = self.url.removeprefix("http://")
        self._serving = serving

    def stop(self):
        if serving := self._serving:
            self._serving = None
            wait_for(serving.__aexit__(None, None, None))

    def proxy(self):
        host, port = self.address.split(":")
        return self._stack.enter_context(Proxy((host, int(port))))

    def request(self, path, body=None, method=None, **headers):
        with closing(http.client.HTTPConnection(self.address, timeout=20)) as connection:
            connection.request(
                method or ("GET" if body is None else "POST"),
                path,
                json.dumps(body) if isinstance(body, dict) else body,
                {name.replace("_", "-"): value for name, value in headers.items()},
            )
            response = connection.getresponse()
            text = response.read().decode()
        is_json = response.headers["content-type"] == "application/json"
        return Answer(response.status, response.headers, json.loads(text) if is_json else text)

    def say(self, message, **fields):
        answer = self.request(WEBHOOK, {"message": message, **fields})
        assert answer.status == 200, answer.body
        return answer.body[0]["text"]

    def socket(self, query="", *, path="ws", address=None, **options):
        connection = connect(f"ws://{address or self.address}/{path}{query}", proxy=None, **options)
        return Socket(self._stack.enter_context(connection))


@pytest.fixture
def start_web(start_bot, monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    with ExitStack() as stack:
        yield lambda table="": Web(start_bot(f"{CONFIG}[http]\n{table}"), stack)


@pytest.fixture
def web(start_web):
    return start_web()
