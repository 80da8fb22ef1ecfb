import sqlite3
from contextlib import closing

PARKING = "where can I leave my car"


def test_declined_turns_are_grouped_by_meaning_and_the_commonest_come_first(desk):
    for text in "tell me about quasars", "What is the wifi password?", "what is the WIFI password":
        desk.visit(text)
    desk.visit("what's the password for the wifi")
    desk.visit("When are you open?")
    found = desk.json("review")
    assert (found["turns"], found["sessions"], found["shares"]["answered"]) == (5, 5, 0.2)
    assert [list(group["texts"].values()) for group in found["groups"]] == [[2, 1], [1]]
    assert [one["turns"] for one in found["unanswered"]] == [3, 1]


def test_a_pick_from_an_offer_is_suggested_and_not_learnt(desk):
    offer, _ = desk.visit(PARKING, "yes")
    assert offer.outcome == "offered"
    [group] = desk.json("review")["groups"]
    assert group["texts"] == {PARKING: 1}
    assert group["suggestions"][0] == {"label": "parking", "why": "picked ×1"}
    assert not (desk.folder / "corrections.jsonl").exists()


def test_what_the_user_does_next_points_back_at_the_turn_that_went_wrong(desk):
    desk.visit(PARKING, "no")
    desk.visit("When are you open?", "when are you open")
    desk.visit("Can I bring my dog?", "Is there a car park?")
    desk.visit("book", "let me talk to a person", "my card's PIN is 1234")
    reply = desk.bot.say("駐車場はありますか")
    for data in {"turn": [1]}, {}, {"turn": reply.id, "rating": "down"}:
        desk.bot.event("feedback", data)
    trouble = desk.trouble()
    assert trouble.pop("let me talk to a person") == {"handed over"}
    assert trouble == {
        PARKING: {"offer refused"},
        "When are you open?": {"rephrased"},
        "駐車場はありますか": {"thumbs down"},
    }


def test_the_summary_says_where_a_form_loses_people(desk):
    desk.visit("book", "40", "4", "090-1234-5678", "yes")
    desk.visit("book", "2", "ask Vivian Smith")
    desk.visit("book", "cancel", "tell me about quasars")
    found = desk.json("review")
    assert found["forms"]["booking"] == {
        "started": 3,
        "completed": 1,
        "questions": {
            "people": {"asked": 3, "failed": 1, "left": 1},
            "phone": {"asked": 2, "failed": 1, "left": 1},
            "(confirmation)": {"asked": 1, "failed": 0, "left": 0},
        },
    }
    assert found["unanswered"] == [{"text": "tell me about quasars", "turns": 1}]


def test_a_store_of_format_1_gives_its_declined_turns_and_no_answer_to_a_form(desk):
    desk.visit("sign", "Vivian", "tell me about quasars", "who am I", "who am I")
    with closing(sqlite3.connect(desk.config.state / "sessions.db")) as db, db:
        db.execute(
            "UPDATE dialogue_turns SET answer = json_remove(answer, '$.outcome', '$.expects')"
        )
    found = desk.json("review")
    assert (found["turns"], found["outcomes"]["answered"]) == (5, 4)
    assert found["unanswered"] == [{"text": "tell me about quasars", "turns": 1}]
    assert "Vivian" not in str(found)


def test_personal_details_reach_neither_the_list_nor_the_export(desk):
    desk.visit("book", "2", "ask Vivian Smith", "090-1234-5678", "yes", "tell me about quasars")
    replies = desk.visit("sign", "my name is Vivian", "who am I", "tell me about pulsars")
    assert replies[2].text == "You are Vivian."
    desk.visit("fax ０３－１２３４－５６７８ or vivian@smith.example about 2027-01-04 \x1b[2J")
    listed = desk.run("review", "--json", "--export", desk.folder / "out.csv")[1]
    for output in listed, desk.run("review")[1], (desk.folder / "out.csv").read_text():
        assert "quasars" in output and "name@example.com" in output and "2027-01-04" in output
        assert not any(part in output.lower() for part in ("vivian", "5678", "５６７８", "\x1b"))
