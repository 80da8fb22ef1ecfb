import random

import pytest
from dialogue_line.messages import LONGEST_TEXT, split

from dialogue import UserError


def test_each_user_is_answered_in_a_session_of_their_own(bot, line):
    assert [line.say("count", user=user) for user in ("U1", "U1", "U2")] == ["1", "2", "1"]


def test_it_names_a_secret_that_is_missing(start, monkeypatch):
    monkeypatch.delenv("LINE_CHANNEL_SECRET")
    with pytest.raises(UserError, match="LINE_CHANNEL_SECRET"):
        start()


def test_only_a_signed_webhook_runs_a_turn(bot, line):
    assert line.post(line.event("count"), secret="another") == 403
    assert line.post(body=b"[]") == 400
    assert line.post(body=b" " * (2**20 + 1)) == 413
    assert line.post() == 200  # The console's Verify button sends no events.
    assert line.say("count") == "1"


def test_an_event_that_comes_again_runs_once_and_is_answered_once(start, line):
    bot, event = start(), line.event("count")
    assert line.post(event, event) == 200
    bot.stop()
    start()
    assert line.post(event | {"deliveryContext": {"isRedelivery": True}}) == 200
    assert [line.next_text()[1], line.say("count")] == ["1", "2"]


def test_a_slow_turn_does_not_hold_up_the_webhook_and_keeps_its_place(bot, line):
    assert line.post(line.event("hold"), line.event("next")) == 200
    assert line.delivered.empty()
    bot.say("release")
    assert [line.next_text()[1] for _ in range(2)] == ["You said hold", "You said next"]


def test_a_reply_whose_token_has_expired_is_pushed(bot, line):
    line.post(line.event("hi", replyToken="expired"))
    assert line.next_text() == ("U1", "You said hi")


def test_a_reply_that_arrived_despite_an_error_is_not_sent_twice(bot, line):
    line.lost_answers = 1
    assert [line.say("count"), line.say("count")] == ["1", "2"]


def test_a_long_reply_is_split_and_what_does_not_fit_is_pushed(bot, line):
    line.post(line.event("long"))
    assert [line.next_text(), line.next_text()] == [("reply", "🍵" * 12_500), ("U1", "🍵" * 2500)]


def test_pieces_fit_and_join_to_the_text():
    chance = random.Random(0)
    for _ in range(50):
        alphabet = chance.sample("a𠮷あ 。\n", chance.randint(1, 6))
        text = "".join(chance.choices(alphabet, k=chance.randint(2000, 12_000)))
        pieces = list(split(text))
        assert "".join(pieces) == text
        assert max(len(piece.encode("utf-16-le")) for piece in pieces) <= 2 * LONGEST_TEXT
    assert [len(piece) for piece in split("a" * 3000 + ". b " + "c" * 3000)] == [3002, 3002]


def test_a_text_that_is_too_long_for_the_bot_is_told_so(bot, line):
    assert "too long" in line.say("a" * 1001)


def test_options_become_quick_replies_that_send_their_payloads(bot, line):
    line.post(line.event("ask"))
    [message] = line.next()[1]
    action = message["quickReply"]["items"][12]["action"]
    assert (action["label"], action["displayText"]) == ("12 " + "長" * 16 + "…", "12 " + "長" * 30)
    assert line.say(type="postback", postback={"data": action["data"]}) == "You said /pick12"


def test_other_events_reach_the_bot_and_silence_sends_nothing(bot, line):
    line.post(
        line.event(message={"type": "sticker"}),
        line.event("count", mode="standby"),
        line.event(type="unfollow", replyToken=None),
    )
    assert line.say(type="follow") == "event follow"


def mentioning(text):
    mention = {"index": 2, "length": 5, "type": "user", "isSelf": True}
    return {"type": "text", "text": f"  @🍵ot {text}", "mention": {"mentionees": [mention]}}


def test_in_a_group_it_answers_mentions_and_the_member_whom_it_asked(bot, line):
    line.post(line.event("chatter", group="C1"))
    line.post(line.event(group="C1", message=mentioning("ask")))
    [message] = line.next()[1]
    assert {item["action"]["type"] for item in message["quickReply"]["items"]} == {"message"}
    line.post(line.event("chatter", group="C1", user="U2"))
    assert line.say("count", group="C1") == "1"
    assert line.say(group="C1", user="U2", message=mentioning("count")) == "1"
    assert line.say("count") == "1"


def test_a_timer_is_pushed_to_its_chat(bot, line):
    line.say(group="C1", message=mentioning("remind"))
    bot.advance(60)
    assert line.next_text() == ("C1", "event tea")


def test_a_timer_waits_through_an_outage_and_a_restart_and_comes_once(start, line):
    bot = start()
    line.say("remind")
    line.outage = 429
    bot.advance(60)
    assert line.refused.wait(20)
    bot.stop()
    line.outage, line.lost_answers = None, 1
    start()
    assert line.next_text() == ("U1", "event tea")
    assert line.say("count") == "1"
