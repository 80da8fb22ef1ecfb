"""A conversation's result, for a person to read."""

import difflib
import json
from typing import Any

from rich.console import Console
from rich.text import Text

from dialogue import printable
from dialogue_plugins.conversation_tests.comparison import Difference
from dialogue_plugins.conversation_tests.player import Played

_CONTEXT = 2


def show(console: Console, name: str, turns: list[Played]) -> bool:
    """Print each wrong turn after those that led to it, and say whether there was none."""
    wrong = [index for index, turn in enumerate(turns) if turn.differences]
    mark = Text("FAIL", "bold red") if wrong else Text("pass", "green")
    console.print(Text.assemble(mark, " ", printable(name)))
    for index, (step, reply, differences) in enumerate(turns):
        if any(0 <= failed - index <= _CONTEXT for failed in wrong):
            did = step.user or (f"(event {step.event})" if step.event else f"(wait {step.wait:g})")
            style = "" if differences else "dim"
            console.print(Text(printable(f"  turn {index + 1:<3} > {did}"), style))
            if reply:
                console.print(Text(printable(f"           < {reply.text}"), style))
            for difference in differences:
                console.print(_diff(difference))
    return not wrong


def _diff(difference: Difference) -> Text:
    expected, actual = _written(difference.expected), _written(difference.actual)
    minus, plus = Text(expected, "red"), Text(actual, "green")
    for change, *spans in difflib.SequenceMatcher(None, expected, actual).get_opcodes():
        if change != "equal" and difference.key == "reply":
            minus.stylize("reverse", *spans[:2])
            plus.stylize("reverse", *spans[2:])
    key = Text(printable(difference.key), "bold")
    return Text.assemble("    ", key, "\n    - expected ", minus, "\n    + actual   ", plus)


def _written(value: Any) -> str:
    return "nothing" if value is None else printable(json.dumps(value, ensure_ascii=False))
