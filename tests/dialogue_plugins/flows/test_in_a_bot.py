import asyncio

import pytest

from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue.config import load_config
from tests.dialogue_plugins.starter.test_tutorial import DOCS, play

CONFIG = 'languages = ["en"]\n[plugins.english]\n[plugins.flows]\n'
FLOWS = """
slots.duration.type = "duration"
rule = [
  { pattern = "timer", form = "timer" },
  { event = "ring", say = "{{ duration | duration }} are up." },
]

[forms.timer]
fields.duration.ask = "How long?"
timer = { after = "duration", event = "ring" }
say = "Set."
"""


async def test_a_form_and_its_timer_survive_restarts_and_reach_a_subscriber(tmp_path):
    (tmp_path / "bot.toml").write_text(CONFIG)
    (tmp_path / "flows.toml").write_text(FLOWS)
    config = load_config(tmp_path / "bot.toml")
    said = []
    for now, text in (1000, "a timer"), (1010, "two minutes"), (1130, None):
        async with (
            Bot(config, clock=lambda now=now: now) as bot,
            AsyncClient(bot.endpoint, session="kitchen") as client,
        ):
            await client.subscribe()
            reply = await asyncio.wait_for(client.say(text) if text else client.next_push(), 30)
            said.append(reply.text)
    assert said == ["How long?", "Set.", "2 minutes are up."]


ORDER = """
rule = [{ pattern = "order", form = "order" }]
forms.order = { confirm = "Shall I order it?", action = "actions.py:order", say = "Ordered." }
"""
DIES = """
import os, pathlib

def order(call):
    with pathlib.Path(__file__).with_name("orders").open("a") as orders:
        print(call.turn.key, file=orders)
    os._exit(1)
"""


async def test_an_action_whose_host_died_is_not_run_again(tmp_path):
    (tmp_path / "bot.toml").write_text(CONFIG + 'where = "process"')
    (tmp_path / "flows.toml").write_text(ORDER)
    (tmp_path / "actions.py").write_text(DIES)
    async with Bot(load_config(tmp_path / "bot.toml")) as bot, AsyncClient(bot.endpoint) as client:
        await client.say("order")
        assert (await client.say("yes")).errors
        assert "can't tell whether" in (await client.say("yes")).text
    assert len((tmp_path / "orders").read_text().splitlines()) == 1


@pytest.mark.parametrize(("page", "commands"), [("flows.md", 1), ("ja/flows.md", 3)])
def test_a_page_works_as_written(tmp_path, page, commands):
    assert play((DOCS / page).read_text("utf-8"), tmp_path) == commands
