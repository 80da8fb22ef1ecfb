import pytest

from dialogue.client import Client
from tests.bots import Wire, puppet_config, remote_host
from tests.proxy import Proxy


def test_a_timer_reaches_its_subscriber_once(bot, wire, tmp_path):
    bot.client.subscribe()
    wire.ask("timer 600", session="test")
    bot.advance(599)
    assert not (tmp_path / "actions").exists()
    bot.advance(2)
    assert bot.client.next_push(30).text == 'event ring {"after": "600"}'
    bot.advance(600)
    assert len((tmp_path / "actions").read_text().splitlines()) == 1
    assert wire.ask("unasked")["text"] == "unasked"


def test_a_timer_fires_by_the_real_clock(bot):
    bot.client.subscribe()
    bot.say("timer 0.1")
    assert bot.client.next_push(30).event == "ring"


def test_a_timer_fires_on_time_and_its_reply_waits_for_a_subscriber(start_bot, tmp_path):
    first = start_bot(puppet_config())
    gone = first.connect(session="test")
    gone.subscribe()
    gone.close()
    first.say("timer 600")
    first.stop()
    second = start_bot(puppet_config())
    second.advance(601)
    assert (tmp_path / "actions").exists()
    second.client.subscribe()
    assert second.client.next_push(30).event == "ring"


def test_a_client_subscribes_again_when_the_bot_restarts(start_bot):
    first = start_bot(puppet_config())
    with Client(first.endpoint) as client:
        client.subscribe()
        client.say("timer 600")
        first.stop()
        start_bot(puppet_config()).advance(601)
        assert client.next_push(30).event == "ring"


def test_reset_cancels_timers(bot, tmp_path):
    bot.say("timer 600")
    bot.client.reset()
    bot.advance(601)
    assert not (tmp_path / "actions").exists()


def test_hundreds_that_fall_due_together_all_arrive(bot):
    bot.say("timers 200")
    bot.advance(61)
    bot.client.subscribe()
    assert [bot.client.next_push(30).event for _ in range(200)] == [*map(str, range(200))]


def test_a_late_reply_says_so(bot):
    bot.say("timer 60", lang="en")
    bot.advance(61)
    bot.advance(3 * 86400)
    bot.client.subscribe()
    assert bot.client.next_push(30).text.endswith("(This was due 3 days ago.)")


def test_a_reply_is_kept_until_it_is_confirmed_and_no_longer(bot, wire):
    wire.ask(type="subscribe", session="test", confirm=True)
    bot.say("timer 60")
    bot.advance(61)
    rung = wire.receive()
    bot.client.subscribe()
    assert bot.client.next_push(30).id == rung["id"]
    bot.say("timer 5")
    bot.advance(1)
    later = bot.connect(session="test")
    later.subscribe()
    bot.advance(5)
    assert later.next_push(30).text == 'event ring {"after": "5"}'


@pytest.mark.parametrize("confirm", [False, True])
def test_a_reply_sent_down_a_dead_link_waits_for_the_next_subscriber(start_bot, confirm):
    bot = start_bot(puppet_config(), bind="tcp://127.0.0.1:*")
    address = "127.0.0.1", int(bot.bot.bind.rpartition(":")[2])
    with Proxy(address) as proxy, Wire(f"tcp://127.0.0.1:{proxy.port}") as wire:
        wire.ask(type="subscribe", session="test", confirm=confirm)
        bot.say("timer 60")
        proxy.frozen.set()
        bot.advance(61)
        bot.advance(60)
        bot.client.subscribe()
        assert bot.client.next_push(30).event == "ring"


def test_a_timer_waits_for_its_plugins_host(start_bot, tmp_path):
    first = start_bot(puppet_config())
    first.say("timer 60")
    first.stop()
    bot = start_bot(puppet_config(top=f'plugin_bind = "ipc://{tmp_path}/p"', where="remote"))
    bot.client.subscribe()
    bot.advance(61)
    with remote_host(bot, "puppet"):
        assert bot.client.next_push(30).text == 'event ring {"after": "60"}'
