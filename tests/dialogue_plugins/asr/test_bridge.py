"""The bridges for text, as processes beside a real bot."""

import json
import shlex
import signal
import socket
import sys
import time

import pytest

from tests.bots import PATIENCE, Served, dialogue, eventually, free_port, is_running, puppet_config
from tests.dialogue_plugins.asr.test_formats import julius_final

SPEAKER = """
cat >> "$1/spoken"
sleep 600 &
echo $! > "$1/player"
until [ -e "$1/done" ]; do sleep 0.01; done
kill $!
"""


@pytest.fixture
def slow_speaker(tmp_path):
    """Speaks until the test makes the file `done`. Like a pipeline, it has a child."""
    yield shlex.join(["sh", "-c", SPEAKER, "sh", str(tmp_path)])
    (tmp_path / "done").touch()


def wait_until_speaking(tmp_path):
    player = tmp_path / "player"
    return int(eventually(lambda: player.exists() and player.read_text().strip()))


def test_a_burst_of_lines_is_answered_in_order_past_any_garbage(bot, start_bridge, tmp_path):
    bridge = start_bridge("lines", tmp_path / "bot.toml")
    garbage = b"\xff\xfe\n\n\x07\x1b[2J\n" + b"x" * 5000 + b"\n"
    replies = bridge.finish(b"count\n" * 300 + garbage + "\x1b[32mこんにちは\x1b[0m".encode())
    assert replies == [*map(str, range(1, 301)), "こんにちは"]
    assert sum("not text" in note for note in bridge.notes) == 2
    assert any("the limit is 1000" in note for note in bridge.notes)
    assert (bot.state("lines"), bot.state()) == ({"count": 300}, {})


def test_partials_reach_the_bot_once_and_one_left_hanging_is_withdrawn(bot, start_bridge):
    bot.client.subscribe(watch=True)
    bridge = start_bridge("vosk", bot.endpoint, "--json", "--lang", "en")
    bridge.write('{"text": "ready"}')
    assert json.loads(bridge.reply())["lang"] == "en"
    bridge.write('{"partial": ""}' + '{"partial": "cou"}' * 3 + '{"text": "count"}')
    assert json.loads(bridge.reply())["text"] == "1"
    assert bridge.finish('{"partial": "count"}{"text": "cou') == []
    seen = [bot.client.next_push(PATIENCE).message for _ in range(7)][2:]
    assert [(message.text, getattr(message, "final", None)) for message in seen] == [
        ("cou", False),
        ("count", True),
        ("1", None),
        ("count", False),
        ("", False),
    ]
    assert seen[0].id == seen[1].id != seen[3].id


def test_a_bridge_outlasts_a_bot_that_starts_late_and_is_killed(start_bridge, tmp_path):
    (config := tmp_path / "bot.toml").write_text(puppet_config())
    bridge = start_bridge("lines", config, "--json")
    bridge.write("count\n")
    bridge.wait_for_note("Waiting for the bot")
    with Served(config) as served:
        assert json.loads(bridge.reply())["text"] == "1"
        bridge.write("wait forever\ncount\n")
        eventually((tmp_path / "forever.waiting").exists)
        served.stop(signal.SIGKILL)
    with Served(config):
        cut_off, counted = map(json.loads, bridge.finish())
    assert (cut_off["code"], counted["text"]) == ("interrupted", "2")
    assert len((tmp_path / "forever.waiting").read_text().splitlines()) == 1


def test_julius_may_start_late_die_in_mid_utterance_and_come_back(bot, start_bridge):
    port = free_port()
    bridge = start_bridge("julius", bot.endpoint, f"--server=127.0.0.1:{port}", "--encoding=euc-jp")
    bridge.wait_for_note("Waiting for Julius")
    with socket.create_server(("127.0.0.1", port)) as server:
        server.settimeout(PATIENCE)
        for output in (
            julius_final("count").encode() + julius_final("count").encode()[:-20],
            bytes(range(256)) * 20,
            (julius_final("count") + julius_final("天気")).encode("euc-jp"),
        ):
            with server.accept()[0] as connection:
                connection.sendall(output)
        assert [bridge.reply() for _ in range(3)] == ["1", "2", "天気"]
    bridge.process.terminate()
    assert bridge.finish() == []


def test_replies_and_timers_are_spoken_as_text_on_stdin(bot, start_bridge, tmp_path):
    hostile = f"--help; $(touch {tmp_path}/pwned) `id` {{lang}}"
    spoken = tmp_path / "spoken-en"
    bridge = start_bridge("lines", bot.endpoint, "--speak", f"tee -a {tmp_path}/spoken-{{lang}}")
    bridge.write(f"{hostile}\ntimer 600\n")
    assert [bridge.reply(), bridge.reply()] == [hostile, "set"]
    bot.advance(601)
    rang = bridge.reply()
    assert bridge.finish() == []
    assert spoken.read_text().splitlines() == [hostile, "set", rang]
    assert rang.startswith("event ring") and not (tmp_path / "pwned").exists()


def test_what_begins_while_the_bot_speaks_is_ignored(bot, start_bridge, slow_speaker, tmp_path):
    bridge = start_bridge("vosk", bot.endpoint, "--speak", slow_speaker, "--settle", 0)
    bridge.write('{"text": "hello"}')
    player = wait_until_speaking(tmp_path)
    bridge.write('{"text": "count"}{"partial": "hel"}{"text": 0}')
    bridge.wait_for_note("not a Vosk result")  # So it has read that far.
    (tmp_path / "done").touch()
    eventually(lambda: not is_running(player))
    bridge.write('{"text": "count the echo"}')

    def heard_again():
        bridge.write('{"text": "timer 600"}')
        time.sleep(0.05)
        return "set" in (tmp_path / "spoken").read_text()

    eventually(heard_again)
    assert set(bridge.finish()) == {"hello", "set"}
    assert not (tmp_path / "actions").exists()


def test_barge_in_stops_the_speech_and_trims_history(bot, start_bridge, slow_speaker, tmp_path):
    story = "once upon a time " * 55 + "the end"
    bridge = start_bridge("vosk", bot.endpoint, "--speak", slow_speaker, "--barge-in")
    bridge.write(json.dumps({"text": story}))
    player = wait_until_speaking(tmp_path)
    bridge.write('{"partial": "his"}')
    eventually(lambda: not is_running(player))
    (tmp_path / "done").touch()
    [[_, said]] = json.loads(bridge.finish('{"text": "history"}')[-1])
    assert story.startswith(said) and said != story


def test_a_recording_is_never_muted_and_a_failing_speaker_is_named(bot, start_bridge, tmp_path):
    (tmp_path / "lines").write_text("count\n" * 3)
    with (tmp_path / "lines").open() as file:
        bridge = start_bridge("lines", bot.endpoint, "--speak", "false", stdin=file)
        assert bridge.finish() == ["1", "2", "3"]
    assert bridge.notes.count("false failed with status 1.") == 3


def test_a_bridge_connects_with_keys_and_keeps_within_the_rate(start_bot, start_bridge, tmp_path):
    keys = dialogue("keys", tmp_path, "mic").stdout.decode()
    bot = start_bot(puppet_config(top="limits.rate = 10", tables=keys), bind="tcp://127.0.0.1:*")
    options = "--key", tmp_path / "mic.key_secret", "--server-key", tmp_path / "server.key"
    replies = start_bridge("lines", bot.bot.bind, *options).finish("count\n" * 12)
    assert replies == [str(count) for count in range(1, 13)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lines", "--speak", "no-such-program"], "no program `no-such-program`"),
        (["lines", "--speak", f"{sys.executable} | aplay"], "sh -c"),
        (["lines", "--encoding", "rot13"], "not a text encoding"),
        (["julius", "--server", "10500"], "HOST:PORT"),
        (["whisper", "missing.wav"], "Can't read missing.wav"),
        (["whisper", __file__], "is not WAV"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(start_bridge, tmp_path, arguments, cause):
    bridge = start_bridge(arguments[0], f"ipc://{tmp_path}/none", *arguments[1:])
    assert bridge.finish(status=2) == []
    assert len(bridge.notes) == 1 and cause in bridge.notes[0]
