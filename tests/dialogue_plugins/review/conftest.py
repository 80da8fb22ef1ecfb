import json

import pytest

from dialogue.client import new_id
from tests.dialogue_plugins.understander.conftest import cli as cli

CONFIG = """
languages = ["en", "ja"]
[plugins.japanese]
[plugins.english]
[plugins.understander]
data = "faq.csv"
threshold = 0.99
[plugins.flows]
hand_over = true
answers.data = ["faq.csv"]
"""
SHEET = """text,intent,response
When are you open?,hours,From nine to six.
Is there a car park?,parking,"Yes, for 20 cars."
Can I bring my dog?,pets,Dogs are welcome.
駐車場はありますか,parking,20台分あります。
"""
FLOWS = """
[slots]
name = {}
people = { type = "integer" }
phone = { type = "phone" }

[[rule]]
pattern = "^book$"
form = "booking"

[[rule]]
pattern = "^sign$"
form = "signing"

[[rule]]
pattern = "^who am i$"
say = "You are {{ state.guest }}."

[forms.signing]
fields.name.ask = "What is your name?"
set.guest = "name"
say = "Signed."

[forms.booking]
fields.people = { ask = "For how many people?", check = "people < 9" }
fields.phone.ask = "What is your phone number?"
confirm = "A table for {{ people }}, on {{ phone }}. Is that right?"
say = "It is booked."
"""


class Desk:
    """A running bot that answers from a sheet, and the commands on it."""

    def __init__(self, bot, cli):
        self.bot, self.config, self._cli = bot, bot.bot.config, cli
        self.folder = self.config.folder

    def visit(self, *texts):
        client = self.bot.connect(session=new_id())
        return [client.say(text) for text in texts]

    def run(self, command, *options):
        return self._cli(command, self.config.path, *options)

    def json(self, command, *options):
        status, output = self.run(command, "--json", *options)
        assert status == 0, output
        return json.loads(output)

    def trouble(self):
        return {t: set(g["reasons"]) for g in self.json("review")["groups"] for t in g["texts"]}

    def corrections(self):
        lines = (self.folder / "corrections.jsonl").read_text().splitlines()
        return [(row["text"], row["labels"]["intent"]) for row in map(json.loads, lines)]


@pytest.fixture
def desk(start_bot, cli):
    return Desk(start_bot(CONFIG, {"faq.csv": SHEET, "flows.toml": FLOWS}), cli)
