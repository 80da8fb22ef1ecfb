"""The chat page in a real Chromium, which must be on PATH."""

import shutil

import pytest

from tests.dialogue_plugins.http.conftest import TOKEN

pytestmark = pytest.mark.external
playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    faults = []

    def open_page(url, **options):
        page = browser.new_page(**options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.goto(url)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


def say(page, text):
    page.fill("#text", text)
    page.press("#text", "Enter")


def test_a_reply_comes_with_labels_slots_and_timings(web, visit):
    page = visit(web.url)
    say(page, "🍵 5分のタイマー")
    expect(page.locator(".bot")).to_have_text("You said 🍵 5分のタイマー")
    expect(page.locator(".label")).to_have_text("intent: timer_set 90%")
    expect(page.locator(".slot")).to_have_text("duration: 5分 → 300")
    expect(page.locator("mark")).to_have_text("5分")
    expect(page.locator(".timings")).to_contain_text("respond:puppet")
    page.click("#details")
    expect(page.locator(".label")).to_be_hidden()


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
    page = visit(web.url, viewport={"width": 320, "height": 568}, is_mobile=True, has_touch=True)
    for text in ("w" * 300, "長い文" * 100, "choose"):
        page.fill("#text", text)
        page.tap("#send")
    page.get_by_role("button", name="Tea").tap()
    expect(page.locator(".bot").last).to_have_text("You said Tea")
    for selector in ("#send", "#reset", ".bot >> nth=-1"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    for selector in ("html", "#log"):
        assert page.eval_on_selector(selector, "each => each.scrollWidth") <= 320


def test_markup_stays_text(web, visit):
    page = visit(web.url)
    say(page, "<b>5分</b><img src=x>")
    expect(page.locator(".bot")).to_have_text("You said <b>5分</b><img src=x>")
    expect(page.locator("#log b, #log img")).to_have_count(0)


def test_streams_timers_and_errors_are_shown(web, visit):
    page = visit(web.url)
    say(page, "hold")
    expect(page.locator(".bot")).to_have_text("held")
    say(page, "remind")
    expect(page.locator(".bot")).to_have_text(["held", "ok"])
    web.running.advance(60)
    expect(page.locator(".bot").last).to_have_text("event tea")
    say(page, "a" * 1001)
    expect(page.locator(".error")).to_contain_text("the limit is 1000")


def test_a_conversation_outlives_a_reload_and_a_restart_but_not_new(web, visit):
    page = visit(web.url)
    say(page, "count")
    expect(page.locator(".bot")).to_have_text("1")
    page.reload()
    web.stop()
    say(page, "count")
    web.listen(web.address)
    expect(page.locator(".bot")).to_have_text(["1", "2"], timeout=20_000)
    page.click("#reset")
    say(page, "count")
    expect(page.locator(".bot")).to_have_text("1")


def test_it_asks_for_the_token_or_takes_it_from_the_link(start_web, visit):
    web = start_web(f'token = "{TOKEN}"')
    page = visit(web.url)
    expect(page.locator("#status")).to_have_text("Token needed")
    page.fill("#token", TOKEN)
    page.press("#token", "Enter")
    expect(page.locator("#status")).to_have_text("Online")
    linked = visit(f"{web.url}/#token={TOKEN}")
    expect(linked.locator("#status")).to_have_text("Online")
    assert TOKEN not in linked.url
