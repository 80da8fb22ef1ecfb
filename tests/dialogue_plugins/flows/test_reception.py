"""What every receptionist does: repeating, going back, silence, lapses and handing over."""

import pytest

from tests.dialogue_plugins.flows.harness import Talk
from tests.dialogue_plugins.flows.restaurant import (
    BOOK,
    CONFIRM,
    FLOWS,
    HELD,
    ask,
    held,
    restaurant,
)

CLEAR = """
[[rule]]
intent = "add"
say = "Shall I clear the list?"

[[rule]]
intent = "affirm"
after = "add"
set.cleared = true
say = "Cleared."
"""


@pytest.fixture
def talk(tmp_path):
    return restaurant(tmp_path)


@pytest.fixture
def clearing(tmp_path):
    return Talk(tmp_path, FLOWS.replace("[[rule]]", CLEAR + "[[rule]]", 1), BOOK)


async def test_every_question_says_what_it_expects(talk):
    await ask(talk, "day")
    assert talk.expects.model_dump(exclude_defaults=True) == {
        "question": "For which day?",
        "type": "date",
        "slot": "day",
        "form": "booking",
    }
    await ask(talk, None, "ja")
    assert talk.expects.type == "confirmation"
    assert [option.title for option in talk.expects.options] == ["はい", "いいえ"]


async def test_a_choice_is_shown_and_offered_by_its_titles(tmp_path):
    flows = """
        rule = [{ event = "start", form = "seat" }]
        [slots.seat]
        type = "choice"
        values = { w = ["view"], c = [] }
        titles.w = { en = "by the window", ja = "窓側" }
        titles.c = { en = "at the counter", ja = "カウンター" }
        [forms.seat]
        fields.seat.ask = "Where?"
        set.kept = "seat"
        say = "{{ seat }} {{ seat == 'w' }} {{ state.kept }} {{ state.kept | titled }}"
        """
    talk = Talk(tmp_path, flows)
    await talk.event("start")
    assert [option.title for option in talk.expects.options] == ["by the window", "at the counter"]
    assert "view" in talk.expects.hints
    assert await talk.say("窓側") == "窓側 True w 窓側"


async def test_repeating_says_the_question_once_even_if_a_rule_does_it(tmp_path):
    echo = "[[rule]]\npattern = '^echo$'\naction = 'actions.py:echo'"
    actions = BOOK + "def echo(call): return call.turn.history[-1].bot"
    talk = restaurant(tmp_path, actions, echo)
    await ask(talk, "people", "ja")
    for text in "もう一度言って", "もう一度言って", "echo":
        assert await talk.say(text, lang="ja") == "何名様ですか？"


async def test_asking_for_the_open_form_again_is_no_miss(talk):
    await ask(talk, "time")
    await talk.say("book a table", "book")
    assert (talk.response.outcome, talk.expects.slot) == ("answered", "time")


async def test_repeating_needs_no_rule(talk):
    await talk.say("weather", "weather")
    assert await talk.say("say that again") == "Sunny."


async def test_going_back_asks_the_previous_question(talk):
    await ask(talk, "name")
    assert await talk.say("go back") == "At what time?"
    assert await talk.say("前の質問に戻ってください") == "お日にちはいつですか？"
    assert held(talk) == {"people": 4}


async def test_the_question_follows_only_the_first_digression_and_a_yes_then_needs_it_again(talk):
    await ask(talk)
    assert await talk.say("what's the weather", "weather") == f"Sunny. {CONFIRM}"
    assert await talk.say("what's the weather", "weather") == "Sunny."
    assert await talk.say("ok", "affirm") == CONFIRM
    assert await talk.say("ok", "affirm") == "Booked: 1."


async def test_a_form_that_is_left_twice_waits_silently_or_if_empty_is_dropped(talk):
    await ask(talk, "time")
    await talk.say("set a timer", "timer")
    replies = [await talk.say(f"the weather {day}", "weather") for day in ("today", "tomorrow")]
    assert replies == ["Sunny on 2027-01-04. For how long?", "Sunny on 2027-01-05. At what time?"]
    await talk.say("the weather today", "weather")
    assert await talk.say("and the day after?") == "Sunny on 2027-01-05."
    assert await talk.say("I like turtles") is None
    assert await talk.say("7pm") == "Under what name?"


async def test_a_yes_to_a_digressions_question_is_no_yes_to_the_form(clearing):
    await ask(clearing)
    assert await clearing.say("clear my list", "add") == "Shall I clear the list?"
    assert await clearing.say("yes", "affirm") == f"Cleared. {CONFIRM}"
    assert "booked" not in clearing.state


async def test_a_timer_that_rings_leaves_the_question_standing(clearing):
    await clearing.say("clear my list", "add")
    assert await clearing.event("ring") == "Ring."
    assert await clearing.say("ok wait", "affirm") == "Shall I clear the list?"
    assert await clearing.say("yes", "affirm") == "Cleared."
    await ask(clearing)
    assert [await clearing.event("ring") for _ in range(2)] == [f"Ring. {CONFIRM}", "Ring."]
    assert await clearing.say("yes", "affirm") == "Booked: 1."


@pytest.mark.parametrize("rings", [False, True])
async def test_a_yes_that_comes_too_late_is_told_so(clearing, rings):
    for question in ask(clearing), clearing.say("clear my list", "add"):
        await question
        clearing.now += 400
        if rings:
            await clearing.event("ring")
        assert "dropped it" in await clearing.say("yes", "affirm")
        assert clearing.response.outcome == "abandoned"
        assert clearing.state.keys() == {"flows"}


async def test_silence_asks_again_and_at_last_says_goodbye(talk):
    await ask(talk, "day")
    assert await talk.event("silence") == "Are you still there? For which day?"
    assert await talk.event("feedback") is None
    assert "goodbye" in await talk.event("silence", last=True)
    assert (talk.response.outcome, held(talk)) == ("abandoned", None)


async def test_after_a_hand_over_only_urgent_rules_speak_until_it_is_handed_back(tmp_path):
    talk = restaurant(tmp_path, hand_over=True)
    await ask(talk, "day")
    assert "pass you to a person" in await talk.say("can I speak to a human")
    talk.now += 4000
    assert [await talk.say("hello", "greet"), await talk.event("silence")] == ["", ""]
    assert await talk.say("I want to die") == "Please call for help."
    assert talk.response.outcome == "handed_over"
    await talk.event("hand_back")
    assert await talk.say("hello", "greet") == "Hello."


async def test_three_misses_hand_over_in_a_form_or_out_of_one(tmp_path):
    talk = restaurant(tmp_path, hand_over=True)
    await ask(talk, "day")
    for _ in range(2):
        outcomes = []
        for text in "zzz", "qqq", "xxx":
            await talk.say(text)
            outcomes.append(talk.response and talk.response.outcome)
        assert outcomes in (["missed", "missed", "handed_over"], [None, None, "handed_over"])
        await talk.event("hand_back")


async def test_a_bot_with_nobody_to_hand_over_to_says_so_and_goes_on(talk):
    await ask(talk, "day")
    reply = await talk.say("can I speak to a human")
    assert reply == "Sorry, I can't pass you to a person. For which day?"


async def test_danger_goes_first_in_a_form_and_its_confidence_limits_only_the_intent(talk):
    for text, confidence in ("forget the table, I want to die", 0.3), ("it all ends tonight", 0.8):
        await ask(talk, "name")
        assert await talk.say(text, "danger", confidence) == "Please call for help."
        assert held(talk) is None
    assert await talk.say("I want to die of laughter", "danger", 0.5) is None


async def test_an_urgent_rule_may_keep_the_form_but_takes_nothing_for_it(tmp_path):
    gentle = "[[rule]]\npattern = 'dying'\nurgent = true\nkeep_form = true\nsay = 'Take care.'"
    talk = restaurant(tmp_path, more=gentle)
    await ask(talk, "day")
    assert await talk.say("I'm dying to come tomorrow") == "Take care. For which day?"
    assert (talk.response.outcome, held(talk)) == ("answered", {"people": 4})
    await ask(talk)
    assert await talk.say("yes, I'm dying to", "affirm") == f"Take care. {CONFIRM}"
    assert await talk.say("yes") == "Booked: 1."


async def test_the_clients_zone_is_used_unless_the_bot_has_one(tmp_path):
    flows = "rule = [{ event = 'time', say = '{{ now | time }}' }]"
    for zone, expected in (None, "7:00 PM"), ("Asia/Tokyo", "9:00 AM"):
        talk = Talk(tmp_path, flows, timezone=zone)
        for talk.metadata in {"timezone": "America/New_York"}, {"timezone": "../nowhere"}, {}:
            assert await talk.event("time") == expected


async def test_a_form_that_the_first_release_left_open_carries_on(talk):
    form = {"name": "booking", "values": HELD}
    state = {"at": talk.now, "replies": 5, "last": "booking", "said": CONFIRM[:40], "forms": [form]}
    talk.state = {"flows": state}
    assert await talk.say("yes") == "Booked: 1."
