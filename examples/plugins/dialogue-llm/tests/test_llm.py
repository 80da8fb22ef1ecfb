import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dialogue import UserError
from dialogue.client import BotError


class ChatHandler(BaseHTTPRequestHandler):
    """A chat server whose behaviour is the user's last message."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        order = body["messages"][-1]["content"]
        if order == "refuse":
            return self.send_error(429)
        if order == "never answer":
            return self.wait_for_hang_up()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b": still here\n\n")
        self.send({"choices": [{"delta": {"role": "assistant", "content": None}}]})
        if order.startswith("think"):
            self.send({"choices": [{"delta": {"reasoning_content": "Hmm."}}]})
            for piece in ("\n<th", "ink>A secret", " plan</thi", "nk>", "\n\n"):
                self.send({"choices": [{"delta": {"content": piece}}]})
            if order == "think too long":
                return self.send({"choices": [{"delta": {}, "finish_reason": "length"}]})
        self.send({"choices": [{"delta": {"content": "こん"}}]})
        if order == "stall":
            self.wait_for_hang_up()
        elif order == "ramble":
            with suppress(ConnectionError):
                while not self.server.hung_up.wait(0.01):
                    self.send({"choices": [{"delta": {"content": "."}}]})
        elif order == "fail":
            self.send({"error": {"message": "out of memory"}})
        elif order != "vanish":
            self.send({"choices": [{"delta": {"content": "にちは"}}]})
            self.send({"choices": [], "usage": {}})
            self.wfile.write(b"data: [DONE]\n\n")

    def send(self, chunk):
        self.wfile.write(f"data: {json.dumps(chunk, ensure_ascii=False)}\r\n\r\n".encode())

    def wait_for_hang_up(self):
        with suppress(ConnectionError):
            self.rfile.read(1)
        self.server.hung_up.set()


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatHandler) as server:
        server.requests, server.hung_up = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def start(server, start_plugin):
    url = f"http://127.0.0.1:{server.server_port}/v1"
    return lambda **table: start_plugin("llm", url=url, model="tiny", system="Be brief.", **table)


def test_the_reply_streams(start, server, monkeypatch):
    monkeypatch.setenv("CHAT_KEY", "secret")
    bot = start(key_variable="CHAT_KEY", options={"temperature": 0})
    assert [answer.text for answer in bot.client.stream("hi")] == ["こん", "にちは", "こんにちは"]
    [(path, authorization, body)] = server.requests
    assert (path, authorization) == ("/v1/chat/completions", "Bearer secret")
    assert (body["model"], body["stream"], body["temperature"]) == ("tiny", True, 0)


def test_a_models_reasoning_is_not_said(start):
    answers = start().client.stream("think first")
    assert [answer.text for answer in answers] == ["こん", "にちは", "こんにちは"]


@pytest.mark.parametrize("where", ["inline", "process"])
def test_barge_in_hangs_up_and_history_keeps_what_was_said(start, server, where):
    bot = start(where=where, patience=60, timeout=60)
    answers = bot.client.stream("stall")
    assert next(answers).text == "こん"
    assert bot.say("hi", interrupt=True).text == "こんにちは"
    with pytest.raises(BotError, match="cancelled"):
        next(answers)
    assert server.hung_up.wait(20)
    messages = server.requests[-1][2]["messages"]
    assert [message["content"] for message in messages] == ["Be brief.", "stall", "こん", "hi"]


@pytest.mark.parametrize(
    ("order", "table", "source", "error"),
    [
        ("think too long", {}, "fallback", "OnlyReasoned"),
        ("refuse", {}, "fallback", "ChatServerError"),
        ("never answer", {"patience": 1}, "fallback", "TimeoutError"),
        ("stall", {"patience": 1}, "llm", "TimeoutError"),
        ("ramble", {"longest": 1}, "llm", "TimeoutError"),
        ("fail", {}, "llm", "ChatServerError"),
        ("vanish", {}, "llm", "ChatServerError"),
    ],
)
def test_a_failure_is_named_and_keeps_what_was_streamed(start, order, table, source, error):
    bot = start(**table)
    reply = bot.say(order)
    assert reply.source == source
    assert f"llm: respond raised {error}" in reply.errors[0]
    assert reply.text.startswith("こん") == (source == "llm")
    assert bot.say("hi").text == "こんにちは"


def test_events_are_not_sent_to_the_server(start, server):
    assert start().event("arrived").source == "fallback"
    assert server.requests == []


def test_a_missing_key_stops_the_start(start, monkeypatch):
    monkeypatch.delenv("CHAT_KEY", raising=False)
    with pytest.raises(UserError, match="CHAT_KEY"):
        start(key_variable="CHAT_KEY")
