"""A slot as a flow file declares it: its kind, its values and the words that name it."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from dialogue import Token, UserError
from dialogue.text import normal
from dialogue_plugins.entities.lookup import Lookup
from dialogue_plugins.entities.numerals import plain
from dialogue_plugins.flows.definition.schema import ANY, SlotSpec
from dialogue_plugins.flows.formats import FORMATS

MEASURES = ("number", "duration", "date", "time")
CONTACTS = ("phone", "email", "code")
TYPES = ("text", "integer", "boolean", "choice", *MEASURES, *CONTACTS)
_HINTED_ROWS = 50
_HEADINGS = ("value", "name", "値", "名前", "名称", "氏名")
_USUAL_WORDS = {
    "date": ["date", "day", "日付", "日にち", "日程", "曜日"],
    "time": ["time", "時間", "時刻"],
    "duration": ["length", "長さ"],
    "number": ["number", "人数", "個数"],
    "phone": ["phone", "number", "電話", "番号"],
    "email": ["email", "address", "メール", "アドレス"],
    "code": ["code", "number", "コード", "番号"],
    "name": ["name", "名前"],
}


class SlotType:
    def __init__(self, name: str, spec: SlotSpec, split: Callable[[str], list[Token]]) -> None:
        self.name = name
        self.spec = spec
        self.kind = "number" if spec.type == "integer" else spec.type
        entries = list(spec.values.items())
        entries += [
            (value, tuple(t[0] for t in each.values())) for value, each in spec.titles.items()
        ]
        self.first_rows: list[str] = []
        """The table's first values, as hints for a recogniser."""
        if spec.table:
            rows = _table_rows(name, spec.table, spec)
            entries += [(row[0], row[1:]) for row in rows]
            self.first_rows = [row[0] for row in rows[:_HINTED_ROWS]]
        self.lookup = Lookup(entries, split) if entries else None
        self.is_name = self.kind == "text" and any(
            word in normal(each)
            for each in (name, *spec.words)
            for word in ("name", "名前", "氏名")
        )
        self.is_own_name = self.is_name and "name" in (name, *spec.words)
        """It is the user's own name, and not that of a shop, say."""
        own = name.replace("_", " ")
        usual = _USUAL_WORDS.get("name" if "name" in name else self.kind, [])
        self.words = [
            normal(word) for word in (*spec.words, own, own.removesuffix("s") or own, *usual)
        ]

    @cached_property
    def named(self) -> re.Pattern[str]:
        """Finds a word that points at this slot."""
        words = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")

    def title(self, value: JsonValue, lang: str) -> str:
        """The value as the user is shown it."""
        if titles := self.spec.titles.get(str(value)):
            return (titles.get(lang) or titles.get(ANY) or next(iter(titles.values())))[0]
        return FORMATS[self.kind](value, lang) if self.kind in FORMATS else str(value)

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
            within = tuple(option for option in options if hours_outside(option) == nearest)
            return within[:1] if nearest else within  # If neither suits, asking which is no use.
        return options


def _table_rows(name: str, table: Path, spec: SlotSpec) -> list[tuple[str, ...]]:
    """Without any header, which is known by naming the slot, or any title above that."""
    from dialogue_models.data.tables import read_table

    rows = [tuple(filter(None, row.cells)) for row in read_table(table, spec.encoding)]
    headings = {normal(word) for word in (name, table.stem, *spec.words, *_HEADINGS)}
    top = (number for number, row in enumerate(rows[:3], 1) if normal(row[0]) in headings)
    if not (rows := rows[max(top, default=0) :]):
        raise UserError(f"{table}, the table of the slot `{name}`, has no rows.")
    return rows
