"""What the page shows, and what a visitor can do on it."""

import pytest
from playwright.sync_api import expect

from dialogue.runtime.threads import wait_for
from dialogue_plugins.http.extensions import extend_page
from tests.dialogue_plugins.http.page.conftest import online, say

pytestmark = pytest.mark.external

PHONE = {"viewport": {"width": 320, "height": 568}, "is_mobile": True, "has_touch": True}


def test_it_opens_with_the_configs_name_greeting_and_suggestions(start_web, visit):
    web = start_web("""[http.page]
        name = "<b>Hana</b>"
        greeting = { en = "Welcome!", ja = "いらっしゃいませ" }
        suggestions = { en = ["count"], ja = ["こんにちは"] }""")
    expect(visit(web.url, locale="ja-JP").locator("#greeting")).to_have_text("いらっしゃいませ")
    page = visit(web.url, locale="fr-FR")
    expect(page).to_have_title("<b>Hana</b>")
    expect(page.locator("h1")).to_have_text("<b>Hana</b>")
    expect(page.locator("#greeting")).to_have_text("Welcome!")
    page.get_by_role("button", name="count").click()
    expect(page.locator(".bot")).to_have_text("1")
    expect(page.locator("#choices button")).to_have_count(0)


def test_details_are_off_until_chosen_and_then_remembered(web, visit):
    page = online(visit(web.url))
    say(page, "🍵 5分のタイマー")
    expect(page.locator(".bot")).to_have_text("You said 🍵 5分のタイマー")
    expect(page.locator(".label")).to_be_hidden()
    page.click("#details")
    page.reload()
    expect(page.locator(".label")).to_be_visible()
    expect(page.locator(".label")).to_have_text("intent: timer_set 90%")
    expect(page.locator(".slot")).to_have_text("duration: 5分 → 300")
    expect(page.locator("mark")).to_have_text("5分")
    expect(page.locator(".timings")).to_contain_text("respond:puppet")


def test_enter_that_confirms_a_conversion_does_not_send(web, visit):
    page = visit(web.url, locale="ja-JP")
    expect(page.locator("#status")).to_have_text("接続済み")
    devtools = page.context.new_cdp_session(page)

    def enter(code):
        key = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": code}
        devtools.send("Input.dispatchKeyEvent", key)

    devtools.send(
        "Input.imeSetComposition", {"text": "てんき", "selectionStart": 3, "selectionEnd": 3}
    )
    enter(13)  # While the composition is open.
    devtools.send("Input.insertText", {"text": "天気"})
    enter(229)  # Safari's order: just after it has ended.
    expect(page.locator("#text")).to_have_value("天気")
    expect(page.locator(".user")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.locator(".bot")).to_have_text("You said 天気")


def test_it_fits_a_phone(web, visit):
    page = online(visit(web.url, **PHONE))
    for text in ("w" * 300, "長い文" * 100, "choose"):
        page.fill("#text", text)
        page.tap("#send")
    page.get_by_role("button", name="Tea").tap()
    expect(page.locator(".bot").last).to_have_text("You said tea")
    for selector in ("#send", "#reset", ".bot >> nth=-1"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    for selector in ("html", "#log"):
        assert page.eval_on_selector(selector, "each => each.scrollWidth") <= 320


def test_the_latest_reply_stays_in_view_unless_the_visitor_scrolls_up(web, visit):
    page = online(visit(web.url, **PHONE))
    for text in ("many words " * 60, "remind"):
        say(page, text)
    latest = page.locator(".bot").last
    expect(latest).to_have_text("ok")
    for width, height in ((320, 300), (568, 320), (568, 160), (320, 568)):
        page.set_viewport_size({"width": width, "height": height})
        expect(latest).to_be_in_viewport(ratio=1)
    page.fill("#text", "line\n" * 5)
    web.running.advance(60)
    expect(latest).to_have_text("event tea")
    expect(latest).to_be_in_viewport(ratio=1)

    say(page, "remind")
    expect(latest).to_have_text("ok")
    page.mouse.move(100, 200)
    page.mouse.wheel(0, -5000)
    expect(page.locator("#greeting")).to_be_in_viewport()
    web.running.advance(60)
    expect(page.locator("#latest")).to_be_visible()
    expect(latest).not_to_be_in_viewport()
    page.tap("#latest")
    expect(latest).to_be_in_viewport(ratio=1)


def test_markup_stays_text_and_only_web_addresses_become_links(web, visit):
    page = online(visit(web.url))
    text = "<b>5分</b><img src=x> javascript:alert(1) （https://example.com/a?b=1）。"
    say(page, text)
    expect(page.locator(".bot")).to_have_text(f"You said {text}")
    expect(page.locator("#log b, #log img")).to_have_count(0)
    expect(page.locator("#log a")).to_have_attribute("href", "https://example.com/a?b=1")


def test_a_streamed_reply_is_shown_as_it_comes_and_can_be_interrupted(web, visit):
    page = online(visit(web.url))
    say(page, "hold")
    expect(page.locator(".bot")).to_have_text("held")
    say(page, "hi")
    expect(page.locator(".bot")).to_have_text(["held", "You said hi"])


@pytest.mark.parametrize(
    ("locale", "text", "note"),
    [
        ("en-GB", "🍵" * 1800, "1,800 characters, and the limit is 1,000"),
        ("ja-JP", "あ" * 27_000, "27,000文字あります。1,000文字以内"),
    ],
    ids=["en", "ja"],
)
def test_a_text_that_is_too_long_stays_in_the_box(web, visit, locale, text, note):
    page = online(visit(web.url, locale=locale))
    say(page, text)
    expect(page.locator("#note")).to_contain_text(note)
    expect(page.locator("#text")).to_have_value(text)
    say(page, text[:1000])
    expect(page.locator(".bot")).to_have_text(f"You said {text[:1000]}")
    expect(page.locator("#note")).to_be_empty()


def test_an_option_shows_its_title_and_sends_its_payload_while_it_stands(web, visit):
    page = online(visit(web.url))
    for text in ("remind", "ask"):
        say(page, text)
    expect(page.locator("#choices button")).to_have_text(["お茶", "Coffee"])
    web.running.advance(60)
    expect(page.locator(".bot").last).to_have_text("event tea")
    page.get_by_role("button", name="お茶").click()
    expect(page.locator(".user").last).to_have_text("お茶")
    expect(page.locator(".bot").last).to_have_text("You said /tea")
    expect(page.locator("#choices button")).to_have_count(0)


def test_a_thumb_is_an_event_with_no_visible_reply(web, visit):
    page = online(visit(web.url))
    say(page, "ask")
    page.get_by_role("button", name="This didn't help").click()
    page.reload()
    expect(page.locator(".down")).to_have_attribute("aria-pressed", "true")
    online(page).get_by_role("button", name="Coffee").click()
    expect(page.locator(".bot")).to_have_text(["Which?", "You said Coffee"])

    async def first_turn():
        [(key, *_)] = await web.running.bot.store.sessions()
        return [turn async for turn in web.running.bot.store.turns(key)][0]  # noqa: RUF015

    [event] = web.puppet.events
    assert event.name == "feedback"
    assert event.data == {"turn": wait_for(first_turn()).id, "rating": "down"}


def test_an_empty_reply_has_no_bubble_and_the_visitors_zone_is_sent(web, visit):
    page = online(visit(web.url, timezone_id="Asia/Tokyo"))
    for text in ("quiet", "metadata"):
        say(page, text)
    expect(page.locator(".bot")).to_have_text("en {'timezone': 'Asia/Tokyo'}")
    expect(page.locator("#turns .bubble")).to_have_count(3)


def test_new_asks_before_it_clears_the_conversation(web, visit):
    page = online(visit(web.url))
    say(page, "count")
    for choice, replies in (("Keep this one", ["1", "2"]), ("Start again", ["1"])):
        page.click("#reset")
        page.get_by_role("button", name=choice).click()
        say(page, "count")
        expect(page.locator(".bot")).to_have_text(replies)


def test_an_extension_gets_a_button_a_socket_and_the_transcript(web, visit, tmp_path):
    async def talk(caller):
        await caller.websocket.send_json({"id": "spoken", "text": caller.session[:4]})

    (tmp_path / "main.js").write_text("""
        export default (page) => {
          const button = Object.assign(document.createElement("button"), { textContent: "Talk" });
          page.addButton(button);
          button.onclick = async () => {
            (await page.openSocket()).onmessage = ({ data }) => {
              const { id, text } = JSON.parse(data);
              page.showTurn(id, text);
              page.showAnswer({ type: "delta", id, text: "I hear you" });
            };
          };
        };""")
    with extend_page(web.running.bot, "extra", talk, tmp_path):
        page = visit(web.url)
        page.get_by_role("button", name="Talk").click()
        expect(page.locator("#turns .bubble")).to_have_text(["web:", "I hear you"])
