"""A form worded as a real one is, for the tests that depend on the reader."""

from tests.dialogue_plugins.flows.harness import Talk

FLOWS = """
[slots]
people = { type = "integer", words = ["people", "人数"] }
day = { type = "date" }
time = { type = "time", hours = [10, 22] }
duration = { type = "duration" }

[[rule]]
intent = "book"
form = "booking"

[forms.booking]
fields.people.ask = { en = "For how many people?", ja = "何名様ですか？" }
fields.day.ask = { en = "For which day?", ja = "お日にちはいつですか？" }
fields.time.ask = { en = "At what time?", ja = "何時からにしますか？" }
fields.name.ask = { en = "Under what name?", ja = "お名前を教えてください。" }
confirm.en = "{{ people }} on {{ day }} at {{ time }} for {{ name }}. Is that right?"
confirm.ja = "{{ day }}の{{ time }}に{{ people }}名、{{ name }}様ですね。よろしいですか？"
action = "actions.py:book"
say = "Booked: {{ result }}."

[[rule]]
intent = "timer"
form = "timer"

[forms.timer]
fields.duration.ask = "For how long?"
timer = { after = "duration", event = "ring" }
say = "Set."

[[rule]]
event = "ring"
say = "Ring."

[[rule]]
intent = "weather"
say = "Sunny{% if day %} on {{ day }}{% endif %}{% if city %} in {{ city }}{% endif %}."

[[rule]]
intent = ["greet", "affirm", "deny"]
say = "Hello."

[[rule]]
intent = "danger"
min_confidence = 0.7
pattern = ["want to die", "死にたい"]
unless = "of laughter"
urgent = true
say = "Please call for help."
"""
BOOK = """
def book(call):
    call.state["booked"] = [call.slots[name] for name in ("people", "day", "time", "name")]
    return 1
"""
HELD = {"people": 4, "day": "2027-01-05", "time": "19:00", "name": "Sato"}
CONFIRM = "4 on 2027-01-05 at 19:00 for Sato. Is that right?"


def restaurant(folder, actions=BOOK, more="", **settings):
    return Talk(folder, FLOWS + more, actions, **settings)


async def ask(talk, field=None, lang="en"):
    """In a new conversation, fill the fields before this one, or with None, all of them."""
    talk.state, talk.history, talk.expects = {}, [], None
    names = list(HELD)[: list(HELD).index(field)] if field else HELD
    values = ", ".join(f'"{name}": "{HELD[name]}"' for name in names)
    await talk.say(f"/book{{{values}}}", lang=lang)
    assert talk.expects.slot == field


def held(talk):
    forms = talk.state.get("flows", {}).get("forms")
    return forms and forms[-1].get("values", {})
