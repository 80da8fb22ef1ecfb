import csv
import io
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bots import Wire, dialogue, eventually, puppet_config


def test_conversations_are_listed_exported_as_text_and_deleted(start_bot, store_table, tmp_path):
    bot = start_bot(puppet_config(tables=store_table))
    bot.say("=1+1\x1b[2J")
    bot.say("こんにちは", session="other")
    bot.client.cancel(delivered=2, session="other")
    bot.say("count", session="other")

    def sessions(command, *arguments):
        return dialogue("sessions", command, tmp_path / "bot.toml", *arguments, text=True)

    listed = [line.split()[1:] for line in sessions("list").stdout.splitlines()]
    assert listed == [["2", "other"], ["1", "test"]]
    rows = map(json.loads, sessions("export", "other").stdout.splitlines())
    assert [(row["user"], row["bot"]) for row in rows] == [("こんにちは", "こん"), ("count", "1")]
    (row,) = csv.DictReader(io.StringIO(sessions("export", "test", "--format", "csv").stdout))
    assert row["user"] == row["bot"] == "'=1+1\\x1b[2J"
    assert "no session othr" in sessions("delete", "othr").stderr
    assert sessions("delete", "other").stdout == "Deleted 1 session.\n"
    assert bot.say("count", session="other").text == "1"


def test_deleting_waits_for_a_running_turn_and_leaves_no_text_behind(start_bot, tmp_path):
    bot = start_bot(puppet_config("timeout = 120"))
    bot.say("my secret")
    with Wire(bot.endpoint) as wire, ThreadPoolExecutor() as threads:
        wire.send("wait gate", session="test")
        eventually((tmp_path / "gate.waiting").exists)
        deleting = threads.submit(dialogue, "sessions", "delete", tmp_path / "bot.toml", "test")
        with pytest.raises(TimeoutError):
            deleting.result(3)
        (tmp_path / "gate").touch()
        assert (wire.receive()["text"], deleting.result().returncode) == ("waited", 0)
    # Read by another process, since closing the file here would drop the bot's locks on it.
    stored = subprocess.check_output(["cat", *bot.bot.state.glob("sessions.db*")])
    assert b"dialogue_turns" in stored and b"my secret" not in stored
    assert bot.say("history").text == "[]"
