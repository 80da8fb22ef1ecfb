"""How a reply and the session's state differ from what a turn expects."""

from collections.abc import Iterator, Mapping
from datetime import date, time
from typing import Any, NamedTuple

from dialogue.messages import Reply
from dialogue_plugins.conversation_tests.files import Step, slot_values


class Difference(NamedTuple):
    key: str
    expected: Any
    actual: Any
    """None if there is no such value."""


def compare_reply(step: Step, reply: Reply) -> Iterator[Difference]:
    understanding = reply.understanding
    labels = {task: label.name for task, label in understanding.labels.items()}
    if not understanding.in_scope and step.in_scope is not False:
        labels = {task: f"{name} (out of scope)" for task, name in labels.items()}
    for single in (
        Difference("intent", step.intent, labels.get("intent")),
        Difference("in_scope", step.in_scope, understanding.in_scope),
        Difference("lang", step.lang, reply.lang),
        Difference("source", step.source, reply.source),
    ):
        if single.expected not in (None, single.actual):
            yield single
    yield from _compare_keys("labels", step.labels, labels)
    yield from _compare_keys("slots", step.slots, slot_values(reply))
    if step.reply and reply.text not in step.reply:
        yield Difference("reply", step.reply if len(step.reply) > 1 else step.reply[0], reply.text)
    for part in step.contains:
        if part not in reply.text:
            yield Difference("contains", part, reply.text)
    yield from _compare_keys("data", step.data, reply.data or {})
    if step.errors != bool(reply.errors):
        yield Difference("errors", step.errors, reply.errors)


def compare_state(step: Step, state: Mapping[str, Any]) -> Iterator[Difference]:
    return _compare_keys("state", step.state | dict.fromkeys(step.unset), state)


def _compare_keys(
    table: str, expected: Mapping[str, Any], actual: Mapping[str, Any]
) -> Iterator[Difference]:
    for key, written in expected.items():
        if (value := _as_json(written)) != actual.get(key):
            yield Difference(f"{table}.{key}", value, actual.get(key))


def _as_json(value: Any) -> Any:
    """TOML reads an unquoted 2027-01-05 as a date, but slots hold it as text."""
    match value:
        case dict():
            return {key: _as_json(each) for key, each in value.items()}
        case list():
            return [_as_json(each) for each in value]
        case date():
            return value.isoformat()
        case time():
            return value.isoformat("minutes")
    return value
