"""A public page, and what plugins add to the page."""

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from dialogue.runtime.threads import wait_for
from dialogue_plugins.http.extensions import extend_page
from tests.dialogue_plugins.http.conftest import TOKEN, WEBHOOK

SECRET, OTHER_SECRET = "a" * 32, "b" * 32


@pytest.fixture
def public(start_web):
    return start_web(f'public = true\ntoken = "{TOKEN}"')


@pytest.mark.parametrize("table", ["", f'token = "{TOKEN}"', 'hosts = "bot.example"'])
def test_a_public_page_opens_nothing_but_the_chat(start_web, table):
    web = start_web(f"public = true\n{table}")
    assert web.request("/page.json").body["visitor"] is True
    assert web.socket().ask(text="hi")["text"] == "You said hi"
    for query in ("", "?token=", "?token=wrong"):
        assert web.request(WEBHOOK + query, {"message": "hi"}).status == 401
        assert web.request("/model/parse" + query, {"text": "hi"}).status == 401
        assert web.request("/metrics" + query).status == 401
    with pytest.raises(InvalidStatus, match="401"):
        web.socket("?token=wrong")


def test_a_visitor_reaches_only_the_session_whose_secret_they_hold(public):
    staff = public.socket(f"?token={TOKEN}")
    assert staff.ask(text="count", session=SECRET)["text"] == "1"
    for count in "12":
        reply = public.socket().ask(text="count", session=SECRET)
        assert (reply["session"], reply["text"]) == (SECRET, count)

    names = [key for key, *_ in wait_for(public.running.bot.store.sessions())]
    [stored] = [name for name in names if "visitor-" in name]
    assert SECRET not in stored
    name = stored.partition("web:")[2]
    assert public.socket().ask(text="count", session=name)["text"] == "1"
    assert staff.ask(text="count", session=name)["text"] == "3"


def test_a_visitor_needs_a_long_secret_and_has_one_session(public):
    socket = public.socket()
    assert socket.ask(text="hi", session="ann")["code"] == "bad_message"
    assert socket.ask(text="hi", session=SECRET)["type"] == "reply"
    assert socket.ask(text="hi", session=OTHER_SECRET)["code"] == "refused"


def test_a_visitor_cannot_pass_for_the_owners_programs(public):
    socket = public.socket()
    assert socket.ask("event", name="paid")["code"] == "refused"
    assert socket.ask("event", name="feedback")["type"] == "reply"
    reply = socket.ask(text="metadata", metadata={"timezone": "Asia/Tokyo", "user": "admin"})
    assert reply["text"] == "en {'timezone': 'Asia/Tokyo'}"


def test_a_visitor_is_not_told_which_plugin_failed(public):
    assert "ValueError" in str(public.socket(f"?token={TOKEN}").ask(text="fail"))
    assert "ValueError" not in str(public.socket().ask(text="fail"))


def test_a_visitor_has_a_share_of_the_sockets_and_a_rate(public, monkeypatch):
    monkeypatch.setattr("dialogue_plugins.http.visitors.SOCKETS", 1)
    socket = public.socket()
    with pytest.raises(InvalidStatus, match="429"):
        public.socket()
    assert public.socket(f"?token={TOKEN}").ask(text="hi")["type"] == "reply"
    for _ in range(200):
        socket.send("ping")
    assert "rate_limited" in {socket.receive().get("code") for _ in range(200)}


@pytest.mark.parametrize(
    ("table", "ancestors"),
    [("", "'none'"), ('embed = ["https://Shop.example/"]', "https://shop.example")],
)
def test_only_the_sites_in_embed_may_frame_the_page(start_web, table, ancestors):
    web = start_web(table)
    assert web.request("/").headers["content-security-policy"].endswith(f"ancestors {ancestors}")
    assert web.request(WEBHOOK, {"message": "hi"}, origin="https://shop.example").status == 403


def test_the_token_guards_the_pages_settings_but_not_its_files(start_web):
    web = start_web(f'token = "{TOKEN}"\npage.name = "Hana"')
    paths = ("/embed.js", "/static/main.js", "/static/none.js", "/../app.js", "/page.json")
    assert [web.request(path).status for path in paths] == [200, 200, 404, 404, 401]
    assert web.request(f"/page.json?token={TOKEN}").body["name"] == {"*": "Hana"}
    tag = web.request("/static/main.js").headers["etag"]
    assert web.request("/static/main.js", if_none_match=tag).status == 304


def test_an_extensions_socket_passes_the_same_checks(public, tmp_path):
    async def talk(caller):
        await caller.websocket.send_json([caller.session, caller.lang, caller.metadata])

    (tmp_path / "main.js").write_text("export default () => {};")
    opening = {"session": SECRET, "lang": "ja", "metadata": {"user": "admin"}}
    with extend_page(public.running.bot, "extra", talk, tmp_path):
        assert public.request("/extra/main.js").status == 200
        assert public.request("/page.json").body["extensions"] == ["extra"]
        staff = public.socket(f"?token={TOKEN}", path="extra")
        assert staff.ask(**opening) == [f"web:{SECRET}", "ja", {"user": "admin"}]
        session, _, metadata = public.socket(path="extra").ask(**opening)
        assert (session[:12], metadata) == ("web:visitor-", {})

        nameless = public.socket(path="extra")
        assert nameless.ask()["code"] == "bad_message"
        with pytest.raises(ConnectionClosed):
            nameless.receive()
        with pytest.raises(InvalidStatus, match="401"):
            public.socket("?token=wrong", path="extra")
    with pytest.raises(InvalidStatus, match="404"):
        public.socket(path="extra")
