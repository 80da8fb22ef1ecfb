from contextlib import suppress
from socket import SO_RCVBUF, SOL_SOCKET, create_connection

import pytest
from websockets.client import ClientProtocol
from websockets.exceptions import ConnectionClosed
from websockets.frames import Opcode
from websockets.uri import parse_uri

from dialogue_plugins.http.websocket import MOST_SUBSCRIPTIONS


def test_wire_messages_cross_as_json(web):
    socket = web.socket()
    socket.send(text="5", final=False, id=1, session="s")
    reply = socket.ask(text="5分", id=1, session="s")
    assert (reply["type"], reply["session"], reply["id"]) == ("reply", "s", 1)
    assert reply["understanding"]["slots"][0]["value"] == 300
    assert socket.ask("event", name="arrived")["text"] == "event arrived"
    assert socket.ask("reset")["type"] == "ack"


def test_without_a_name_the_session_is_the_connection(web):
    first, second = web.socket(), web.socket()
    assert [s.ask(text="count")["text"] for s in (first, first, second)] == ["1", "2", "1"]


def test_a_named_session_is_shared_with_rest_but_not_zeromq(web):
    web.running.say("count")
    assert web.say("count", sender="test") == "1"
    assert web.socket().ask(text="count", session="test")["text"] == "2"
    assert web.running.state("test") == {"count": 1}


def test_a_streamed_reply_can_be_interrupted(web):
    socket = web.socket()
    assert socket.ask(text="hold", stream=True)["text"] == "held "
    assert socket.ask(text="stop", interrupt=True)["code"] == "cancelled"
    assert socket.receive()["text"] == "You said stop"


def test_a_timer_that_fires_while_away_comes_with_the_next_subscription(web):
    socket = web.socket()
    socket.ask("subscribe", session="s")
    socket.ask(text="remind", session="s")
    web.running.advance(60)
    assert socket.receive()["text"] == "event tea"

    socket.ask(text="remind", session="s")
    socket.connection.close()
    web.say("a turn, by the end of which the bot has seen the socket close")
    web.running.advance(60)
    socket = web.socket()
    socket.ask("subscribe", session="s")
    assert socket.receive()["text"] == "event tea"


@pytest.mark.parametrize("confirm", [False, True])
def test_a_timer_outlives_a_link_that_died_silently(web, confirm):
    proxy = web.proxy()
    socket = web.socket(address=f"127.0.0.1:{proxy.port}", close_timeout=0)
    socket.ask("subscribe", session="s", confirm=confirm)
    socket.ask(text="remind", session="s")
    proxy.frozen.set()
    web.running.advance(60)
    web.running.advance(60)
    socket = web.socket()
    socket.ask("subscribe", session="s")
    assert socket.receive()["text"] == "event tea"


@pytest.mark.parametrize(
    ("confirm", "says_received", "comes_again"),
    [(False, False, False), (True, False, True), (True, True, False)],
)
def test_a_timer_is_kept_until_it_is_known_to_have_arrived(
    web, confirm, says_received, comes_again
):
    socket = web.socket()
    socket.ask("subscribe", session="s", confirm=confirm)
    socket.ask(text="remind", session="s")
    web.running.advance(60)
    push = socket.receive()
    if says_received:
        socket.send("received", session="s", id=push["id"])
    for _ in range(2):  # The first may overtake the pong.
        socket.ask(text="hi", session="s")
    socket.connection.close()

    socket = web.socket()
    socket.ask("subscribe", session="s")
    assert socket.ask(text="hi", session="s")["text"] == (
        "event tea" if comes_again else "You said hi"
    )


def test_a_ping_gets_a_pong_and_runs_no_turn(web):
    assert web.socket().ask("ping") == {"type": "pong"}
    assert web.puppet.turns == 0


def test_a_web_client_cannot_watch(web):
    socket = web.socket()
    assert socket.ask("subscribe", watch=True)["code"] == "refused"
    web.running.say("private")
    assert socket.ask(text="hi")["text"] == "You said hi"


def test_subscriptions_are_limited(web):
    socket = web.socket()
    answers = [socket.ask("subscribe", session=str(n)) for n in range(MOST_SUBSCRIPTIONS + 1)]
    assert [answer["type"] for answer in answers[-2:]] == ["ack", "error"]


def test_each_bad_message_gets_an_error_and_the_socket_stays_open(web):
    socket = web.socket()
    for frame in ("", "{", "[]", b"\xff", '{"type": "nonsense"}', '{"session": 5}'):
        socket.connection.send(frame)
        assert socket.receive()["code"] == "bad_message"
    error = socket.ask(text="a" * 1001, session="s", id="i")
    assert (error["code"], error["session"], error["id"]) == ("too_large", "s", "i")
    socket.send(text="a partial gets no answer", final=False, session=5)
    assert socket.ask(text="hi")["type"] == "reply"


def test_a_message_over_the_limit_closes_the_socket(start_web):
    socket = start_web("body = 1024").socket()
    with pytest.raises(ConnectionClosed, match="1009"):
        socket.ask(text="a" * 2000)


def test_a_client_that_never_reads_is_dropped(web, monkeypatch):
    monkeypatch.setattr("dialogue_plugins.http.websocket.MOST_UNREAD", 10)
    socket = web.socket(max_queue=1, close_timeout=0)
    socket.connection.socket.setsockopt(SOL_SOCKET, SO_RCVBUF, 4096)
    for _ in range(1000):  # 57 MB of replies, far more than the system buffers.
        with suppress(ConnectionClosed):
            for _ in range(3):
                socket.send(text="long", id="same")
        if "dialogue_websockets 0" in web.request("/metrics").body:
            break
    else:
        pytest.fail("The socket was kept.")
    assert web.say("hi") == "You said hi"


def test_a_pong_that_arrives_a_byte_at_a_time_confirms_the_timer(web):
    host, port = web.address.split(":")
    client = ClientProtocol(parse_uri(f"ws://{web.address}/ws"))
    with create_connection((host, int(port)), timeout=20) as link:

        def exchange():
            link.sendall(b"".join(client.data_to_send()))
            while not (events := client.events_received()):
                client.receive_data(link.recv(65536))
            return events

        client.send_request(client.connect())
        exchange()
        client.send_text(b'{"type": "subscribe", "session": "s"}')
        exchange()
        web.say("remind", sender="s")
        web.running.advance(60)
        while exchange()[-1].opcode != Opcode.PING:
            pass
        for byte in b"".join(client.data_to_send()):
            link.sendall(bytes([byte]))
            web.say("a turn, by the end of which that byte has been read", sender="s")

    socket = web.socket()
    socket.ask("subscribe", session="s")
    assert socket.ask(text="hi", session="s")["text"] == "You said hi"
