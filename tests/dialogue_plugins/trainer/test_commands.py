import json
import signal
import subprocess
import sys

import pytest

from dialogue_plugins.trainer import display

PLUGIN = """
from dialogue import Report, Table, hook

@hook
async def train(bench):
    print("a stray print")
    return f"force={bench.force} words={len(bench.tokenize('a b c', 'en'))}"

@hook
def evaluate(bench):
    return Report({"score": 0.5}, [Table("<b>Scores", ["[bold]name", "score"], [["x", 0.5]])])
"""
WAITING = """
import sys, time
from dialogue import hook

@hook
def train():
    print("started", file=sys.stderr, flush=True)
    while True:  # A signal that came just before one long wait would never end it.
        time.sleep(0.05)
"""


@pytest.fixture
def command(tmp_path):
    (tmp_path / "toy.py").write_text(PLUGIN)
    config = tmp_path / "bot.toml"
    config.write_text("languages = ['en']\n[plugins.english]\n[plugins.toy]\nfile = 'toy.py'")
    return lambda name, *options: [sys.executable, "-m", "dialogue", name, config, *options]


def test_any_plugin_trains_and_its_prints_stay_out_of_the_json(command):
    output = subprocess.check_output(command("train", "--force", "--json"))
    assert json.loads(output) == {"toy": "force=True words=3"}


def test_any_plugins_report_is_printed_and_written(command, tmp_path):
    output = subprocess.check_output(command("evaluate", "--html", tmp_path / "r.html"), text=True)
    assert "[bold]name" in output
    assert "&lt;b&gt;Scores" in (tmp_path / "r.html").read_text()


def test_an_unknown_plugin_is_named(command):
    result = subprocess.run(command("train", "--only", "tyo"), capture_output=True, text=True)
    assert result.returncode == 2
    assert "--only tyo: the config's local plugins are english, toy" in result.stderr


def test_ctrl_c_says_how_to_carry_on(command, tmp_path):
    (tmp_path / "toy.py").write_text(WAITING)
    with subprocess.Popen(command("train"), stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().startswith("Stopped. The same command carries on")
    assert process.returncode == 130


def test_progress_off_a_terminal_is_plain_lines_with_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr(display, "_SECONDS_BETWEEN_LINES", -1)
    with display.progress_bars() as progress:
        for done in range(3):
            progress("job", done, 4, "loss [1]")
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("job: 50%, 0:00:")
    assert last.endswith("left. loss [1]")
