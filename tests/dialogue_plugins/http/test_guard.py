import socket

import pytest
from websockets.exceptions import InvalidStatus

from tests.dialogue_plugins.http.conftest import TOKEN, WEBHOOK

HI = {"message": "hi"}


def test_only_loopback_host_headers_are_taken(web):
    for host in ("localhost", "LOCALHOST:80", "127.0.0.1:5005", "[::1]:5005"):
        assert web.request(WEBHOOK, HI, host=host).status == 200
    for host in ("other.example", "localhost.other.example", "192.0.2.1", "[", ""):
        assert web.request(WEBHOOK, HI, host=host).status == 403
        assert web.request("/", host=host).status == 403


def test_on_every_interface_an_address_is_a_host_but_a_strange_name_is_not(start_web):
    web = start_web(f'token = "{TOKEN}"')
    web.stop()
    web.listen("0.0.0.0:0")
    web.address = web.address.replace("0.0.0.0", "127.0.0.1")
    hosts = ("192.0.2.1:5005", "other.example")
    assert [web.request(f"{WEBHOOK}?token={TOKEN}", HI, host=h).status for h in hosts] == [200, 403]


def test_pages_of_other_sites_are_refused(web):
    for origin in ("https://other.example", "http://127.0.0.1:1", "null"):
        assert web.request(WEBHOOK, HI, origin=origin).status == 403
        with pytest.raises(InvalidStatus, match="403"):
            web.socket(origin=origin)
    assert web.puppet.turns == 0
    assert web.socket(origin=web.url).ask(text="hi")["type"] == "reply"


def test_a_listed_origin_may_call_from_a_browser(start_web):
    web = start_web(f'origins = ["https://Shop.example:443/"]\ntoken = "{TOKEN}"')
    origin = "https://shop.example"
    preflight = web.request(
        WEBHOOK,
        method="OPTIONS",
        origin=origin,
        access_control_request_method="POST",
        access_control_request_headers="authorization, content-type",
    )
    answer = web.request(WEBHOOK, HI, origin=origin, authorization=f"Bearer {TOKEN}")
    for each in (preflight, answer):
        assert (each.status, each.headers["access-control-allow-origin"]) == (200, origin)
    assert web.request(f"{WEBHOOK}?token={TOKEN}", HI, origin="https://other.example").status == 403


def test_a_token_guards_all_but_the_page_and_the_probes(start_web):
    web = start_web(f'token = "{TOKEN}"')
    for path, body in ((WEBHOOK, HI), ("/metrics", None), ("/webhooks/rest/", None)):
        assert web.request(path, body).status == 401
        assert web.request(path, body, authorization="Bearer é").status == 401
        assert web.request(path, body, authorization=f"bearer {TOKEN}").status == 200
        assert web.request(f"{path}?token={TOKEN}", body).status == 200
    assert web.request("/model/parse", {"text": "hi"}).status == 401
    with pytest.raises(InvalidStatus, match="401"):
        web.socket("?token=wrong")
    assert web.socket(f"?token={TOKEN}").ask(text="hi")["type"] == "reply"
    assert [web.request(path).status for path in ("/", "/health", "/ready")] == [200] * 3
    assert TOKEN not in web.request("/").body


def test_behind_a_proxy_each_address_has_its_own_rate(start_web):
    web = start_web(f'hosts = ["bot.example"]\ntoken = "{TOKEN}"\n[limits]\nrate = 2')

    def get(address):
        path = f"/webhooks/rest/?token={TOKEN}"
        return web.request(path, host="bot.example", x_forwarded_for=address)

    refused = next(answer for _ in range(50) if (answer := get("192.0.2.1")).status != 200)
    assert (refused.status, refused.headers["retry-after"]) == (429, "1")
    assert get("192.0.2.2").status == 200


def test_the_rate_counts_websocket_messages(start_web):
    websocket = start_web("rate = 3").socket()
    answers = [websocket.ask(text="hi", id=n, session="s") for n in range(20)]
    number, refused = next((n, a) for n, a in enumerate(answers) if a["type"] == "error")
    assert (refused["code"], refused["id"], refused["session"]) == ("rate_limited", number, "s")


def test_loopback_has_no_rate_by_default(start_web):
    web = start_web("[limits]\nrate = 1")
    assert {web.request(WEBHOOK, HI).status for _ in range(20)} == {200}


def _status_after(web, sent):
    host, port = web.address.split(":")
    with socket.create_connection((host, int(port)), timeout=20) as connection:
        connection.sendall(sent)
        return int(connection.recv(100).split()[1])


def test_endless_headers_are_refused(web):
    assert _status_after(web, b"GET / HTTP/1.1\r\nX: " + b"x" * 66_000) == 431


def test_a_request_that_never_ends_is_refused(web, monkeypatch):
    monkeypatch.setattr("dialogue_plugins.http.connections.REQUEST_TIMEOUT", 0.05)
    head = f"POST {WEBHOOK} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n".encode()
    for sent in (b"", head[:20], head + b"{"):
        assert _status_after(web, sent) == 408


def test_connections_are_limited(start_web):
    web = start_web("connections = 2")
    sockets = [web.socket(), web.socket()]
    assert _status_after(web, b"") == 503
    assert sockets[0].ask(text="hi")["type"] == "reply"
