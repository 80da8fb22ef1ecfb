import csv
import io
import json

from tests.bots import dialogue, puppet_config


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
