import subprocess
import sys
from datetime import datetime

import pytest

from dialogue import UserError
from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue.config import load_config
from dialogue_plugins.conversation_tests.files import read_conversation, save_conversation
from dialogue_plugins.conversation_tests.player import play

CONFIG = """
languages = ["en", "ja"]
[plugins.japanese]
[plugins.english]
[plugins.keywords]
file = "keywords.py"
[plugins.flows]
timezone = "Asia/Tokyo"
"""
KEYWORDS = """
from dialogue import Catalog, Label, Understanding, hook

@hook
def start():
    return Catalog(labels={"intent": ["timer", "clock"]})

@hook
def understand(text):
    name = "clock" if "clock" in text else "timer"
    return Understanding(in_scope=name in text, labels={"intent": Label(name=name, confidence=1)})
"""
FLOWS = """
slots.duration.type = "duration"

[[rule]]
intent = "timer"
form = "timer"

[forms.timer]
fields.duration.ask = "How long?"
timer = { after = "duration", event = "ring" }
set.last = "duration"
say = "Set."

[[rule]]
event = "ring"
say = "Ring after {{ duration | duration }}."
data.sound = "bell"

[[rule]]
intent = "clock"
say = ["{{ now | date }}, {{ now | time }}", "[bold]{{ now | time }}\\u001b[2J"]
"""
PASSING = """
now = 2027-05-03T19:30:00
turn = [
  { user = "clock", intent = "clock", reply = ["Monday, May 3, 7:30 PM", "other"] },
  { user = "timer", source = "flows", unset = ["last"] },
  { user = "5分", in_scope = false, lang = "ja", slots.duration = 300, state.last = 300 },
  { wait = 299 },
  { wait = 1, reply = "Ring after 5分.", data.sound = "bell" },
  { event = "ring", event_data.duration = 60, contains = ["Ring", "1分"] },
  { reset = true, unset = ["last"] },
]
"""
FAILING = """
turn = [
  { user = "timer for 5 minutes", intent = "clock", slots.duration = 5, state.missing = 1 },
  { user = "clock", reply = "9:01 AM" },
  { wait = 10, contains = "Ring" },
  { user = "" },
]
"""


@pytest.fixture
def config(tmp_path):
    for name, text in ("bot.toml", CONFIG), ("keywords.py", KEYWORDS), ("flows.toml", FLOWS):
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "tests").mkdir()
    return tmp_path / "bot.toml"


def run(config, **files):
    for name, text in files.items():
        (config.parent / "tests" / f"{name}.toml").write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "dialogue", "test", config.name]
    return subprocess.run(command, cwd=config.parent, capture_output=True, text=True, timeout=120)


def test_passing_conversations_exit_zero_and_leave_no_sessions(config):
    result = run(config, good=PASSING, again=PASSING)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "2 passed, 0 failed")
    assert not (config.parent / ".dialogue").exists()


def test_a_failure_shows_each_difference_and_exits_one(config):
    result = run(config, bad=FAILING, good=PASSING)
    assert result.returncode == 1
    for part in (
        "FAIL tests/bad.toml",
        'intent\n    - expected "clock"\n    + actual   "timer"',
        "slots.duration\n    - expected 5\n    + actual   300",
        "state.missing\n    - expected 1\n    + actual   nothing",
        r"< [bold]9:00 AM\x1b[2J",
        "a timer's reply",
        "empty",
        "1 passed, 1 failed",
    ):
        assert part in result.stdout


def test_having_no_conversations_is_a_mistake_and_not_a_pass(config):
    result = run(config)
    assert (result.returncode, "no conversation files" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("turn = [{ user = 'a', replay = 'b' }]", "did you mean `reply`"),
        ("turn = [{ reply = 'b' }]", "a turn needs a `user`"),
        ("", "turn: Field required"),
    ],
)
def test_a_mistake_in_a_file_is_named(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_conversation(tmp_path / "a.toml")


async def test_a_saved_conversation_plays_back_and_is_never_overwritten(config):
    loaded, path = load_config(config), config.parent / "tests" / "saved.toml"
    times, exchanges = [], []
    now = datetime(2027, 2, 1, 12, 0, 50, 700_000).timestamp()
    async with (
        Bot(loaded, clock=lambda: now, scratch=True) as bot,
        AsyncClient(bot.endpoint) as client,
    ):
        await client.subscribe()
        for text in 'timer "quoted" \\', "1時間半", "", "clock", "nonsense":
            now += 20.4 if text else 5400
            await bot.fire_timers()
            exchanges.append((text, await (client.say(text) if text else client.next_push())))
            times.append(now)
    [doubt] = save_conversation(path, exchanges, times=times)
    assert "nonsense" in doubt and "had no answer" in doubt
    [played] = [turns async for turns in play(loaded, [read_conversation(path)])]
    assert [turn.step.reply for turn in played] == [*([r.text] for _, r in exchanges[:-1]), []]
    assert played[1].step.slots == {"duration": 5400}
    assert [turn.differences for turn in played] == [[]] * 5
    with pytest.raises(FileExistsError):
        save_conversation(path, exchanges)
