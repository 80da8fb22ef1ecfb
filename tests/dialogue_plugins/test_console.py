"""The console, in a real terminal."""

import os
import sys

import pexpect
import pytest

from dialogue.client import Client
from dialogue.wire.endpoints import local_endpoint
from dialogue_plugins.starter.command import init
from tests.bots import PATIENCE, dialogue, puppet_config

UP, LEFT, BACKSPACE = "\x1b[A", "\x1b[D", "\x7f"
SEATS = """
slots.seat = { type = "choice", values = ["窓側", "個室"] }
rule = [{ pattern = "予約", form = "booking" }]
forms.booking = { fields.seat.ask = "お席は？", say = "{{ seat }}ですね。", hand_over = true }
"""


class Terminal:
    def __init__(self, config):
        arguments = ["-m", "dialogue", "run", str(config), "--state", str(config.parent / "state")]
        env = os.environ | {"NO_COLOR": "1", "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.child = pexpect.spawn(
            sys.executable,
            arguments,
            env=env,
            encoding="utf-8",
            timeout=PATIENCE,
            dimensions=(40, 200),
        )
        self.shows("you ›")

    def shows(self, *patterns):
        for pattern in patterns:
            self.child.expect(pattern)

    def enter(self, keys, *patterns):
        self.child.send(keys + "\r")
        self.shows(*patterns, "you ›")

    def leaves_cleanly(self, keys):
        self.child.send(keys)
        self.child.expect(pexpect.EOF)
        return self.child.wait() == 0 and "Traceback" not in self.child.before


@pytest.fixture
def terminal(tmp_path):
    (tmp_path / "bot.toml").write_text(puppet_config('prefix = "echo "'))
    terminal = Terminal(tmp_path / "bot.toml")
    yield terminal
    terminal.child.close(force=True)


def test_wide_characters_history_and_pasted_text_edit_correctly(terminal):
    terminal.enter(f"明日の天気は{BACKSPACE}{LEFT}{LEFT}お", "echo 明日のお天気\r")
    terminal.enter(f"{UP}？", "echo 明日のお天気？\r")
    terminal.enter("\x1b[200~one\ntwo\x1b[201~", "echo one\r\ntwo\r")
    terminal.enter("[red]markup[/] :smile:", r"echo \[red\]markup\[/\] :smile:")
    assert terminal.leaves_cleanly("\x04")


def test_commands_help_explain_and_reset(terminal):
    terminal.enter("/help", "/reset +Forget")
    terminal.enter("/debug", "on")
    terminal.enter("count", "1\r", "count 90%", r"puppet \(en\)", r"understand \d")
    terminal.enter("/reset", "afresh")
    terminal.enter("count", "1\r")
    terminal.enter("/rest", "did you mean `/reset`")
    terminal.enter("x" * 1001, "the limit is 1000")
    assert terminal.leaves_cleanly("/quit\r")


def test_timers_partials_and_a_recognisers_turns_are_shown(terminal, tmp_path):
    terminal.enter("timer 0.1", "event ring")
    with Client(local_endpoint(tmp_path / "state")) as client:
        client.reset()  # A partial is dropped until the client has connected.
        client.partial("明日の")
        terminal.shows("明日の…")
        client.say("明日の天気\x1b[2J")
        terminal.shows(r"echo 明日の天気\\x1b")
    assert terminal.leaves_cleanly("\x03")


def test_choices_are_numbered_and_a_hand_over_is_noted(tmp_path):
    (tmp_path / "bot.toml").write_text("languages = ['ja']\n[plugins.japanese]\n[plugins.flows]")
    (tmp_path / "flows.toml").write_text(SEATS)
    terminal = Terminal(tmp_path / "bot.toml")
    terminal.enter("予約", r"お席は？\s+\(1\) 窓側\s+\(2\) 個室")
    terminal.enter("２", "個室ですね")
    terminal.enter("もしもし", "A person has this conversation")
    assert terminal.leaves_cleanly("\x04")


def test_a_sheets_label_is_completed_and_taken_whole(tmp_path):
    (sheet := tmp_path / "a.csv").write_text("Q,A\nWhen?,We're open = 9 to 6.\nDogs?,Yes\n")
    init(tmp_path, [sheet])
    terminal = Terminal(tmp_path / "chat.toml")
    terminal.enter("/Yes", "Yes\r")
    terminal.enter("zxcv", "bot ›")
    terminal.enter("/correct open\t", "Added to")
    assert terminal.leaves_cleanly("\x04")
    assert "We're open = 9 to 6." in (tmp_path / "corrections.jsonl").read_text()


def test_a_correction_is_learnt_and_the_conversation_saved_as_a_test(tmp_path):
    rows = ["text,intent", "hello,greet", "hi there,greet", "goodbye,bye", "see you,bye"]
    (tmp_path / "data.csv").write_text("\n".join(rows))
    bot = tmp_path / "bot"
    assert dialogue("init", bot, "--from", tmp_path / "data.csv").returncode == 0
    assert dialogue("train", bot / "chat.toml").returncode == 0
    terminal = Terminal(bot / "chat.toml")
    terminal.enter("bye [now](then) [a](b", "bot ›")
    terminal.enter("/correct bye", "Added to")
    terminal.enter("toodle pip", "bot ›")
    terminal.enter("/correct by", "did you mean `bye`")
    terminal.enter("/correct bye", "Added to")
    terminal.enter("/save early", "“toodle pip” is left out of the test: you corrected it")
    terminal.child.timeout = 120
    terminal.enter("/train", "new model is in use")
    terminal.enter("/reset", "afresh")
    terminal.enter("/debug", "on")
    terminal.enter("toodle pip", r"intent[^\n]*bye", r"flows \(en\)")
    terminal.enter("/save pip", "Saved as")
    assert terminal.leaves_cleanly("\x04")
    result = dialogue("test", bot / "chat.toml", text=True)
    assert result.returncode == 0 and "pip" in result.stdout
    written = [bot / "corrections.jsonl", *bot.rglob("pip.toml")]
    assert [path.stat().st_mode & 0o777 for path in written] == [0o600, 0o600]
