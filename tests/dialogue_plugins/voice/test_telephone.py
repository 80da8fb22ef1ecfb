"""Calls from a stand-in for Asterisk, which follows res_audiosocket.c."""

import asyncio
import socket
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogue import UserError
from dialogue_plugins.voice.transports.audiosocket import TelephoneLine
from tests.bots import PATIENCE, eventually
from tests.dialogue_plugins.voice import engines
from tests.dialogue_plugins.voice.conftest import (
    ENGINES,
    HELLO,
    STORY,
    silence,
    voice_config,
    wait_until_spoken,
)


def test_callers_are_recognised_at_either_rate_each_in_a_session_of_their_own(exchange):
    dial = exchange(recogniser=f"engine = '{ENGINES}:Sphinx'")
    narrow, wide = dial(), dial()
    narrow.play(HELLO, silence(1))
    wide.play(STORY, silence(1), rate=16_000)
    eventually(lambda: narrow.seconds_heard and wide.seconds_heard)
    assert narrow.history()[0][0].startswith("hello")
    assert [user for user, _ in wide.history()] == ["tell me a story"]
    assert narrow.state()["metadata"] == {"call": str(narrow.id)}


def test_the_bot_speaks_first_and_hears_of_the_hang_up(exchange):
    phone = exchange('phrases.greeting.en = "Clinic."')()
    wait_until_spoken("Clinic.")
    phone.send(0x00)
    assert phone.ending() == "hung_up"
    assert phone.state()["events"] == [["call_started", {}], ["call_ended", {"ending": "hung_up"}]]


def test_keys_pick_an_option_or_make_up_a_number(exchange):
    phone = exchange()()
    phone.say("ask")
    wait_until_spoken("Which?")
    phone.press("2")
    wait_until_spoken("/eyes")
    phone.press("99*A0312345678#")
    wait_until_spoken("0 3 1 2 3 4 5 6 7 8")
    assert [user for user, _ in phone.history()] == ["ask", "/eyes", "0312345678"]


def test_a_digit_with_no_hash_is_an_answer_on_a_line_that_is_kept_alive(exchange):
    phone = exchange()()
    phone.press("4")
    wait_until_spoken("4")
    assert phone.silent_frames


def test_a_hand_over_is_said_to_the_end_and_then_left_to_the_dialplan(exchange):
    phone = exchange()()
    phone.say("person")
    assert phone.ending() == "handed_over"
    assert phone.seconds_heard >= len("Putting you through.") * engines.SECONDS_A_CHARACTER


def test_a_call_too_many_is_told_so_and_the_others_go_on(exchange):
    dial = exchange('calls = 1\nphrases.busy.en = "Busy."')
    first, second = dial(), dial()
    assert second.ending() == "busy" and second.seconds_heard and "Busy." in engines.SPOKEN
    first.say("person")
    assert first.ending() == "handed_over"
    assert not dial().hung_up.is_set()


def test_a_call_with_no_voice_or_no_end_goes_back_to_the_dialplan(exchange):
    dial = exchange("longest_call = 3")
    mute, endless = dial(), dial()
    mute.say("unsayable")
    assert (mute.ending(), endless.ending()) == ("failed", "goodbye")


@pytest.mark.parametrize(
    "data", [b"GET / HTTP/1.1\r\n\r\n", b"\x01\x00\x10" + bytes(16) + b"\x10\x00\x01x"]
)
def test_what_is_not_audiosocket_is_dropped_and_other_calls_go_on(exchange, data):
    dial = exchange()
    phone = dial()
    with socket.create_connection(("127.0.0.1", dial.port), PATIENCE) as other:
        other.sendall(data)
        assert b"".join(iter(lambda: other.recv(1000), b"")) in (b"", b"\0\0\0")
    phone.say("still here")
    wait_until_spoken("still here")


@given(st.lists(st.tuples(st.sampled_from([0x02, 0x10, 0x42]), st.binary(max_size=9))), st.data())
def test_a_line_cut_anywhere_gives_its_whole_sounds_and_skips_unknown_messages(messages, data):
    async def received(stream):
        reader = asyncio.StreamReader()
        reader.feed_data(stream)
        reader.feed_eof()
        return [sound.pcm async for sound in TelephoneLine(reader, None).receive()]

    stream = b"".join(struct.pack(">BH", kind, 2 * len(half)) + 2 * half for kind, half in messages)
    sounds = [2 * half for kind, half in messages if kind == 0x10]
    assert asyncio.run(received(stream)) == sounds
    before_the_cut = asyncio.run(received(stream[: data.draw(st.integers(0, len(stream)))]))
    assert before_the_cut == sounds[: len(before_the_cut)]


@pytest.mark.parametrize(
    ("table", "engine", "cause"),
    [
        ('audiosocket = "0.0.0.0:9092"', {}, "Name the machines"),
        ('audiosocket = "9092"', {}, "is not HOST:PORT"),
        ('lang = "fr"', {}, "not one of the bot's languages"),
        ("", {"recogniser": "engine = 'wisper'"}, "did you mean `whisper`"),
        ("", {"recogniser": "engine = 'whisper', model = './none'"}, "it needs config.json"),
        ("", {"en": "engine = 'piper', name = 'x'"}, "unexpected keyword argument 'name'"),
        ("", {"en": "engine = 'piper', voice = 'Lucy'"}, "not a Piper voice's name"),
        ("", {"en": "engine = 'mine.py:Voice'"}, "Can't read"),
    ],
)
def test_a_mistake_in_the_table_names_its_cause(start_bot, table, engine, cause):
    with pytest.raises(UserError, match=cause):
        start_bot(voice_config(table, **engine))
