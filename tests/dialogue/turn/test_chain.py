"""What `refine`, `revise`, `expects` and `channel` do, wherever their plugin is hosted."""

import socket
from contextlib import ExitStack

import pytest

from dialogue import UserError
from tests.bots import PUPPET, free_port, puppet_config, remote_host

LINK = """
import re
from dialogue import Expectation, Response, Slot, hook

@hook
def refine(turn):
    found = turn.understanding
    if turn.expects and (digits := re.search(r"\\d+", turn.text)):
        start, end = digits.span()
        name, text = turn.expects.slot, digits[0]
        found.slots += [Slot(name=name, start=start, end=end, text=text, value=int(text))]
    found.requests = [piece.span() for piece in re.finditer(r"[^;]+", turn.text)]
    found.finished, found.notes = 0.25 + turn.final / 2, {"link": len(turn.history)}
    return found

@hook
def revise(turn, response):
    if "fatal" in response.text:
        raise ValueError
    return response.text.replace("secret", "***").replace("Sorry", "Pardon").replace("ring", "RING")
"""
ASKER = """
from dialogue import Expectation, Response, hook

@hook
def respond(turn):
    if turn.text == "ask":
        yield Response(text="How many?", expects=Expectation(question="How many?", slot="people"))
    elif turn.text == "notes":
        yield str(turn.understanding.notes)
    elif turn.text.startswith("stream"):
        yield from turn.text
        yield Response(text="", state={"streamed": True})
"""


@pytest.fixture
def start(start_bot, tmp_path):
    def start(where="inline"):
        config = f"""
        languages = ["en"]
        plugin_bind = "ipc://{tmp_path}/p"
        plugins.link = {{ file = "link.py", where = "{where}" }}
        plugins.asker.file = "asker.py"
        plugins.puppet.file = "{PUPPET}"
        """
        return start_bot(config, {"link.py": LINK, "asker.py": ASKER})

    return start


@pytest.mark.parametrize("where", ["inline", "process", "remote"])
def test_refine_reads_in_context_and_revise_sees_every_reply(start, where):
    bot = start(where)
    with ExitStack() as stack:
        if where == "remote":
            stack.enter_context(remote_host(bot, "link"))
        assert bot.parse("just 4").understanding.slots == []
        assert bot.say("ask").expects.slot == "people"
        parsed, reply = bot.parse("just 4"), bot.say("just 4")
        for understanding in (parsed.understanding, reply.understanding):
            assert [(slot.name, slot.value) for slot in understanding.slots] == [("people", 4)]
            assert (understanding.labels["intent"].name, understanding.notes) == ("just", {})
        assert (parsed.understanding.finished, reply.expects) == (0.25, None)
        assert bot.say("notes").text == "{'link': 2}"

        assert bot.say("a secret").text == "a ***"
        assert bot.say("pass").text.startswith("Pardon")
        bot.client.subscribe()
        bot.say("timer 60")
        bot.advance(61)
        assert bot.client.next_push(30).text.startswith("event RING")


def test_a_question_outlasts_a_timer_and_an_unclear_turn(start):
    bot = start()
    bot.say("timer 60")
    bot.say("ask")
    bot.advance(61)
    reply = bot.say("mumble", confidence=0.1)
    assert (reply.outcome, reply.expects.question) == ("missed", "How many?")


def test_a_stream_is_revised_a_sentence_at_a_time(start):
    bot = start()
    *deltas, reply = bot.client.stream("stream 1.5 secret. 秘密です。A secret")
    assert [delta.text for delta in deltas] == ["stream 1.5 ***. ", "秘密です。", "A ***"]
    assert reply.text == "".join(delta.text for delta in deltas)
    assert bot.state() == {"streamed": True}


def test_text_that_couldnt_be_revised_is_never_sent(start):
    bot = start()
    reply = bot.say("fatal secret")
    assert reply.text == "Sorry, something went wrong on my side."
    assert reply.errors == ["link: revise raised ValueError at link.py:19"]
    *deltas, reply = bot.client.stream("stream on. A fatal secret. More. ")
    assert "".join(delta.text for delta in deltas) == reply.text
    assert reply.text == "stream on. Sorry, something went wrong on my side."
    assert "secret" not in bot.say("history").text.replace("fatal ***", "")


def test_a_restarted_bot_waits_for_its_remote_reviser(start):
    first = start("remote")
    with remote_host(first, "link"):
        first.say("timer 60")
    first.stop()
    bot = start("remote")
    assert "secret" not in bot.say("a secret").text
    bot.client.subscribe()
    bot.advance(61)
    with remote_host(bot, "link"):
        assert bot.client.next_push(30).text.startswith("event RING")


def test_several_requests_are_each_answered_once_and_in_order(start, tmp_path):
    bot = start()
    replies = [bot.say("count;count;ask", id="a") for _ in range(2)]
    assert [(reply.text, reply.expects.slot) for reply in replies] == [
        ("1 2 How many?", "people")
    ] * 2
    assert bot.state() == {"count": 2}
    keys = (tmp_path / "actions").read_text().splitlines()
    assert len(keys) == len(set(keys)) == 2


def test_a_bot_with_no_refiner_or_reviser_makes_no_such_call(bot):
    stages = {name.partition(":")[0] for name in bot.say("hello").timings}
    assert stages == {"tokenize", "understand", "respond", "store"}


def test_the_docs_channel_serves_until_the_bot_stops(start_bot, request):
    port = free_port()
    page = (request.config.rootpath / "docs/hooks.md").read_text("utf-8")
    source = page.partition("### channel")[2].partition("```python")[2].partition("```")[0]
    config = (
        f'languages = ["en"]\nplugins.puppet.file = "{PUPPET}"\nplugins.lines.file = "lines.py"'
    )
    bot = start_bot(config, {"lines.py": source.replace("5023", str(port))})
    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile() as lines:
        link.sendall(b"count\ncount\n")
        assert [lines.readline() for _ in range(2)] == ["1\n", "2\n"]
    bot.stop()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    with pytest.raises(UserError, match='is a channel, so it needs where = "inline"'):
        start_bot(config + '\nplugins.lines.where = "process"')


def test_a_refiner_isnt_asked_about_the_intents_that_it_calls_plain(start_bot):
    source = "from dialogue import Catalog, hook\n@hook\ndef refine(): ...\n"
    source += "@hook\ndef start(): return Catalog(plain_intents=['hello'])"
    config = puppet_config(tables='[plugins.reader]\nfile = "reader.py"')
    bot = start_bot(config, {"reader.py": source})
    assert ["refine:reader" in bot.say(text).timings for text in ("hello", "bye")] == [False, True]
