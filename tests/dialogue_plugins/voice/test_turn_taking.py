"""Who speaks when, with real sound on a real socket."""

import numpy as np
import pytest

from dialogue_plugins.voice import EngineError
from tests.bots import eventually
from tests.dialogue_plugins.voice import engines, plugin
from tests.dialogue_plugins.voice.conftest import HELLO, STORY, silence, wait_until_spoken

STORY_SECONDS = len(plugin.STORY) * engines.SECONDS_A_CHARACTER


def start_story(phone):
    phone.say("tell me a story")
    eventually(lambda: phone.seconds_heard > 0.2)


def test_a_finished_turn_is_answered_at_a_short_pause_and_an_unfinished_one_waits(exchange):
    phone = exchange()()
    engines.WORDS.extend(["a table for", "a table for four", "tomorrow"])
    phone.play(HELLO, silence(1.3), HELLO, silence(0.6), HELLO, silence(0.6))
    wait_until_spoken("tomorrow")
    assert [user for user, _ in phone.history()] == ["a table for four", "tomorrow"]
    half, whole, following = (len(speech.frames) for speech in engines.SPEECHES)
    assert whole > 1.5 * max(half, following)


def test_an_unfinished_turn_is_answered_in_the_end(exchange):
    phone = exchange()()
    engines.WORDS.append("a table for")
    phone.play(HELLO, silence(2.2))
    wait_until_spoken("a table for")


def test_a_plain_pause_takes_no_notice_of_the_words(exchange):
    phone = exchange("pause = 0.9")()
    engines.WORDS.extend(["a table for", "four"])
    phone.play(HELLO, silence(0.5), HELLO, silence(1.3), HELLO, silence(1.3))
    wait_until_spoken("four")
    assert [user for user, _ in phone.history()] == ["a table for", "four"]


@pytest.mark.parametrize("words", ["Uh-huh.", "うん", ""])
def test_after_a_backchannel_or_a_cough_the_bot_says_all_the_rest(exchange, words):
    phone = exchange()()
    start_story(phone)
    phone.say(words)
    eventually(lambda: phone.seconds_heard > STORY_SECONDS - 0.02)
    assert not engines.WORDS
    assert phone.history() == [["tell me a story", plugin.STORY]]


def test_an_interruption_stops_the_bot_and_history_keeps_what_was_said(exchange):
    phone = exchange()()
    start_story(phone)
    phone.say("No, wait.")
    eventually(lambda: "No, wait." in engines.SPOKEN)
    [[_, said], answered] = phone.history()
    assert answered == ["No, wait.", "No, wait."]
    assert plugin.STORY.startswith(said) and len(said) < len(plugin.STORY) / 2
    assert len(said) * engines.SECONDS_A_CHARACTER == pytest.approx(phone.seconds_heard, abs=0.15)


def test_a_stream_is_spoken_from_its_first_sentence(exchange, tmp_path):
    exchange()().say("stream")
    wait_until_spoken("First sentence.")
    (tmp_path / "stream").touch()
    wait_until_spoken("Second.")


def test_an_interruption_stops_a_reply_that_is_still_being_written(exchange):
    phone = exchange()()
    phone.say("stream")
    eventually(lambda: phone.seconds_heard >= 0.14)
    phone.say("No, wait.")
    wait_until_spoken("No, wait.")
    [[_, said], _] = phone.history()
    assert said.startswith("First sent") and "Sec" not in said


def test_a_replys_speech_is_said_in_place_of_its_text(exchange):
    exchange()().say("reading")
    wait_until_spoken("Said at 7 oh 5 PM.")
    assert "Written." not in engines.SPOKEN


def test_a_slow_reply_is_announced_and_then_said(exchange, tmp_path):
    phone = exchange("slow = 0.05")()
    phone.say("slow")
    eventually(lambda: phone.seconds_heard >= len("One moment, please.") / 100)
    (tmp_path / "slow").touch()
    wait_until_spoken("ond.")


def test_the_recogniser_is_told_what_the_bot_expects_and_timers_are_spoken(exchange):
    phone = exchange()()
    phone.say("ask")
    wait_until_spoken("Which?")
    phone.say("timer")
    wait_until_spoken("Ring.")
    assert [speech.hints for speech in engines.SPEECHES] == [[], ["surgery"]]


def test_silence_is_met_with_the_question_again_and_then_goodbye(exchange):
    phone = exchange("silence = 0.5")()
    phone.say("ask")
    assert phone.ending() == "goodbye"
    assert engines.SPOKEN[-3:] == ["Which?", "Again?", "I'll leave it there. Goodbye."]
    assert phone.state()["events"][-4:] == [
        ["silence", {}],
        ["silence", {}],
        ["silence", {"last": True}],
        ["call_ended", {"ending": "goodbye"}],
    ]


def test_endless_talk_is_explained_and_hung_up_on_and_its_words_are_no_turn(exchange):
    phone = exchange('phrases.noise.en = "Too noisy."')()
    loud = np.flatnonzero(abs(STORY) > 1000)
    engines.WORDS.extend(["and now the news for"] * 200)
    phone.play(*[STORY[loud[0] : loud[-1]]] * 110)
    assert phone.ending() == "failed"
    assert phone.seconds_heard >= 2 * len("Too noisy.") * engines.SECONDS_A_CHARACTER
    assert "Too noisy." in engines.SPOKEN and phone.history() == []


@pytest.mark.parametrize("error", [EngineError("It is down."), KeyError("a bug")])
def test_a_failing_recogniser_is_owned_up_to_and_the_call_goes_on(exchange, error):
    phone = exchange('phrases.deaf.en = "No ears."')()
    phone.say(error)
    wait_until_spoken("No ears.")
    phone.say("better")
    wait_until_spoken("better")
