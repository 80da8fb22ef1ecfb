import pytest

from tests.dialogue_plugins.flows.harness import Talk

FLOWS = """
[slots]
people = { type = "integer", words = ["people", "人", "名"] }
day = { type = "date" }
time = { type = "time", hours = [11, 22] }
duration = { type = "duration" }

[[rule]]
intent = "book"
form = "booking"

[forms.booking]
fields.people.ask = { en = "How many?", ja = "何名ですか？" }
fields.people.check = "1 <= people <= 8"
fields.people.invalid = "Up to eight."
fields.day = { ask = "Day?", check = "day >= today" }
fields.time.ask = "Time?"
fields.name.ask = "Name?"
confirm = "{{ people }} {{ day }} {{ time }} {{ name }}?"
set.booked = "[people, day, time, name]"
say = "Booked."
cancelled = "Dropped."

[[rule]]
intent = "timer"
form = "timer"

[forms.timer]
fields.duration.ask = "How long?"
timer = { after = "duration", event = "ring" }
say = "Set."

[[rule]]
event = "ring"
say = "Ring: {{ duration | duration }}."

[[rule]]
intent = "weather"
say = "Sunny."

[[rule]]
intent = ["greet", "affirm", "deny"]
say = "Hello."

[[rule]]
pattern = ["want to die", "死にたい"]
urgent = true
say = "Please call for help."
"""
ANSWERS = ["3", "明日", "at 7", "Sato"]
QUESTIONS = ["How many?", "Day?", "Time?", "Name?", "3 2027-01-05 19:00 Sato?"]


@pytest.fixture
def talk(tmp_path):
    return Talk(tmp_path, FLOWS)


async def asked(talk, question):
    """Fill the form until it asks the question of that number."""
    talk.state, talk.history, talk.expects = {}, [], None
    reply = await talk.say("book a table", "book")
    for text in ANSWERS[:question]:
        reply = await talk.say(text)
    assert reply == QUESTIONS[question]


def values(talk):
    return talk.state["flows"]["forms"][-1].get("values", {})


async def wrong_replies(talk, question, expected, *label):
    """The texts, each said in a fresh form, that aren't answered as expected."""
    wrong = {}
    for reply, texts in expected.items():
        for text in texts.split("|"):
            await asked(talk, question)
            if (actual := await talk.say(text, *label)) != reply:
                wrong[text] = actual
    return wrong


async def test_bare_answers_out_of_scope_fill_a_form(talk):
    await asked(talk, 4)
    assert await talk.say("yes") == "Booked."
    assert talk.state["booked"] == [3, "2027-01-05", "19:00", "Sato"]
    assert await talk.say("yes") is None


@pytest.mark.parametrize(
    "text",
    [
        "Book a table for four tomorrow at half past seven",
        "book [tomorrow](name) at [7](people):30 for four",
        "明日の夜7時半に4人で予約したい",
        "明日の夜[7時半](time)に[四](people)名で予約",
    ],
)
async def test_one_utterance_fills_several_fields_whatever_was_tagged(talk, text):
    assert await talk.say(text, "book") == "Name?"
    assert {slot.name: slot.value for slot in talk.turn.understanding.slots}.items() >= {
        ("people", 4),
        ("day", "2027-01-05"),
        ("time", "19:30"),
    }


async def test_a_bare_answer_beats_a_confident_intent_and_a_wrong_tag(talk):
    await asked(talk, 0)
    assert await talk.say("[3](time)", "timer") == "Day?"
    assert await talk.say("明日でお願いします", "weather") == "Time?"
    assert await talk.say("[7](people)", "greet") == "Name?"
    assert values(talk) == {"people": 3, "day": "2027-01-05", "time": "19:00"}


async def test_the_language_may_change_midway(talk):
    await asked(talk, 0)
    assert await talk.say("もう一度言って") == "何名ですか？"


async def test_a_confirmation_takes_yes_no_and_cancel_in_both_languages(talk):
    change = talk.plugin._flows.phrases["change"]
    expected = {
        "Booked.": "yes|Yes, please.|yep that's right|OK|sounds good|go ahead|that's fine|はい|うん"
        "|はい、お願いします|それでいいです|大丈夫です|間違いありません|お願いします"
        "|ええ、合ってます"
        "|yes, 3 people|はい、3人で|no problem|問題ないです|はい、変更ないです",
        change["*"][0]: "no|No, that's wrong.|not quite|that's not right|that is not fine|nope",
        change["ja"][0]: "いいえ|違います|いや、ちがう|間違ってます|大丈夫じゃない|変更したい",
        "Dropped.": "cancel|never mind|no, cancel it|forget it|cancel the booking|やっぱりやめます"
        "|キャンセルで|予約をキャンセルして|やめておきます|stop",
        "Take your time. " + QUESTIONS[4]: "wait a minute|ok wait|yes, hang on",
        "ごゆっくりどうぞ。" + QUESTIONS[4]: "ちょっと待って|はい、ちょっと待って",
    }
    assert not await wrong_replies(talk, 4, expected)


async def test_a_correction_changes_one_value_and_confirms_again(talk):
    expected = {
        "4 2027-01-05 19:00 Sato?": "いや、4人で|no, four people|make it 4|3人じゃなくて4人"
        "|4, not 3"
        "|yes but for four|not 3 people, 4|人数を4人に変更"
        "|3人から4人に変更して"
        "|sorry, there will be four of us",
        "3 2027-01-05 20:00 Sato?": "no, at 8|やっぱり8時で|7時ではなく8時です"
        "|change the time to 8|can you make it 8pm?|change it from 7pm to 8pm",
        "3 2027-01-08 19:00 Sato?": "actually Friday|明日じゃなくて金曜|Friday, not tomorrow",
        "3 2027-01-05 19:00 Kato?": "no, the name is Kato|名前はKatoです|change the name to Kato"
        "|no, [Kato](name)|not [Sato](name), [Kato](name)",
        "Name?": "change the name|the name is wrong|the name's wrong|名前が違います",
    }
    assert not await wrong_replies(talk, 4, expected)
    assert not await wrong_replies(talk, 4, expected, "deny")


async def test_a_correction_is_taken_while_another_field_is_asked(talk):
    for question in 1, 2, 3:
        for text in "いや、4人で", "sorry, there will be 4 of us", "4 people":
            await asked(talk, question)
            assert await talk.say(text) == QUESTIONS[question], text
            assert values(talk)["people"] == 4


async def test_after_a_no_the_user_can_name_the_field_and_a_yes_does_not_finish(talk):
    await asked(talk, 4)
    await talk.say("no")
    assert await talk.say("the time") == "Time?"
    assert await talk.say("8") == "3 2027-01-05 20:00 Sato?"
    await talk.say("no")
    assert await talk.say("yes") == "3 2027-01-05 20:00 Sato?"


async def test_free_text_loses_its_polite_frame(talk):
    expected = {
        "3 2027-01-05 19:00 田中?": "田中|田中です。|田中と申します|えーと、田中でお願いします"
        "|名前は田中です",
        "3 2027-01-05 19:00 Ann Lee?": "Ann Lee|It's Ann Lee, thanks|my name is Ann Lee."
        "|I'm Ann Lee",
        "4 2027-01-05 19:00 田中?": "田中です、4人で",
        "3 2027-01-05 19:00 Will Smith?": "Will Smith|Will [Smith](name)",
        "3 2027-01-05 19:00 田中太郎?": "[田中](name)太郎です|田中太郎で",
    }
    assert not await wrong_replies(talk, 3, expected)


async def test_free_text_does_not_swallow_a_digression(talk):
    expected = {"Sunny. Name?": "what's the weather tomorrow?|明日の天気は|tell me the weather"}
    assert not await wrong_replies(talk, 3, expected, "weather")
    assert not await wrong_replies(talk, 3, {"Sunny. Name?": "is it sunny"}, "weather", 0.5)
    unclear = {"Sorry, I didn't get that. Name?": "why do you ask?|I don't know|yes"}
    assert not await wrong_replies(talk, 3, unclear)
    assert values(talk) == {"people": 3, "day": "2027-01-05", "time": "19:00"}


async def test_a_name_is_taken_when_the_classifier_is_unsure_or_it_is_plainly_given(talk):
    assert not await wrong_replies(talk, 3, {QUESTIONS[4]: "Sato"}, "greet", 0.6)
    assert not await wrong_replies(talk, 3, {QUESTIONS[4]: "my name is Sato|[Sato](name)"}, "greet")


async def test_small_talk_is_no_name_but_a_word_that_is_taken_for_small_talk_is(talk):
    for text in "I like turtles", "book a table":
        await asked(talk, 3)
        assert (await talk.say(text, "chat")).endswith("Name?")
        assert await talk.say(text, "chat") == f"3 2027-01-05 19:00 {text}?"
    assert not await wrong_replies(talk, 3, {QUESTIONS[4]: "Sato"}, "chat")


async def test_cancelling_ends_the_form_only_if_it_is_about_the_form(talk):
    expected = {"Dropped.": "cancel the booking", "Sunny. Day?": "cancel the forecast"}
    assert not await wrong_replies(talk, 1, expected, "weather")


async def test_a_pattern_interrupts_unless_the_text_is_plainly_an_answer(tmp_path):
    talk = Talk(tmp_path, FLOWS + "[[rule]]\npattern = 'sato'\nsay = 'Hi.'")
    await asked(talk, 3)
    assert await talk.say("Sato") == "Hi. Name?"
    assert await talk.say("my name is Sato") == QUESTIONS[4]


async def test_a_date_in_a_digression_is_not_an_answer(talk):
    await asked(talk, 1)
    assert await talk.say("明日の天気を教えて", "weather") == "Sunny. Day?"
    assert values(talk) == {"people": 3}


async def test_a_form_waits_for_another_form_and_for_a_timer(talk):
    await asked(talk, 1)
    assert await talk.say("set a timer", "timer") == "How long?"
    assert await talk.say("5") == "Set. Day?"
    [timer] = talk.timers
    assert timer.due == talk.now + 300
    assert await talk.event(timer.event.name, **timer.event.data) == "Ring: 5 minutes. Day?"


async def test_an_urgent_pattern_interrupts_and_drops_the_form(talk):
    for text in "I want to DIE", "もう、死に たい":
        await asked(talk, 3)
        assert await talk.say(text, "book") == "Please call for help."
        assert await talk.say("Sato") is None


async def test_a_refused_value_is_asked_for_again_and_the_others_are_kept(talk):
    assert await talk.say("book for 12 people tomorrow", "book") == "Up to eight. How many?"
    assert await talk.say("2") == "Time?"
    assert await talk.say("no, yesterday") == "Sorry, I can't accept that. Day?"


async def test_an_ordinal_does_not_move_the_date_while_the_time_is_asked(talk):
    await asked(talk, 2)
    assert await talk.say("the first") == "Sorry, I didn't get that. Time?"


async def test_a_field_with_many_values_splits_a_list(tmp_path):
    flows = """
        slots.item.many = true
        forms.add = { fields.item.ask = "What?", say = "{{ item | join('/') }}" }
        rule = [{ intent = "add", form = "add" }]"""
    talk = Talk(tmp_path, flows)
    tagged = "add [milk, eggs](item) and [mac and cheese](item)"
    assert await talk.say(tagged, "add") == "milk/eggs/mac and cheese"
    for text, reply in ("dog food, tea and jam", "dog food/tea/jam"), ("卵とお茶", "卵/お茶"):
        await talk.say("add to my list", "add")
        assert (await talk.say("add to my list", "add")).endswith("What?")
        assert await talk.say(text) == reply


async def test_a_vague_answer_is_asked_again_and_three_end_the_form(talk):
    await asked(talk, 0)
    assert await talk.say("3 or 4") == "Sorry, I didn't get that. How many?"
    assert await talk.say("2.5") == "Sorry, I didn't get that. How many?"
    assert "leave it" in await talk.say("lots")
    assert await talk.say("3") is None


async def test_an_ambiguous_date_or_time_is_asked_about(tmp_path):
    talk = Talk(tmp_path, FLOWS.replace(", hours = [11, 22]", ""))
    await asked(talk, 1)
    which = "Do you mean “Friday, January 8” or “Friday, January 15”?"
    assert await talk.say("next Friday") == which
    assert await talk.say("the 15th") == "Time?"
    for answer in "夜です", "the second one", "PM", "後者", "7:30 pm", "in the evening":
        assert await talk.say("at 7:30") == "Do you mean “7:30 AM” or “7:30 PM”?"
        assert await talk.say(answer) == "Name?", answer
        assert values(talk) == {"people": 3, "day": "2027-01-15", "time": "19:30"}


async def test_the_next_visitor_does_not_inherit_a_form(tmp_path):
    talk = Talk(tmp_path, FLOWS, forget=["guest"])
    await asked(talk, 1)
    talk.state |= {"guest": "Sato", "basket": ["tea"]}
    talk.now += 200
    await talk.event("ring")
    talk.now += 200
    assert await talk.say("nice day") is None
    assert await talk.say("tomorrow") is None
    assert await talk.say("book", "book") == "How many?"
    assert talk.state.keys() == {"basket", "flows"}


async def test_a_form_that_was_edited_away_is_dropped(talk, tmp_path):
    await asked(talk, 3)
    edited = Talk(tmp_path, FLOWS.replace('fields.name.ask = "Name?"', ""))
    edited.state = talk.state
    assert await edited.say("Sato") is None


TRIP = """
[slots]
start = { type = "date", words = ["from"] }
end = { type = "date", words = ["until", "to"] }
adults = { type = "integer", entity = "number", words = ["大人"] }
children = { type = "integer", entity = "number", words = ["child", "子供"] }
meals = { type = "boolean" }
seat = { type = "choice", intents = { affirm = "outside", deny = "inside" } }
note = { remember = true }

[[rule]]
intent = "book"
form = "trip"

[forms.trip]
fields.adults.ask = "Adults?"
fields.children.ask = "Children?"
fields.start.ask = "From?"
fields.end = { ask = "Until?", check = "end > start", validate = "actions.py:has_room" }
fields.meals = { ask = "Meals?", when = "children > 0", data = { buttons = ["yes", "no"] } }
fields.seat.ask = "Outside?"
fields.note = { ask = "Notes?", optional = true }
say = "{{ adults }}+{{ children }} {{ start }}/{{ end }} {{ meals }} {{ seat }} [{{ note }}]"
"""
HAS_ROOM = "def has_room(call): return call.slots['end'] < '2027-02'"


async def test_fields_of_one_type_are_told_apart_by_their_words_or_the_question(tmp_path):
    for text in "2 adults 1 child", "大人2人子供1人", "[2](number) adults and [1](number) child":
        talk = Talk(tmp_path, TRIP, HAS_ROOM)
        assert await talk.say(text, "book") == "From?", text
        assert values(talk) == {"adults": 2, "children": 1}
    assert await talk.say("tomorrow") == "Until?"
    assert await talk.say("no, Wednesday") == "Until?"
    assert await talk.say("tomorrow") == "Sorry, I can't accept that. Until?"
    assert await talk.say("March 3") == "Sorry, I can't accept that. Until?"
    assert await talk.say("Friday") == "Meals?"
    assert talk.response.data == {"buttons": ["yes", "no"]}
    assert await talk.say("いらないです") == "Outside?"
    assert await talk.say("I'd love to", "affirm") == "Notes?"
    assert await talk.say("特にないです") == "2+1 2027-01-06/2027-01-08 False outside []"


async def test_a_field_is_skipped_by_its_condition_or_a_remembered_value(tmp_path):
    talk = Talk(tmp_path, TRIP, HAS_ROOM)
    assert await talk.say("for [2](number)", "book") == "Adults?"
    await talk.say("2")
    await talk.say("0")
    assert await talk.say("from January 5 to January 8") == "Outside?"
    await talk.say("no")
    reply = await talk.say("2 pillows on Sunday")
    reply = await talk.say("yes") if talk.expects else reply
    assert reply.endswith("inside [2 pillows on Sunday]")
    await talk.say("1 adults, 0 children, from tomorrow until Friday", "book")
    assert (await talk.say("yes")).endswith("outside [2 pillows on Sunday]")
