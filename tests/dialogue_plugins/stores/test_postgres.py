"""What only a shared database, on a link of its own, can get wrong."""

import pytest

from dialogue import UserError
from dialogue.client import BotError
from tests.bots import puppet_config
from tests.proxy import Proxy


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "EUC_JP", "LATIN1"])
def test_any_text_is_kept_and_timers_fire_in_any_encoding(start_bot, postgres, encoding):
    table = f'[plugins.postgres]\nurl = "{postgres.new_database(encoding)}"'
    bot = start_bot(puppet_config(tables=table))
    client = bot.connect(session="受付🙂")
    client.subscribe()
    client.say("¥500 ～ 𠮷🙂", id="🙂")
    assert "\\u00a5500 \\uff5e \\ud842\\udfb7" in client.say("history").text
    client.say("timer 60")
    bot.advance(61)
    assert client.next_push(30).session == "受付🙂"


@pytest.fixture
def start_in(start_bot, postgres_table, tmp_path):
    def start(folder, setting="", name=""):
        path = tmp_path / folder / "chat.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(puppet_config(setting, tables=postgres_table + name))
        return start_bot(path, scratch=False)

    return start


def test_another_bot_needs_a_name_and_then_shares_nothing(start_in):
    first = start_in("first")
    first.say("count")
    first.say("timer 60")
    with pytest.raises(UserError, match="give this bot a `name`"):
        start_in("second", 'prefix = "other"')
    second = start_in("second", 'prefix = "other"', 'name = "clinic"')
    second.advance(61)
    assert [bot.say("count").text for bot in (first, second)] == ["2", "1"]
    assert "timer:" not in (second.bot.config.folder / "actions").read_text()


def test_a_bot_that_is_copied_or_edited_keeps_its_sessions(start_in):
    counts = []
    for folder, setting, name in [
        ("first", "", ""),
        ("copy", "", ""),
        ("first", 'prefix = "edited"', ""),
        ("moved", 'prefix = "edited again"', 'name = "default"'),
    ]:
        bot = start_in(folder, setting, name)
        counts.append(bot.say("count").text)
        bot.stop()
    assert counts == ["1", "2", "3", "4"]


def test_a_frozen_link_fails_a_turn_at_its_deadline(start_bot, postgres):
    with Proxy(postgres.socket) as proxy:
        url = f"{postgres.new_database()} host=127.0.0.1 port={proxy.port}"
        table = f'[plugins.postgres]\nurl = "{url}"\nquery_timeout = 2\nconnections = 1'
        bot = start_bot(puppet_config(tables=table))
        bot.say("count")
        proxy.frozen.set()
        # Cancelling the query over the same link takes five seconds more, and then waits on.
        with pytest.raises(BotError, match="no answer in time"):
            bot.connect(timeout=6.5).say("count")
        proxy.frozen.clear()
        assert bot.say("count").text == "2"
