"""The chat page's microphone: its WebSocket, and a real Chromium that is fed a recording."""

import json
import shutil
from contextlib import ExitStack

import numpy as np
import pytest
import soundfile
import soxr
from websockets.exceptions import InvalidStatus

from tests.bots import free_port
from tests.dialogue_plugins.http.conftest import TOKEN, Web
from tests.dialogue_plugins.voice import engines
from tests.dialogue_plugins.voice.conftest import (
    ENGINES,
    HELLO,
    RESPONDER,
    STORY,
    silence,
    voice_config,
)


@pytest.fixture
def start_web(start_bot):
    with ExitStack() as stack:
        yield lambda config: Web(start_bot(f'{config}\n[http]\ntoken = "{TOKEN}"'), stack)


def open_microphone(web, rate=48_000):
    socket = web.socket(f"?token={TOKEN}", path="voice")
    for opening in ({"session": "tab", "lang": "en"}, {"rate": rate}):
        socket.connection.send(json.dumps(opening))
    return socket


def test_sound_needs_the_token_and_is_answered_in_words_and_sound(start_web):
    web = start_web(voice_config())
    with pytest.raises(InvalidStatus, match="401"):
        web.socket(path="voice")
    socket = open_microphone(web)
    assert socket.receive() == {"type": "listening"}
    engines.WORDS.append("good morning")
    socket.connection.send(soxr.resample(np.append(HELLO, silence(1)), 16_000, 48_000).tobytes())
    messages = []
    while isinstance(message := socket.connection.recv(20), str):
        messages.append(json.loads(message))
    *_, heard, reply = messages
    assert heard == {"type": "heard", "id": reply["id"], "text": "good morning", "final": True}
    assert reply["text"] == "good morning" and len(message) == 2 * 48_000 // 50
    assert "metadata" in web.running.state("web:tab")


def test_a_wrong_rate_a_flood_and_a_caller_too_many_are_each_told_why(start_web):
    web = start_web(voice_config("calls = 1"))
    assert "sample rate" in open_microphone(web, rate=1).receive()["text"]
    first = open_microphone(web, rate=8000)
    assert first.receive() == {"type": "listening"}
    assert open_microphone(web).receive() == {"type": "trouble", "kind": "busy"}
    first.connection.send(bytes(1_000_000))
    assert "faster than 8000 Hz" in first.receive()["text"]


def test_the_page_is_served_while_an_engine_loads(start_bot):
    port = free_port()
    config = voice_config(recogniser=f"engine = '{ENGINES}:once_the_page_answers', port = {port}")
    page = f"[plugins.http]\naddress = {port}\n"
    assert start_bot(config.replace("[plugins.voice]", f"{page}[plugins.voice]")).bot.ready


@pytest.mark.external
@pytest.mark.parametrize("real", [False, True], ids=["PocketSphinx", "Whisper and Piper"])
def test_chromium_shows_what_was_heard_and_plays_the_reply(start_web, tmp_path, real):
    playwright = pytest.importorskip("playwright.sync_api")
    sphinx = voice_config(recogniser=f"engine = '{ENGINES}:Sphinx'")
    web = start_web(f"{RESPONDER}[plugins.voice]" if real else sphinx)
    soundfile.write(tmp_path / "mic.wav", np.concatenate([silence(3), STORY, silence(60)]), 16_000)
    flags = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    flags += "--no-proxy-server", f"--use-file-for-fake-audio-capture={tmp_path}/mic.wav"
    count_sound = """
        const start = AudioBufferSourceNode.prototype.start;
        AudioBufferSourceNode.prototype.start = function (when) {
          if (this.context.state === "running") window.played = (window.played ?? 0) + 1;
          start.call(this, when);
        };"""
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.add_init_script(count_sound)
        page.goto(f"{web.url}/#token={TOKEN}")
        page.get_by_role("button", name="Talk").click()
        heard = page.locator(".user")
        playwright.expect(heard).to_contain_text("story", ignore_case=True, timeout=60_000)
        playwright.expect(page.locator(".bot")).to_have_count(1)
        while page.evaluate("window.played ?? 0") < 20:
            page.wait_for_timeout(100)
        page.get_by_role("button", name="Talk").click()
        playwright.expect(page.get_by_role("button", name="Talk", pressed=False)).to_be_visible()
    assert faults == []
