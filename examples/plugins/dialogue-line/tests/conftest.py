import base64
import hmac
import itertools
import json
import queue
import socket
import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SECRET, TOKEN = "channel-secret", "access-token"


class ApiHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.take(self.path.removeprefix("/v2/bot/message/"), self.headers, body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Line(ThreadingHTTPServer):
    """A mock of LINE: it posts webhooks, and holds what the bot sends to the documented limits."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ApiHandler)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.webhook_port = free.getsockname()[1]
        self.delivered = queue.Queue()
        self.refused = threading.Event()
        self.outage = None
        """A status with which to refuse every request."""
        self.lost_answers = 0
        """How many requests to accept, and yet answer with 500."""
        self.tokens, self.retry_keys = set(), set()
        self._ids = itertools.count()

    def take(self, kind, headers, body):
        key = headers["X-Line-Retry-Key"]
        if self.outage or headers["Authorization"] != f"Bearer {TOKEN}":
            self.refused.set()
            return self.outage or 401
        if not 1 <= len(body["messages"]) <= 5 or not all(map(_is_valid, body["messages"])):
            return 400
        if kind == "reply":
            if key or body["replyToken"] not in self.tokens:
                return 400
            self.tokens.remove(body["replyToken"])
        elif key and key in self.retry_keys:
            return 409
        self.retry_keys.add(key)
        self.delivered.put((body.get("to", "reply"), body["messages"]))
        self.lost_answers -= 1
        return 500 if self.lost_answers >= 0 else 200

    def event(self, text=None, *, user="U1", group=None, **fields):
        id = f"event-{next(self._ids)}"
        self.tokens.add(id)
        source = {"type": "group", "groupId": group} if group else {"type": "user"}
        event = {"type": "message", "mode": "active", "webhookEventId": id, "replyToken": id}
        message = {"message": {"type": "text", "text": text}} if text else {}
        return event | {"source": source | {"userId": user}} | message | fields

    def post(self, *events, body=None, secret=SECRET):
        body = body or json.dumps({"destination": "Ubot", "events": events}).encode()
        signature = base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))
        with closing(HTTPConnection("127.0.0.1", self.webhook_port, timeout=20)) as connection:
            connection.request("POST", "/webhook", body, {"X-Line-Signature": signature})
            return connection.getresponse().status

    def next(self):
        """Where the next accepted request went ("reply", or a chat's id), and its messages."""
        return self.delivered.get(timeout=20)

    def next_text(self):
        to, messages = self.next()
        return to, "".join(message["text"] for message in messages)

    def say(self, text=None, **fields):
        assert self.post(self.event(text, **fields)) == 200
        return self.next_text()[1]


def _is_valid(message):
    actions = [item["action"] for item in message.get("quickReply", {}).get("items", [])]
    return (
        0 < len(message["text"].encode("utf-16-le")) <= 2 * 5000
        and len(actions) <= 13
        and all(
            len(each["label"]) <= 20 and max(map(len, each.values())) <= 300 for each in actions
        )
    )


@pytest.fixture
def line():
    with Line() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


PLUGIN = """
import asyncio
from dialogue import Event, Expectation, Option, Response, Timer, hook

released = asyncio.Event()

@hook
async def respond(turn):
    if turn.event:
        return None if turn.event.name == "sticker" else f"event {turn.event.name}"
    if turn.text == "count":
        count = turn.state.get("count", 0) + 1
        return Response(text=str(count), state={"count": count})
    if turn.text == "hold":
        await released.wait()
    if turn.text == "release":
        released.set()
    if turn.text == "long":
        return "🍵" * 15_000
    if turn.text == "remind":
        timer = Timer(name="tea", due=turn.now + 60, event=Event(name="tea"))
        return Response(text="ok", timers=[timer])
    if turn.text == "ask":
        options = [Option(title=f"{n} " + "長" * 30, payload=f"/pick{n}") for n in range(15)]
        return Response(text="Which?", expects=Expectation(type="choice", options=options))
    return f"You said {turn.text}"
"""


@pytest.fixture
def start(line, start_bot, monkeypatch):
    monkeypatch.setenv("LINE_CHANNEL_SECRET", SECRET)
    monkeypatch.setenv("LINE_CHANNEL_ACCESS_TOKEN", TOKEN)
    monkeypatch.setattr("dialogue_line.api.RETRY_PAUSES", (0.01, 0.01))
    monkeypatch.setattr("dialogue_line.timers.INTERVAL", 0.1)
    config = f"""
        languages = ["en"]
        [plugins.puppet]
        file = "puppet.py"
        [plugins.line]
        port = {line.webhook_port}
        api = "http://127.0.0.1:{line.server_port}"
    """
    return lambda: start_bot(config, files={"puppet.py": PLUGIN})


@pytest.fixture
def bot(start):
    return start()
