"""Offering a table's entries, and what buttons send."""

import pytest

from dialogue import Catalog
from tests.dialogue_plugins.flows.harness import NO_LABELS, Talk
from tests.dialogue_plugins.flows.restaurant import HELD, ask, held, restaurant

SHEET = """text,intent,response
How do I renew my passport?,renew,Online.
How much is a passport?,fee,Ten pounds.
Where do I report a lost passport?,lost,To the police.
ごみの日はいつですか？,ごみ,月曜です。
"""
CATALOG = Catalog(labels={"intent": ["renew", "fee", "lost", "ごみ", "chat"]})


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "faq.csv").write_text(SHEET, encoding="utf-8")
    return Talk(tmp_path, "", catalog=CATALOG, answers={"data": ["faq.csv"]}, hand_over=True)


@pytest.mark.parametrize(
    ("text", "reply", "outcome"),
    [
        ("/fee", "Ten pounds.", "picked"),
        ("2", "Ten pounds.", "picked"),
        ("3番", "To the police.", "picked"),
        ("number three please", "To the police.", "picked"),
        ("the first one", "Online.", "picked"),
        ("How much is a passport", "Ten pounds.", "picked"),
        ("the lost one", "To the police.", "picked"),
        ("none of those", "Sorry about that. Could you put it another way?", "declined"),
        ("どれでもないです", "失礼しました。別の言い方で教えていただけますか？", "declined"),
        ("/ごみ", "月曜です。", "answered"),
    ],
)
async def test_candidates_are_offered_and_picked_or_refused(talk, text, reply, outcome):
    await talk.say("passport", offer=["renew", "chat", "fee", "lost", "ごみ"])
    assert talk.response.outcome == "offered"
    assert [(option.title, option.payload) for option in talk.expects.options] == [
        ("How do I renew my passport", "/renew"),
        ("How much is a passport", "/fee"),
        ("Where do I report a lost passport", "/lost"),
    ]
    assert (await talk.say(text), talk.response.outcome) == (reply, outcome)
    if outcome == "picked":
        assert f",{talk.turn.label()},{reply}" in SHEET


async def test_a_word_that_every_title_has_picks_none(talk):
    await talk.say("passport", offer=["renew", "fee"])
    assert await talk.say("my passport") is None


async def test_a_yes_takes_a_single_entry_in_the_language_that_it_has(talk):
    assert await talk.say("bins", offer=["ごみ"]) == "Do you mean “ごみの日はいつですか”?"
    assert await talk.say("yes") == "月曜です。"


async def test_three_refused_offers_hand_over(talk):
    for _ in range(3):
        await talk.say("passport", offer=["renew", "fee"])
        await talk.say("no")
    assert talk.response.outcome == "handed_over"


def test_flows_with_no_slots_or_forms_do_not_refine(talk, tmp_path):
    assert not talk.refines
    assert restaurant(tmp_path).offered.plain_intents == ["affirm", "danger", "deny", "greet"]


async def test_a_payload_needs_no_understander_and_its_values_are_checked(tmp_path):
    flows = """
        slots.size = { type = "choice", values = { large = ["big"] } }
        slots.count.type = "integer"
        rule = [{ intent = "order", say = "{{ count }}/{{ size }}" }]"""
    talk = Talk(tmp_path, flows, catalog=NO_LABELS)
    assert await talk.say('/order{"size": "big", "count": 2}') == "2/large"
    assert await talk.say('/order{"size": "huge", "count": "lots", "other": 1}') == "/"
    for text in "/other", '/order{"size"', "/order" + "[" * 900:
        assert await talk.say(text) is None


async def test_payloads_answer_a_form_or_interrupt_it(tmp_path):
    talk = restaurant(tmp_path)
    await ask(talk, "name")
    assert await talk.say("/weather") == "Sunny. Under what name?"
    await talk.say('/inform{"name": "Sato"}')
    assert held(talk) == HELD
    assert await talk.say("/affirm") == "Booked: 1."


async def test_data_is_filled_in_and_goes_with_its_variant(tmp_path):
    flows = """
        [[rule]]
        intent = "weather"
        say = ["One", "Two"]
        data = [
          { buttons = [{ payload = '/untrained{"city": "{{ city }}"}' }], no = "{{ none }}" },
          { hours = "{{ [1, 2] }}" },
        ]
        [[rule]]
        intent = "untrained"
        say = "{{ city }}"
        """
    talk = Talk(tmp_path, flows)
    await talk.say("in [Oslo](city)", "weather")
    assert talk.response.data == {"buttons": [{"payload": '/untrained{"city": "Oslo"}'}]}
    await talk.say("weather", "weather")
    assert talk.response.data == {"hours": [1, 2]}
    assert await talk.say('/untrained{"city": "Rome"}') == "Rome"


async def test_the_reader_is_left_alone_where_it_can_change_nothing(talk, tmp_path, monkeypatch):
    monkeypatch.setattr("dialogue_models.reader.model.Reader.read", None)
    assert await talk.say("I would like to know how much a new passport is", "fee") == "Ten pounds."
    booking = restaurant(tmp_path)
    assert await booking.say("hello there", "greet") == "Hello."
    await ask(booking, "people")
    assert await booking.say("4") == "For which day?"
    staffed = restaurant(tmp_path, more="[[rule]]\nintent='add'\nhand_over=true", hand_over=True)
    assert await staffed.say("I watched a lovely film with my sister", "chat") is None
