import json
import random

import pytest

from dialogue_plugins.understander.payloads import read_payload

TASKS = {"book": "intent", "ask": "act", "Use {name} here…3f": "intent"}


@pytest.mark.parametrize("label", TASKS)
def test_a_known_label_is_certain(label):
    result = read_payload(f" /{label}\n", TASKS)
    assert result.in_scope
    assert result.labels[TASKS[label]].model_dump() == {"name": label, "confidence": 1}


@pytest.mark.parametrize(
    "text",
    ["book", "/", "/nothing", "/book now", "/book{", '/book{"a": NaN}', '/x{"a": 1}', "/book{} x",
     '/book{"a":' + "[" * 5000],
)  # fmt: skip
def test_anything_else_is_left_to_be_read_as_words(text):
    assert read_payload(text, TASKS) is None


@pytest.mark.parametrize("seed", range(30))
def test_slots_keep_their_values_and_lie_inside_the_text(seed):
    chance = random.Random(seed)
    values = ["東京", "city", 'a "b"', "", 3, 1.5, True, {"x": 1}]
    given = {name: chance.sample(values, chance.randint(1, 2)) for name in ("city", "人数")}
    text = "/book" + json.dumps(given, ensure_ascii=bool(seed % 2))
    slots = read_payload(text, TASKS).slots
    assert [(slot.name, slot.value) for slot in slots] == [
        (name, value) for name in given for value in given[name]
    ]
    assert all(slot.text == text[slot.start : slot.end] != "" for slot in slots)


def test_a_slot_points_at_its_value_and_not_at_its_name():
    [slot] = read_payload('/book{"city": "city"}', TASKS).slots
    assert (slot.start, slot.end) == (15, 19)
