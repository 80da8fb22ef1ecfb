import json

import pytest
import zmq

from dialogue.client import BotError
from tests.bots import Wire, eventually, puppet_config


def test_the_least_message_gets_a_whole_reply(wire):
    reply = wire.ask("こんにちは", unknown_field=1)
    assert reply["type"] == "reply"
    assert (reply["text"], reply["lang"], reply["source"]) == ("こんにちは", "ja", "puppet")
    assert reply["understanding"]["labels"]["intent"] == {"name": "こんにちは", "confidence": 0.9}
    assert reply["session"] and reply["id"]
    assert set(reply["timings"]) == {
        "tokenize:japanese",
        "understand:puppet",
        "respond:puppet",
        "store",
    }


def test_without_a_session_the_connection_is_the_session(bot, wire):
    assert [wire.ask("count")["text"] for _ in range(2)] == ["1", "2"]
    with Wire(bot.endpoint) as other:
        assert other.ask("count")["text"] == "1"


def test_a_session_runs_in_order_while_others_go_on(bot, wire, tmp_path):
    wire.send("wait gate")
    for _ in range(20):
        wire.send("count")
    assert bot.say("count").text == "1"
    (tmp_path / "gate").touch()
    assert [wire.receive()["text"] for _ in range(21)] == ["waited", *map(str, range(1, 21))]


def test_a_full_queue_answers_busy(start_bot, tmp_path):
    bot = start_bot(puppet_config(top="limits.queue = 16"))
    with Wire(bot.endpoint) as wire:
        for id in range(17):
            wire.send("wait gate", id=id)
        refusal = wire.receive()
        assert (refusal["id"], refusal["code"]) == (16, "busy")
        (tmp_path / "gate").touch()
        assert [wire.receive()["id"] for _ in range(16)] == list(range(16))


def test_an_ambiguous_utterance_keeps_the_sessions_language(bot):
    texts = ["hello there", "OK", "3", "こんにちは", "OK", "3"]
    assert [bot.say(text).lang for text in texts] == ["en"] * 3 + ["ja"] * 3


@pytest.mark.parametrize(("stated", "lang"), [("en-US", "en"), ("JA", "ja"), ("fr", "ja")])
def test_a_stated_language_counts_if_the_bot_has_it(bot, stated, lang):
    assert bot.say("こんにちは", lang=stated).lang == lang


def test_when_everyone_abstains_the_fallback_answers_in_the_users_language(start_bot):
    bot = start_bot(puppet_config(top='fallback.unknown.en = "Eh?"'))
    english, japanese = bot.say("pass on this"), bot.say("pass これはなんですか")
    assert (english.source, english.text) == ("fallback", "Eh?")
    assert japanese.text.startswith("すみません")


def test_a_turn_sent_again_runs_once(bot, tmp_path):
    assert bot.say("count", id="a").text == bot.say("count", id="a").text == "1"
    assert bot.say("count", id="b").text == "2"
    with pytest.raises(BotError, match="id_conflict"):
        bot.say("other", id="a")


def test_a_turn_sent_again_joins_the_running_one(bot, wire, tmp_path):
    wire.send("wait gate", session="s", id="a")
    eventually((tmp_path / "gate.waiting").exists)
    with Wire(bot.endpoint) as other:
        other.send("wait gate", session="s", id="a")
        assert other.ask("else", session="s", id="a")["code"] == "id_conflict"
        (tmp_path / "gate").touch()
        assert wire.receive() == other.receive()
    assert len((tmp_path / "gate.waiting").read_text().splitlines()) == 1


def test_sessions_outlive_the_bot(start_bot):
    first = start_bot(puppet_config())
    first.say("count", id="a")
    first.stop()
    second = start_bot(puppet_config())
    assert [second.say("count", id=id).text for id in "ab"] == ["1", "2"]


def test_reset_clears_the_session(bot):
    bot.say("count")
    bot.client.reset()
    assert bot.say("history").text == "[]"
    assert bot.state() == {}


def test_history_is_bounded(start_bot):
    bot = start_bot(puppet_config(top="history = 2"))
    for text in "abc":
        bot.say(text)
    assert json.loads(bot.say("history").text) == [["b", "b"], ["c", "c"]]


def test_an_event_runs_a_turn_without_speech(bot):
    assert bot.client.event("visitor", {"door": 2}).text == 'event visitor {"door": 2}'


def test_parse_runs_no_responder(bot, tmp_path):
    parsed = bot.client.parse("count SHEEP")
    assert [token.text for token in parsed.tokens] == ["count", "sheep"]
    assert parsed.understanding.labels["intent"].name == "count"
    assert not (tmp_path / "actions").exists()


def test_req_gets_exactly_one_answer_to_everything(bot):
    with Wire(bot.endpoint, zmq.REQ, req_correlate=True) as wire:
        assert wire.ask("cou", final=False)["type"] == "ack"
        assert wire.ask("x" * 2000, final=False)["code"] == "too_large"
        assert wire.ask("count", stream=True)["type"] == "reply"
        assert wire.ask(type="subscribe")["code"] == "bad_message"
        assert wire.ask(type="cancel", delivered=0)["type"] == "ack"
        assert wire.ask(type="reset")["type"] == "ack"
        assert wire.ask("count")["text"] == "1"


def test_a_reset_sent_again_doesnt_clear_later_turns(wire):
    for count in "12":
        assert wire.ask(type="reset", id="r")["type"] == "ack"
        assert wire.ask("count")["text"] == count


def test_a_late_copy_of_an_interruption_cancels_nothing(wire, tmp_path):
    wire.ask("hi", id="a", interrupt=True)
    wire.send("wait gate")
    wire.send("count")
    wire.send("hi", id="a", interrupt=True)
    wire.ask(type="subscribe")
    (tmp_path / "gate").touch()
    assert [wire.receive()["text"] for _ in range(3)] == ["waited", "1", "hi"]


def test_one_connection_cant_take_all_the_room(start_bot, tmp_path):
    bot = start_bot(puppet_config(top="limits = { queue = 16, turns = 40 }"))
    with Wire(bot.endpoint) as wire:
        for number in range(40):
            wire.send("wait gate", session=f"s{number}")
        assert {wire.receive()["code"] for _ in range(20)} == {"busy"}
        assert bot.say("count").text == "1"
        (tmp_path / "gate").touch()
