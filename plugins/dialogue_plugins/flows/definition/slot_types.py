"""A slot as a flow file declares it: its kind, its values and the words that name it."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from pydantic import JsonValue

from dialogue import Token, UserError
from dialogue_models.data.tables import read_table
from dialogue_plugins.entities.lookup import Lookup
from dialogue_plugins.entities.numerals import plain
from dialogue_plugins.flows.definition.schema import SlotSpec

_USUAL_WORDS = {
    "date": ["date", "day", "日付", "日にち", "日程", "曜日"],
    "time": ["time", "時間", "時刻"],
    "duration": ["length", "長さ"],
    "number": ["number", "人数", "個数"],
    "name": ["name", "名前"],
}


class SlotType:
    def __init__(self, name: str, spec: SlotSpec, split: Callable[[str], list[Token]]) -> None:
        self.name = name
        self.spec = spec
        self.kind = "number" if spec.type == "integer" else spec.type
        entries = list(spec.values.items())
        if spec.table:
            rows = [tuple(filter(None, row.cells)) for row in read_table(spec.table, spec.encoding)]
            if not rows:
                raise UserError(f"{spec.table}, the table of the slot `{name}`, has no rows.")
            entries += [(row[0], row[1:]) for row in rows]
        self.lookup = Lookup(entries, split) if entries else None
        usual = _USUAL_WORDS.get("name" if "name" in name else self.kind, [])
        self.words = [normal(word) for word in (*spec.words, name.replace("_", " "), *usual)]

    @cached_property
    def named(self) -> re.Pattern[str]:
        """Finds a word that points at this slot."""
        words = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")

    def fitting(self, options: tuple[JsonValue, ...]) -> tuple[JsonValue, ...]:
        """The readings of a value that suit this slot."""
        if self.kind in ("number", "duration"):
            with suppress(ValueError, OverflowError):  # Listed values are text.
                numbers = [plain(float(o)) if isinstance(o, str) else o for o in options]
                return tuple(
                    n for n in numbers if self.spec.type != "integer" or isinstance(n, int)
                )
            return ()
        if self.kind == "time" and self.spec.hours and len(options) > 1:
            first, last = self.spec.hours

            def hours_outside(option: JsonValue) -> float:
                hour, _, minute = str(option).partition(":")
                since_first = (int(hour) + int(minute) / 60 - first) % 24
                return max(min(since_first - ((last - first) % 24 or 24), 24 - since_first), 0)

            nearest = min(map(hours_outside, options))
            return tuple(option for option in options if hours_outside(option) == nearest)
        return options


def normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
