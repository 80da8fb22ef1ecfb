"""What the voices are given, and the voices themselves."""

import asyncio
import os
import signal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import async_read_event, async_write_event
from wyoming.tts import Synthesize

from dialogue import Understanding
from dialogue.messages import Reply
from dialogue_plugins.voice import EngineError, Sound
from dialogue_plugins.voice.pronunciation import spoken
from dialogue_plugins.voice.replies import SpokenReply
from dialogue_plugins.voice.speakers.open_jtalk import OpenJTalk
from dialogue_plugins.voice.speakers.piper import Piper
from dialogue_plugins.voice.speakers.wyoming import WyomingSpeaker
from dialogue_plugins.voice.synthesis import SynthesisedPlayback, Voices
from tests.bots import free_port


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Tuesday, January 5 at 7:00 PM.", "Tuesday, January 5th at 7 PM."),
        ("2027-03-22, 19:30 or 00:05", "March 22nd, 2027, 7 30 PM or 12 oh 5 AM"),
        ("Open 9:00-17:00 from 1 May", "Open 9 o'clock to 5 PM from the 1st of May"),
        ("It is 12:15 a.m. now", "It is 12 15 AM. now"),
        ("Call 0808 2000 247.", "Call 0 8 0 8, 2 0 0 0, 2 4 7."),
        ("on 116 123, or (800) 555-0199", "on 1 1 6, 1 2 3, or 8 0 0, 5 5 5, 0 1 9 9"),
        ("Dial 911 or 999 now", "Dial 9 1 1 or 9 9 9 now"),
        ("Your code is 4821.", "Your code is 4 8 2 1."),
        ("$12.50, £1 or $1,200.", "12 dollars 50, 1 pound or 1,200 dollars."),
        ("100-200 of 1,234,567 in 1999, 0.005", "100 to 200 of 1,234,567 in 1999, 0.005"),
        ("See https://www.example.com/a/10012345.html?b=1.", "See example.com."),
    ],
)
def test_english_dates_times_and_digits_are_spelt_as_they_are_said(text, said):
    assert spoken(text, "en") == said


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("1月5日(火)", "イチガツイツカカヨービ"),
        ("２０２７／０４／２０", "ニセンニジューナナネンシガツハツカ"),
        ("9:00〜17:30", "クジカラジューシチジサンジュップン"),
        ("￥1,500で4人", "センゴヒャクエンデヨニン"),
        ("09012345678", "ゼロキューゼロイチニーサンヨンゴーロクナナハチ"),
    ],
)
def test_japanese_dates_times_and_digits_are_read_properly(text, reading):
    OpenJTalk()
    import pyopenjtalk

    assert pyopenjtalk.g2p(spoken(text, "ja"), kana=True) == reading


@given(st.text("0123456789:-/ ,.$¥+(APM年", max_size=40), st.sampled_from(["en", "ja", "fr"]))
def test_any_jumble_of_digits_can_be_said(text, lang):
    assert any(map(str.isdecimal, spoken(text, lang))) == any(map(str.isdecimal, text))


@given(st.text("ab 。.!、\n", max_size=700))
def test_a_reply_is_queued_whole_in_short_passages(text):
    playback, passages = SynthesisedPlayback(None, None), []
    playback.add = passages.append
    reply = Reply(text=text, lang="en", source="test", understanding=Understanding())
    SpokenReply(playback, "id", "en").finish(reply)
    assert "".join(text[passage.start : passage.end] for passage in passages) == text
    assert all(0 < len(passage.text) <= 300 for passage in passages)


async def test_the_japanese_voice_starts_at_once_and_is_made_once():
    voices = Voices({"ja": OpenJTalk()})
    sound = await voices.say("何名様ですか？", "ja")
    assert 0.5 < sound.seconds < 2
    assert abs(np.frombuffer(sound.pcm, "<i2")[: sound.rate // 50]).max() > 150
    assert await voices.say("何名様ですか？ ", "ja") is sound
    with pytest.raises(EngineError, match="No voice speaks fr"):
        await voices.say("Bonjour", "fr")


@pytest.mark.parametrize(
    ("text", "reply_lang", "voice"),
    [
        ("図書館は8時に開きます。", "en", "ja"),
        ("The library opens at eight.", "ja", "en"),
        ("Ask at the 市役所 front desk.", "en", "en"),
        ("OK!", "ja", "ja"),
        ("0120-123-456", "ja", "ja"),
        ("https://example.com/opening-hours", "ja", "ja"),
    ],
)
async def test_a_sentence_goes_to_a_voice_that_can_read_it(text, reply_lang, voice):
    asked = []

    async def speak(sentence, lang):
        asked.append(lang)
        return Sound(b"", 16_000)

    await Voices({"en": speak, "ja": speak}).say(text, reply_lang)
    assert asked == [voice]


async def test_a_wyoming_server_is_a_voice_until_it_stops():
    requests = []

    async def serve(reader, writer):
        requests.append(Synthesize.from_event(await async_read_event(reader)))
        chunk = AudioChunk(22_050, 2, 2, b"\1\0\2\0" * 100)
        for step in (AudioStart(22_050, 2, 2), chunk, chunk, AudioStop()):
            await async_write_event(step.event(), writer)
        writer.close()

    speak = WyomingSpeaker(f"127.0.0.1:{(port := free_port())}", voice="alba")
    async with await asyncio.start_server(serve, "127.0.0.1", port):
        assert await speak("こんにちは", "ja") == (b"\1\0" * 200, 22_050)
    assert (requests[0].text, requests[0].voice.name) == ("こんにちは", "alba")
    with pytest.raises(EngineError, match="gave no sound"):
        await speak("again", "ja")


@pytest.mark.external
async def test_piper_stays_loaded_and_comes_back_after_dying():
    piper = Piper()
    assert (await piper("Hello.", "en")).seconds < (await piper("Hello,\nmy friend.", "en")).seconds
    os.kill(piper._process.pid, signal.SIGKILL)
    await piper._process.wait()
    assert (await piper("--help", "en")).seconds > 0.2
    await piper.aclose()
