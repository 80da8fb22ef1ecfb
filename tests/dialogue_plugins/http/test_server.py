import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from socket import SO_RCVBUF, SOL_SOCKET

import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from dialogue import UserError
from dialogue.bot import SHUTDOWN_TIMEOUT
from dialogue.runtime.threads import wait_for
from dialogue_plugins.http.settings import TOKEN_VARIABLE
from tests.dialogue_plugins.http.conftest import CONFIG, TOKEN, WEBHOOK, Socket


def test_a_busy_address_is_named(web):
    with pytest.raises(UserError, match=f"{web.address}: Address already in use"):
        web.listen(web.address)


def test_beyond_loopback_it_refuses_to_start_without_a_token(web, start_web):
    with pytest.raises(UserError, match="needs a token"):
        web.listen("0.0.0.0:0")
    web.running.stop()
    with pytest.raises(UserError, match=r"bot\.example, so it needs a token"):
        start_web('hosts = ["bot.example"]')


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('tokn = "x"', "http.tokn: unknown key .did you mean `token`"),
        ('address = "localhost"', "http.address: localhost is not HOST:PORT"),
        ('address = "127.0.0.1:70000"', "HOST:PORT"),
        ('address = "http://127.0.0.1:5005"', "HOST:PORT"),
        ('address = "::1:5005"', "HOST:PORT"),
        ('embed = "https://a.example; script-src *"', "http.embed.0: must be like https://"),
        ('token = "short"', "http.token: must be at least 16"),
        ('origins = ["shop.example"]', "http.origins.0: must be like https://"),
        ('hosts = ["https://bot.example"]', "http.hosts.0: must be a name"),
    ],
)
def test_a_mistake_in_the_table_names_its_key(start_web, table, message):
    with pytest.raises(UserError, match=message):
        start_web(table)


def test_the_token_may_come_from_the_environment(start_web, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    web = start_web()
    assert [web.request(f"/metrics?token={t}").status for t in ("", TOKEN)] == [401, 200]


def test_stopping_lets_running_turns_finish_and_refuses_new_ones(web):
    websocket = web.socket()
    with ThreadPoolExecutor(2) as pool:
        request = pool.submit(web.say, "hold")
        wait_for(web.puppet.holding.wait())
        assert websocket.ask(text="hold", stream=True)["type"] == "delta"
        stopping = pool.submit(web.stop)
        while web.request("/ready").status == 200:
            pass
        assert web.request(WEBHOOK, {"message": "hi"}).status == 503
        web.running.say("release")
        assert request.result() == "held released"
        stopping.result()
    assert [websocket.receive()["text"] for _ in range(2)] == ["released", "held released"]
    with pytest.raises(ConnectionClosed, match="1012"):
        websocket.receive()


def test_a_websocket_that_does_not_read_does_not_hold_up_stopping(web):
    websocket = web.socket(max_queue=1, close_timeout=0)
    websocket.connection.socket.setsockopt(SOL_SOCKET, SO_RCVBUF, 4096)
    for _ in range(20):  # 11 MB of replies, more than the system buffers.
        for _ in range(30):
            websocket.send(text="long", id="same", session="s")
        web.say("count", sender="s")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(web.stop).result(timeout=SHUTDOWN_TIMEOUT / 2)


def test_a_bot_that_lacks_a_plugins_host_is_healthy_but_not_ready(web, tmp_path):
    assert web.request("/ready", host="any.example").status == 200
    remote = f'plugin_bind = "ipc://{tmp_path}/p"\n{CONFIG}[plugins.far]\nwhere = "remote"'
    (tmp_path / "bot.toml").write_text(remote)
    web.running.reload()
    assert [web.request(path).status for path in ("/health", "/ready")] == [200, 503]


def test_metrics_count_every_client_by_stage_and_plugin(web):
    web.say("a private remark", sender="someone")
    web.running.say("hi")
    web.say("fail")
    web.request(WEBHOOK, {"message": ""})
    web.request("/a-private-path")
    text = web.request("/metrics").body
    values = {
        (sample.name.removeprefix("dialogue_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        ("replies_total", "puppet"): 2,
        ("replies_total", "fallback"): 1,
        ("errors_total", "empty"): 1,
        ("http_refusals_total", "404"): 1,
        ("plugin_failures_total", "puppet"): 1,
        ("plugin_hosts", "puppet"): 1,
        ("stage_seconds_count", "puppet", "respond"): 3,
        ("stage_seconds_count", "", "store"): 3,
        ("ready",): 1,
    }
    assert {key: values.get(key) for key in expected} == expected
    assert "private" not in text and "someone" not in text


@pytest.mark.parametrize(
    ("command", "table"), [("serve", "[http]\naddress = 0"), ("run --http 127.0.0.1:0", "")]
)
def test_the_command_shows_its_url_and_stops_on_sigterm(command, table, tmp_path, monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)
    (tmp_path / "bot.toml").write_text(CONFIG + table)
    arguments = [sys.executable, "-m", "dialogue", *command.split(), "bot.toml"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(arguments, cwd=tmp_path, text=True, **pipes) as process:
        try:
            address = re.search(r"http://([\d.:]+)", process.stderr.readline())[1]
            with connect(f"ws://{address}/ws", proxy=None) as connection:
                assert Socket(connection).ask(text="hi")["text"] == "You said hi"
                process.send_signal(signal.SIGTERM)
                assert process.wait(20) == 0
        finally:
            process.kill()
        assert {json.loads(line)["level"] for line in process.stderr} <= {"info"}
