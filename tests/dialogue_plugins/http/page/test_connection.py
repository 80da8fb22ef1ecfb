"""How the page reaches the bot: through outages, with a token, behind TLS and from another site."""

import asyncio
import sqlite3
import ssl
import subprocess
import threading
from contextlib import closing, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from dialogue.runtime.threads import wait_for
from tests.dialogue_plugins.http.conftest import TOKEN
from tests.dialogue_plugins.http.page.conftest import online, say

pytestmark = pytest.mark.external


def test_turns_wait_while_the_server_is_down_and_then_go_in_order(web, visit):
    page = online(visit(web.url))
    web.stop()
    for text in ("count", "hi", "count"):
        say(page, text)
    expect(page.locator(".waiting")).to_have_text(["Waiting to send"] * 3)
    web.listen(web.address)
    expect(page.locator(".bot")).to_have_text(["1", "You said hi", "2"])
    expect(page.locator(".waiting")).to_have_count(0)


def test_a_turn_waits_while_the_store_is_locked(web, visit):
    page = online(visit(web.url))
    with closing(sqlite3.connect(web.running.bot.state / "sessions.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        say(page, "count")
        expect(page.locator(".waiting")).to_have_text("Waiting to send")
    expect(page.locator(".bot")).to_have_text("1")


def test_a_link_that_dies_silently_is_noticed_and_loses_no_timer(web, visit):
    proxy = web.proxy()
    page = online(visit(f"http://127.0.0.1:{proxy.port}"))
    say(page, "remind")
    expect(page.locator(".bot")).to_have_text("ok")
    proxy.frozen.set()
    web.running.advance(60)
    expect(page.locator("#status")).to_have_text("Connecting…")
    proxy.frozen.clear()
    expect(page.locator(".bot")).to_have_text(["ok", "event tea"], timeout=60_000)
    page.reload()
    say(online(page), "hi")
    expect(page.locator(".bot")).to_have_text(["ok", "event tea", "You said hi"])


def test_a_reload_keeps_the_chat_and_the_draft_but_a_new_tab_has_its_own(web, visit):
    page = online(visit(web.url))
    say(page, "count")
    expect(page.locator(".bot")).to_have_text("1")
    page.fill("#text", "count")
    with page.expect_popup() as opened:
        page.evaluate("window.open(location.href)")
    expect(online(opened.value).locator("#text")).to_have_value("")
    say(opened.value, "count")
    expect(opened.value.locator(".bot")).to_have_text("1")
    page.reload()
    online(page).press("#text", "Enter")
    expect(page.locator(".bot")).to_have_text(["1", "2"])


def test_a_wrong_token_is_refused_and_the_right_one_lets_in(start_web, visit):
    page = visit(start_web(f'token = "{TOKEN}"').url)
    expect(page.locator("#status")).to_have_text("Token needed")
    expect(page.locator("#note")).to_be_empty()
    page.fill("#token", "まちがい")
    page.press("#token", "Enter")
    expect(page.locator("#note")).to_contain_text("refused")
    page.fill("#token", TOKEN)
    page.press("#token", "Enter")
    expect(online(page).locator("#note")).to_be_empty()


@pytest.mark.parametrize("write", [str, quote])
def test_a_token_link_works_in_an_open_tab(start_web, visit, write):
    token = "100%-secret-%41-<&+>"
    web = start_web(f'token = "{token}"')
    page = visit(web.url)
    expect(page.locator("#status")).to_have_text("Token needed")
    page.goto(f"{web.url}/#token={write(token)}")
    assert "token" not in online(page).url
    page.reload()
    online(page)


@pytest.fixture
def tls_proxy(tmp_path):
    """Gives the port of a proxy that takes TLS off, for a server on loopback."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bot.test -keyout"
    subprocess.run([*command.split(), key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    servers = []

    async def pass_on(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    def start(address):
        async def join(near_reader, near_writer):
            far_reader, far_writer = await asyncio.open_connection(*address.split(":"))
            await asyncio.gather(pass_on(near_reader, far_writer), pass_on(far_reader, near_writer))

        servers.append(wait_for(asyncio.start_server(join, "127.0.0.1", 0, ssl=context)))
        return servers[-1].sockets[0].getsockname()[1]

    yield start
    for server in servers:
        server.get_loop().call_soon_threadsafe(server.close)


def test_it_streams_behind_a_tls_proxy(start_web, visit, tls_proxy):
    web = start_web(f'hosts = ["bot.test"]\ntoken = "{TOKEN}"')
    url = f"https://bot.test:{tls_proxy(web.address)}/#token={TOKEN}"
    page = online(visit(url, ignore_https_errors=True))
    say(page, "hold")
    expect(page.locator(".bot")).to_have_text("held")
    web.running.say("release")
    expect(page.locator(".bot")).to_have_text("held released")


@pytest.fixture
def shop_port(tmp_path):
    """Another site, which serves the test's folder."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_one_line_puts_the_chat_on_a_listed_site(start_web, visit, shop_port, tmp_path):
    # The browser gives the frame no storage on the first, which is another site than the bot's.
    sites = [f"http://{host}:{shop_port}" for host in ("partner.test", "www.shop.test")]
    web = start_web(f'public = true\nhosts = ["bot.shop.test"]\nembed = {sites}')
    script = f"{web.url.replace('127.0.0.1', 'bot.shop.test')}/embed.js"
    (tmp_path / "index.html").write_text(f'<html lang="ja"><script src="{script}" async></script>')

    for site in sites:
        page = visit(site)
        page.get_by_role("button", name="チャット").click()
        chat = page.frame_locator("iframe")
        expect(chat.locator("#status")).to_have_text("接続済み")
        expect(chat.locator("#details")).to_be_hidden()
        for text in ("count", "remind"):
            chat.locator("#text").fill(text)
            chat.locator("#send").click()
        expect(chat.locator(".bot")).to_have_text(["1", "ok"])
    page.reload()
    web.running.advance(60)
    page.locator("button.unread").click()
    expect(chat.locator(".bot")).to_have_text(["1", "ok", "event tea"])

    unlisted = visit(f"http://other.test:{shop_port}")
    with unlisted.expect_event("requestfailed") as failed:
        unlisted.get_by_role("button", name="チャット").click()
    assert "BLOCKED" in failed.value.failure
