import asyncio

from dialogue.bot import Bot
from dialogue.client import AsyncClient
from dialogue.config import load_config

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
