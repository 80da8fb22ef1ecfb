"""What real utterances do to a form, with the shipped reader."""

import random
import time

import pytest

from dialogue import Catalog, Slot, Turn, Understanding
from dialogue_plugins.flows.interpretation.utterance import Utterance
from tests.dialogue_plugins.flows.harness import CATALOG, NO_LABELS, Talk, split_words
from tests.dialogue_plugins.flows.restaurant import CONFIRM, HELD, ask, held, restaurant


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return restaurant(tmp_path_factory.mktemp("restaurant"))


def language(text):
    return "en" if text.isascii() else "ja"


@pytest.mark.parametrize(
    ("field", "text", "changes"),
    [
        ("name", "You can call me Vivian", {"name": "Vivian"}),
        ("name", "I'd like to sit outside", {}),
        ("name", "actually not tomorrow, saturday", {"day": "2027-01-09"}),
        ("time", "3時、いや4時で", {"time": "16:00"}),
        ("day", "tomorrow, no wait, Thursday", {"day": "2027-01-07"}),
        (None, "19時を20時に", {"time": "20:00"}),
        (None, "もう1人増えます", {"people": 5}),
        (None, "one more person is coming", {"people": 5}),
        (None, "one more guest please", {"people": 5}),
        (None, "yes, but make it 8pm", {"time": "20:00"}),
        (None, "make it the day after", {"day": "2027-01-06"}),
        ("people", "me and my son", {"people": 2}),
        ("people", "two adults and two children", {"people": 4}),
        ("people", "two kids need a high chair", {}),
        ("people", "three or four people", {}),
        ("people", "4人、4人です", {"people": 4}),
        (
            "people",
            "来週の金曜の夜7時に大人2人と子供1人で",
            {"people": 3, "day": "2027-01-15", "time": "19:00"},
        ),
        ("day", "are you open on Sunday?", {}),
    ],
)
async def test_an_answer_changes_just_what_it_gives(talk, field, text, changes):
    await ask(talk, field, language(text))
    before = held(talk)
    await talk.say(text)
    assert held(talk) == before | changes


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("Yeah, you got everything", "completed"),
        ("はい、変更ないです", "completed"),
        ("ok wait", "answered"),
        ("はい、ちょっと待って", "answered"),
        ("I'm so sorry, but something has come up and I'd like to cancel after all", "abandoned"),
    ],
)
async def test_only_a_real_yes_commits_whatever_the_classifier_says(talk, text, outcome):
    await ask(talk, None, language(text))
    await talk.say(text, "affirm")
    assert talk.response.outcome == outcome
    assert ("booked" in talk.state) == (outcome == "completed")


@pytest.mark.parametrize(
    ("field", "text", "intent", "confidence"),
    [
        ("name", "金曜日って雨ですかね", None, 0),
        ("time", "金曜日って雨ですかね", "weather", 0.6),
        ("day", "金曜日って雨ですかね", "weather", 0.6),
        ("name", "8時まで仕事なんですよね", None, 0),
        ("name", "I work until 6 on Fridays", None, 0),
        (None, "I think the concert was on March 12", "chat", 0.95),
    ],
)
async def test_a_value_said_in_passing_changes_nothing(talk, field, text, intent, confidence):
    await ask(talk, field, language(text))
    before = held(talk)
    await talk.say(text, intent, confidence)
    assert held(talk) == before


async def test_what_was_taken_for_a_remark_counts_when_it_is_repeated(talk):
    await ask(talk, "name", "ja")
    for _ in range(2):
        await talk.say("金曜日って雨ですかね")
    assert held(talk) == {"people": 4, "day": "2027-01-08", "time": "19:00"}


async def test_a_name_in_the_other_script_keeps_the_language(talk):
    await ask(talk, "name", "ja")
    assert (await talk.say("John Smith")).endswith("John Smith様ですね。よろしいですか？")
    await ask(talk, "name")
    assert (await talk.say("田中")).endswith("for 田中. Is that right?")


@pytest.mark.parametrize(
    ("text", "intent"), [("don't set a timer", "timer"), ("予約はしなくていいです", "book")]
)
async def test_a_negated_request_opens_no_form(tmp_path, text, intent):
    talk = restaurant(tmp_path)
    await talk.say(text, intent)
    assert not held(talk)
    assert talk.expects is None


async def test_a_negated_request_for_another_form_leaves_this_one_open(talk):
    await ask(talk, "time")
    assert await talk.say("don't set a timer", "cancel") == "All right, never mind. At what time?"


async def test_values_said_earlier_are_not_asked_for_again_unless_they_are_stale(tmp_path):
    for silence, expected in (10, {"name": "Ann", "people": 4}), (400, {}):
        talk = restaurant(tmp_path)
        await talk.say("my name is Ann")
        await talk.say("there are four of us")
        talk.now += silence
        await talk.say("book a table", "book")
        assert held(talk) == expected


async def test_the_day_of_another_request_is_not_the_forms(tmp_path):
    talk = restaurant(tmp_path)
    await talk.say("tell me the weather for March 3", "weather")
    await talk.say("book a table for two", "book")
    assert held(talk) == {"people": 2}
    await talk.say("Friday")
    assert held(talk)["day"] == "2027-01-08"


async def test_a_form_with_no_confirmation_takes_nothing_from_earlier_turns(tmp_path):
    talk = restaurant(tmp_path)
    await talk.say("I need it for ten minutes")
    assert await talk.say("set a timer", "timer") == "For how long?"


async def test_a_follow_up_asks_the_same_with_another_value(tmp_path):
    talk = restaurant(tmp_path)
    await talk.say("weather in [Oslo](city) tomorrow", "weather")
    assert await talk.say("and the day after?", "greet") == "Sunny on 2027-01-06 in Oslo."
    assert await talk.say("じゃあ金曜日は？") == "Sunny on 2027-01-08 in Oslo."
    assert await talk.say("what about [Rome](city)") == "Sunny on 2027-01-08 in Rome."
    assert await talk.say("I'm busy on Friday") is None


async def test_it_and_a_bare_question_mean_the_latest_value(tmp_path):
    flows = """
        forms.remove = { fields.item.ask = "What?", say = "Removed {{ item }}." }
        rule = [
          { intent = "add", say = "Added {{ item }}." },
          { intent = "deny", form = "remove" },
          { intent = "price", slots = ["item"], say = "{{ item }}: 5" },
        ]"""
    talk = Talk(tmp_path, flows)
    await talk.say("add [tea](item)", "add")
    assert await talk.say("いくらですか", "price") == "tea: 5"
    assert await talk.say("remove [it](item)", "deny") == "Removed tea."
    assert await talk.say("is it possible to remove something", "deny") == "What?"


async def test_a_change_starts_from_the_form_that_was_just_finished(tmp_path):
    talk = restaurant(tmp_path)
    await ask(talk)
    await talk.say("yes")
    await talk.say("change my booking to 8pm", "book")
    assert held(talk) == HELD | {"time": "20:00"}
    await talk.say("yes")
    await talk.say("book another table", "book")
    assert held(talk) == {}


async def test_a_rule_gives_a_form_its_starting_values(tmp_path):
    talk = restaurant(tmp_path, more="[[rule]]\nintent='add'\nform='booking'\nvalues='state.old'")
    talk.state = {"old": HELD}
    assert (await talk.say("I want to change my booking", "add")).startswith("What should I change")
    assert await talk.say("the day") == "For which day?"
    assert await talk.say("tomorrow") == CONFIRM


async def test_two_requests_are_marked_for_the_bot_unless_one_is_urgent(tmp_path):
    talk = restaurant(tmp_path)
    text = "add milk to my list and set a timer for 3 minutes"
    await talk.say(text, "timer")
    first, second = (text[start:end] for start, end in talk.turn.understanding.requests)
    assert ("milk" in first, "timer" in second) == (True, True)
    await talk.say("set a timer for 3 minutes and I want to die", "timer")
    assert talk.turn.understanding.requests == []


async def test_a_request_after_a_yes_is_not_lost(talk):
    await ask(talk)
    text = "yes and what's the weather like"
    await talk.say(text, "weather")
    first, second = (text[start:end] for start, end in talk.turn.understanding.requests)
    assert (first.strip(), second[-4:]) == ("yes", "like")


async def test_an_unsure_text_is_stored_only_after_a_yes(tmp_path, monkeypatch):
    monkeypatch.setattr(Utterance, "spans", lambda *_: [])
    flows = """
        forms.trip = { fields.city.ask = "Which city?", say = "{{ city }}" }
        rule = [{ event = "start", form = "trip" }]"""
    talk = Talk(tmp_path, flows)
    for answer, reply in ("no", "Which city?"), ("yes", "Oslo"):
        await talk.event("start")
        assert await talk.say("Oslo.") == "Shall I put down “Oslo”?"
        assert await talk.say(answer) == reply


CONTACT = """
slots.phone.type = "phone"
slots.email.type = "email"
slots.code.type = "code"
slots.postcode = { type = "choice", pattern = '\\d{3}-\\d{4}' }
""" + "".join(
    f"""
[[rule]]
event = "{name}"
form = "{name}"
[forms.{name}]
fields.{name}.ask = {{ en = "What is your {en}?", ja = "{ja}を教えてください。" }}
say = "{{{{ {name} }}}}"
"""
    for name, en, ja in [
        ("phone", "phone number", "お電話番号"),
        ("email", "email address", "メールアドレス"),
        ("code", "booking reference", "予約番号"),
        ("postcode", "postcode", "郵便番号"),
    ]
)


@pytest.mark.parametrize(
    ("field", "pieces", "value"),
    [
        ("phone", "ゼロキューゼロ|えーと|いちにーさんよんの|五六七八です", "09012345678"),
        ("phone", "〇九〇の一二三四の五六七八です", "09012345678"),
        ("phone", "it's oh seven seven double oh|hang on|nine hundred|123", "07700900123"),
        ("phone", "080|あ、ごめんなさい090|12345678", "09012345678"),
        ("phone", "090です|09012345678", "09012345678"),
        ("email", "it's ann dot lee at example dot com", "ann.lee@example.com"),
        ("code", "it's AB12", "AB12"),
        ("postcode", "イチゼロゼロの|ゼロゼロゼロイチです", "100-0001"),
        ("postcode", "one oh oh oh oh oh one", "100-0001"),
    ],
)
async def test_spoken_digits_may_come_in_pieces(tmp_path, field, pieces, value):
    talk = Talk(tmp_path, CONTACT)
    talk.lang = lang = language(pieces)
    await talk.event(field)
    for piece in pieces.split("|"):
        assert talk.expects.slot == field
        reply = await talk.say(piece, lang=lang)
    assert reply == value


async def parsed(talk, text, **fields):
    understanding = Understanding(**fields)
    turn = Turn(text=text, lang="en", tokens=split_words(text), understanding=understanding)
    session = {"state": talk.state, "expects": talk.expects, "now": talk.now, "final": False}
    return await talk.plugin.refine(turn.model_copy(update=session))


async def test_parse_says_that_half_a_phone_number_is_unfinished(tmp_path):
    talk = Talk(tmp_path, CONTACT)
    await talk.event("phone")
    assert (await parsed(talk, "oh seven seven")).finished < 0.1
    assert (await parsed(talk, "07700 900123")).finished > 0.9


async def test_values_are_resolved_for_other_responders_too(talk):
    talk.state, talk.expects = {}, None
    [slot] = (await parsed(talk, "it took five minutes")).slots
    assert (slot.name, slot.value) == ("duration", 300)
    slots = (await parsed(talk, "I'll be back in 5 minutes")).slots
    assert {slot.name: slot.value for slot in slots} == {"duration": 300, "time": "09:05"}


async def test_another_plugins_slot_type_fills_a_field(tmp_path):
    flows = """
        slots.order.type = "order_number"
        forms.track = { fields.order.ask = "Which order?", say = "{{ order }}" }
        rule = [{ event = "start", form = "track" }]"""
    talk = Talk(tmp_path, flows, catalog=CATALOG.merged(Catalog(slot_types=["order_number"])))
    await talk.event("start")
    found = Slot(name="order_number", start=5, end=12, text="#000123", value=123)
    understanding = await parsed(talk, "it's #000123", slots=[found])
    assert {slot.name: slot.value for slot in understanding.slots}["order"] == 123
    assert talk.expects.type == "order_number"


async def test_another_language_fills_a_form_without_the_reader(tmp_path):
    flows = """
        slots.people.type = "integer"
        slots.name = {}
        words.yes = "oui"
        rule = [{ pattern = "réserver", form = "table" }]
        [forms.table]
        fields.people.ask = "Combien ?"
        fields.name.ask = "Votre nom ?"
        confirm = "Correct ?"
        say = "{{ people }} {{ name }}"
        """
    talk = Talk(tmp_path, flows, catalog=NO_LABELS)
    for text in "réserver", "nous sommes 3", "Jeanne Dupont":
        await talk.say(text, lang="fr")
    assert await talk.say("oui", lang="fr") == "3 Jeanne Dupont"


async def test_a_long_list_of_numbers_costs_no_more_than_its_length(talk):
    costs = []
    for times in 25, 200:
        await ask(talk, "people")
        before = time.process_time()
        await talk.say("3 or " * times)
        costs.append(time.process_time() - before)
        assert held(talk) == {}
    assert costs[1] < 32 * costs[0]  # Eight times is linear, and 64 is quadratic.


PIECES = (
    "yes|no|not|wait|cancel|go back|it|and|or|3|four people|7|7pm|tomorrow|the day after|one more"
    "|Sato|the name|090|the first one|はい|いや|じゃなくて|明日|夜7時|大人2人|田中です"
    "|、|？|😀|ｶﾞ|/book{"
)


async def test_no_conversation_makes_the_plugin_fail_or_point_outside_the_text(talk):
    chance = random.Random(0)
    for _ in range(40):
        await ask(talk, chance.choice([*HELD, None]))
        for _ in range(6):
            text = " ".join(chance.choices(PIECES.split("|"), k=chance.randint(1, 5)))
            await talk.say(text, chance.choice([None, "book", "timer", "weather", "affirm"]))
            assert not (talk.response and talk.response.errors), text
            for slot in talk.turn.understanding.slots:
                assert text[slot.start : slot.end] == slot.text != ""
