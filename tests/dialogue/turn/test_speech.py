"""What a recogniser relies on: partials, confidence, streaming and barge-in."""

import json

import pytest

from dialogue.messages import Alternative, Seen
from tests.bots import PUPPET, Wire, eventually

TALKER = """
import asyncio
from dialogue import Response, hook

@hook
async def respond(turn):
    if turn.text.startswith("talk"):
        yield "one "
        yield "two "
        if turn.text == "talk forever":
            await asyncio.Event().wait()
        if turn.text == "talk and fail":
            raise ValueError
        yield Response(text="three", state={"talked": True})
"""


@pytest.fixture
def bot(start_bot):
    config = f"""
    languages = ["en"]
    plugins.talker.file = "talker.py"
    plugins.puppet.file = "{PUPPET}"
    """
    return start_bot(config, {"talker.py": TALKER})


def test_a_partial_gets_no_answer_and_changes_nothing(wire, tmp_path):
    wire.send("count", id="a", final=False)
    wire.send("x" * 2000, id="a", final=False)
    wire.send("", id="a", final=False)
    assert wire.ask("history", id="a")["text"] == "[]"
    assert not (tmp_path / "actions").exists()


def test_a_final_reuses_the_understanding_of_its_partial(bot, wire, tmp_path):
    wire.send("listen now", final=False)
    # Partials are understood one at a time, so a later one's start shows that the first is done.
    wire.send("listen next", final=False, session="other")
    understood = tmp_path / "understood"
    eventually(lambda: understood.exists() and "next" in understood.read_text())
    reply = wire.ask("listen now")
    assert reply["understanding"]["labels"]["intent"]["name"] == "listen"
    assert understood.read_text() == "listen now\nlisten next\n"


def test_only_the_newest_of_the_partials_that_pile_up_is_understood(wire, tmp_path):
    wire.send("ponder", final=False)
    eventually((tmp_path / "pondering").exists)
    for number in range(500):
        wire.send(f"listen {number}", final=False)
    wire.ask(type="cancel")  # Its answer shows that the bot has read them all.
    (tmp_path / "pondering").write_text("go\non\n")
    understood = tmp_path / "understood"
    assert eventually(lambda: understood.exists() and understood.read_text()) == "listen 499\n"


def test_low_confidence_asks_again_and_runs_no_action(bot, tmp_path):
    reply = bot.say("count", confidence=0.1)
    assert (reply.source, "again" in reply.text) == ("fallback", True)
    assert not (tmp_path / "actions").exists()


def test_unsure_alternatives_that_agree_are_enough(bot):
    heard = [Alternative(text=f"count {word}", confidence=0.25) for word in ("it", "in", "on")]
    assert bot.say("count it", alternatives=heard).text == "1"


def test_deltas_add_up_to_the_reply_and_come_only_when_asked_for(bot, wire):
    *deltas, reply = bot.client.stream("talk")
    assert [delta.text for delta in deltas] == ["one ", "two ", "three"]
    assert (reply.text, bot.state()) == ("one two three", {"talked": True})
    assert [answer.text for answer in bot.client.stream("plain")] == ["plain", "plain"]
    assert wire.ask("talk")["text"] == "one two three"


def test_a_stream_that_fails_keeps_what_it_said(bot):
    reply = bot.say("talk and fail")
    assert reply.text == "one two "
    assert reply.errors[0].startswith("talker: respond raised ValueError")


def test_barge_in_stops_generation_drops_the_queue_and_keeps_what_was_heard(wire, tmp_path):
    wire.send("talk forever", id="a", stream=True)
    assert [wire.receive()["text"] for _ in range(2)] == ["one ", "two "]
    wire.send("count", id="b")
    wire.send("history", id="c", interrupt=True, delivered=3)
    answers = {answer["id"]: answer for answer in (wire.receive() for _ in range(3))}
    assert answers["a"]["code"] == answers["b"]["code"] == "cancelled"
    assert json.loads(answers["c"]["text"]) == [["talk forever", "one"]]
    assert not (tmp_path / "actions").exists()


def test_cancel_never_stops_a_started_action(wire, tmp_path):
    wire.send("wait gate")
    eventually((tmp_path / "gate.waiting").exists)
    assert wire.ask(type="cancel")["type"] == "ack"
    (tmp_path / "gate").touch()
    assert wire.receive()["text"] == "waited"


def test_cancel_trims_a_finished_reply_to_what_was_delivered(bot):
    bot.say("こんにちは")
    bot.client.cancel(delivered=2)
    assert json.loads(bot.say("history").text) == [["こんにちは", "こん"]]


def test_a_watcher_sees_other_clients_partials_and_turns(bot):
    bot.client.subscribe(watch=True)
    with Wire(bot.endpoint) as wire:
        wire.send("hel", final=False)
        wire.ask("hello")
    pushes = [bot.client.next_push(30) for _ in range(3)]
    assert all(isinstance(push, Seen) for push in pushes)
    assert [(push.message.type, push.message.text) for push in pushes] == [
        ("utterance", "hel"),
        ("utterance", "hello"),
        ("reply", "hello"),
    ]


def test_a_cancel_that_is_sent_again_leaves_newer_turns_alone(bot, wire):
    wire.ask("first")
    wire.ask(type="cancel", id="c", delivered=1)
    wire.ask("second")
    wire.send("talk forever", id="a", stream=True)
    wire.send("history", id="b")
    assert [wire.receive()["text"] for _ in range(2)] == ["one ", "two "]
    assert wire.ask(type="cancel", id="c", delivered=1)["type"] == "ack"
    assert wire.ask(type="subscribe")["type"] == "ack"  # And not yet the turns' errors.
    wire.send("history", id="d", interrupt=True)
    last = next(answer for answer in iter(wire.receive, None) if answer["id"] == "d")
    assert [said for _, said in json.loads(last["text"])] == ["f", "second", "one two "]
