"""Taking back the request that has just been answered."""

import pytest

from tests.dialogue_plugins.flows.restaurant import ask, restaurant

NAP = """
[[rule]]
intent = "add"
slots = ["duration"]
timer = { after = "duration", event = "ring" }
say = "Sleep well."
"""


@pytest.fixture
def talk(tmp_path):
    return restaurant(tmp_path, more=NAP)


def minutes(talk):
    return sorted((timer.due - talk.now) / 60 for timer in talk.timers)


@pytest.mark.parametrize(
    ("text", "intent", "expected"),
    [
        ("no, I meant 10 minutes", None, [3, 10]),
        ("actually make it 10", "timer", [3, 10]),
        ("change the timer to 10 minutes", "timer", [3, 10]),
        ("5分じゃなくて10分", "timer", [3, 10]),
        ("間違えた、10分", None, [3, 10]),
        ("10 minutes", None, [3, 5]),
        ("no, I'll be back in 10 minutes", None, [3, 5]),
        ("sorry, set a timer for 10 minutes", "timer", [3, 5, 10]),
        ("actually, another timer for 10 minutes", "timer", [3, 5, 10]),
        ("やっぱり10分もお願い", "timer", [3, 5, 10]),
    ],
)
async def test_only_a_correction_replaces_the_latest_timer(talk, text, intent, expected):
    await talk.say("set a timer for 3 minutes", "timer")
    await talk.say("set a timer for 5 minutes", "timer")
    await talk.say(text, intent)
    assert minutes(talk) == expected


async def test_a_rules_timer_and_a_rules_answer_are_corrected_too(talk):
    await talk.say("a nap of 20 minutes", "add")
    assert await talk.say("no, I meant 30 minutes") == "Sleep well."
    await talk.say("weather in [Oslo](city) tomorrow", "weather")
    assert await talk.say("no, I meant Friday") == "Sunny on 2027-01-08 in Oslo."
    assert minutes(talk) == [30]


async def test_a_timer_is_not_corrected_after_other_talk(talk):
    for between in [("hello", "greet")], [("set a timer", "timer"), ("cancel", None)]:
        talk.timers = []
        await talk.say("set a timer for 5 minutes", "timer")
        for text, intent in between:
            await talk.say(text, intent)
        await talk.say("no, I meant 10 minutes")
        assert minutes(talk) == [5]


async def test_what_an_action_did_is_not_done_again(talk):
    await ask(talk)
    await talk.say("yes")
    assert await talk.say("no, I meant 8pm") is None
