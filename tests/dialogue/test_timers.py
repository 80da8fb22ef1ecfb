from dialogue.client import Client
from tests.bots import puppet_config


def test_a_timer_reaches_its_subscriber_once(bot, wire, tmp_path):
    bot.client.subscribe()
    wire.ask("timer 600", session="test")
    bot.advance(599)
    assert not (tmp_path / "actions").exists()
    bot.advance(2)
    bot.advance(600)
    assert bot.client.next_push(30).text == 'event ring {"after": "600"}'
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
