"""A form's action runs once, and the user is told what became of it."""

import asyncio
import copy
import sys
import threading
import types

import pytest

from dialogue_plugins.flows import Refused
from dialogue_plugins.flows.forms import completion
from tests.dialogue_plugins.flows.restaurant import CONFIRM, HELD, ask, held, restaurant

ACTIONS = "import service\ndef book(call): return service.book(call)"


@pytest.fixture
def service(monkeypatch):
    """What the action calls. It keeps each key, then does `service.then`."""
    module = types.ModuleType("service")
    module.keys, module.then = [], lambda call: 7
    module.book = lambda call: module.keys.append(call.turn.key) or module.then(call)
    monkeypatch.setitem(sys.modules, "service", module)
    return module


def fail(call):
    raise ConnectionError


async def overrun(tmp_path, service, ending):
    """A talk whose action has overrun, and a function that lets the action end."""
    release = threading.Event()
    service.then = lambda call: release.wait(30) and ending(call)
    talk = restaurant(tmp_path, ACTIONS, action_timeout=0.05)
    await ask(talk)
    assert "don't know yet" in await talk.say("yes")

    async def end():
        release.set()
        await asyncio.wait([run.task for run in completion._runs.values()])

    return talk, end


async def test_a_retry_has_the_same_key_and_other_values_or_another_form_do_not(tmp_path, service):
    talk, service.then = restaurant(tmp_path, ACTIONS), fail
    await ask(talk)
    for text in "yes", "yes", "no, 5 people", "yes":
        await talk.say(text)
    service.then = lambda call: 7
    await ask(talk)
    assert await talk.say("yes") == "Booked: 7."
    assert service.keys[0] == service.keys[1]
    assert len(set(service.keys)) == 3


async def test_an_action_that_overruns_is_not_run_again_and_its_result_is_told(tmp_path, service):
    talk, end = await overrun(tmp_path, service, lambda call: call.state.setdefault("number", 7))
    [timer] = talk.timers
    assert "don't know yet" in await talk.say("yes", "affirm")
    assert "don't know yet" in await talk.say("book a table", "book")
    assert await talk.event(timer.event.name) == ""
    talk.state["meanwhile"] = 1
    await end()
    assert await talk.event(timer.event.name) == "Booked: 7."
    assert (talk.state["number"], talk.state["meanwhile"], talk.timers) == (7, 1, [])
    assert await talk.say("yes", "affirm") == "Booked: 7."  # The timer may have rung unheard.
    assert len(service.keys) == 1


async def test_a_late_failure_is_told_and_may_be_retried(tmp_path, service):
    talk, end = await overrun(tmp_path, service, fail)
    await end()
    assert await talk.say("yes", "affirm") == f"Sorry, something went wrong. {CONFIRM}"
    service.then = lambda call: 7
    talk.plugin._flows.settings = talk.plugin._settings.model_copy(update={"action_timeout": 8})
    assert await talk.say("yes", "affirm") == "Booked: 7."
    assert service.keys[0] == service.keys[1]


async def test_a_result_lost_in_a_restart_is_said_to_be_unknown(tmp_path, service):
    talk, end = await overrun(tmp_path, service, lambda call: 7)
    await end()
    completion._runs.clear()
    assert "don't know yet" in await talk.say("yes", "affirm")
    talk.now += completion.PATIENCE + 1
    assert "can't tell whether" in await talk.event(talk.timers[0].event.name)
    assert len(service.keys) == 1


async def test_a_turn_that_was_never_saved_does_not_run_the_action_again(tmp_path, service):
    talk = restaurant(tmp_path, ACTIONS)
    await ask(talk)
    saved = copy.deepcopy((talk.state, talk.history, talk.expects))
    await talk.say("yes")
    restarted = restaurant(tmp_path, ACTIONS)
    restarted.state, restarted.history, restarted.expects = saved
    assert "can't tell whether" in await restarted.say("yes")
    assert (len(service.keys), held(restarted)) == (1, None)


@pytest.mark.parametrize("kept", ["x" * 300_000, object()], ids=["too large", "not JSON"])
async def test_state_that_cannot_be_saved_still_closes_the_form(tmp_path, service, kept):
    talk, service.then = restaurant(tmp_path, ACTIONS), lambda call: call.state.update(kept=kept)
    await ask(talk)
    assert "went through" in await talk.say("yes")
    assert talk.response.errors
    assert (talk.state.keys(), held(talk)) == ({"flows"}, None)


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("the first one", "10:30"),
        ("10時半で", "10:30"),
        ("the later one", "20:00"),
        ("9pm", "21:00"),
    ],
)
async def test_an_action_refuses_one_field_and_offers_alternatives(tmp_path, service, text, time):
    def full(call):
        raise Refused("time", ["10:30", "20:00"], say="We're full then.")

    talk, service.then = restaurant(tmp_path, ACTIONS), full
    await ask(talk)
    offer = "We're full then. I can offer 10:30 AM or 8:00 PM. Which would you like?"
    assert await talk.say("yes") == offer
    assert [option.title for option in talk.expects.options] == ["10:30 AM", "8:00 PM"]
    await talk.say(text)
    assert held(talk) == HELD | {"time": time}
    service.then = lambda call: 7
    assert await talk.say("yes") == "Booked: 7."
