"""Reading and writing conversation files. docs/conversation-tests.md explains each key."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, model_validator

from dialogue import OneOrMany, Settings
from dialogue.config import read_toml, validated
from dialogue.messages import Reply

Texts = Annotated[list[str], OneOrMany]
_DOUBTS = {
    "declined": "the bot had no answer",
    "offered": "the bot was unsure",
    "missed": "the bot couldn't use the answer",
}


class Step(Settings):
    reset: bool = False
    wait: float = Field(default=0, ge=0, le=1e9)
    user: str | None = None
    event: str | None = None
    event_data: dict[str, JsonValue] = {}

    intent: str | None = None
    labels: dict[str, str] = {}
    in_scope: bool | None = None
    slots: dict[str, Any] = {}
    reply: Texts = []
    contains: Annotated[list[Annotated[str, Field(min_length=1)]], OneOrMany] = []
    lang: str | None = None
    source: str | None = None
    data: dict[str, Any] = {}
    state: dict[str, Any] = {}
    unset: Texts = []
    errors: bool = False

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if self.user is not None and self.event is not None:
            raise ValueError("a turn has a `user` or an `event`, not both")
        if self.user is None and self.event is None and not (self.wait or self.reset):
            raise ValueError("a turn needs a `user`, an `event`, a `wait` or a `reset`")
        return self

    @property
    def expects_reply(self) -> bool:
        return bool(self.model_fields_set - {"reset", "wait", "state", "unset"})


class Conversation(Settings):
    now: datetime = datetime(2027, 1, 4, 9)
    turn: list[Step] = Field(min_length=1)


def read_conversation(path: Path) -> Conversation:
    return validated(Conversation, read_toml(path), path)


def conversation_folders(config: Path) -> list[Path]:
    return [config.parent / "tests", config.parent / config.stem / "tests"]


def save_conversation(
    path: Path,
    exchanges: Sequence[tuple[str, Reply]],
    times: Sequence[float] = (),
    corrected: Mapping[int, dict[str, str]] = {},
) -> list[str]:
    """Write what the user said and was told as a test. An existing file is never replaced.

    `times` holds each exchange's time since the epoch. With it, replies that tell the time and
    those of timers, whose user text is empty, play back too. `corrected` has, by exchange, the
    labels that the user gave it. Returns a note on each reply that was left out as wrong.
    """
    import tomlkit

    clock = math.floor(times[0]) if times else 0
    started = datetime.fromtimestamp(clock) if times else datetime.now()
    turns: list[dict[str, Any]] = []
    doubts = []
    for index, (text, reply) in enumerate(exchanges):
        # A timer's turn waits a little longer, so that rounding can't leave it undue.
        wait = max(math.floor(times[index]) + (not text) - clock, 0) if times else 0
        clock += wait
        if text or wait:
            expected = _expectations(reply)
            if doubt := "you corrected it" if index in corrected else _doubt(reply):
                doubts.append(f"The reply to “{text}” is left out of the test: {doubt}.")
                labels = corrected.get(index)
                expected = {"labels": labels or None, "in_scope": False if labels == {} else None}
            turn = {"wait": wait or None, "user": text or None} | expected
            turns.append({key: value for key, value in turn.items() if value is not None})
    document = tomlkit.document()
    document["now"] = started.astimezone().replace(microsecond=0)
    document["turn"] = tomlkit.aot()
    for turn in turns:
        table = tomlkit.table()
        for key, value in turn.items():
            table[key] = tomlkit.inline_table() if isinstance(value, dict) else value
            if isinstance(value, dict):
                table[key].update(value)
        document["turn"].append(table)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600, exist_ok=False)  # It holds what a user said.
    path.write_text(tomlkit.dumps(document), "utf-8")
    return doubts


def slot_values(reply: Reply) -> dict[str, JsonValue]:
    """By name, as a list where a name occurs more than once."""
    values: dict[str, list[JsonValue]] = {}
    for slot in reply.understanding.slots:
        values.setdefault(slot.name, []).append(slot.text if slot.value is None else slot.value)
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}


def _expectations(reply: Reply) -> dict[str, Any]:
    understanding = reply.understanding
    labels = {task: label.name for task, label in understanding.labels.items()}
    labels = labels if understanding.in_scope else {}
    return {
        "intent": labels.get("intent"),
        "labels": labels if labels and "intent" not in labels else None,
        "slots": slot_values(reply) or None,
        "source": reply.source,
        # Generated text changes with every retraining, and isn't what a test should hold.
        "reply": None if reply.source == "generator" else reply.text,
    }


def _doubt(reply: Reply) -> str | None:
    return "a plugin failed" if reply.errors else _DOUBTS.get(reply.outcome)
