"""The chat page in a real Chromium, which must be on PATH."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as driver:
        names = "--host-resolver-rules=MAP *.test 127.0.0.1"
        yield driver.chromium.launch(executable_path=path, args=[names, "--no-proxy-server"])


@pytest.fixture
def visit(browser):
    faults = []

    def open_page(url, **options):
        page = browser.new_context(**options).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: _breaks_policy(line.text) and faults.append(line.text))
        page.goto(url)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


def _breaks_policy(message):
    return "Policy" in message and "frame-ancestors" not in message


def say(page, text):
    page.fill("#text", text)
    page.press("#text", "Enter")


def online(page):
    expect(page.locator("#status")).to_have_class("online")
    return page
