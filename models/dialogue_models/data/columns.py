"""Finding a table's header, and what each of its columns is for."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple

from dialogue_models.data.headers import Header, read_header
from dialogue_models.data.languages import LANGUAGE_NAMES
from dialogue_models.data.status import is_status
from dialogue_models.data.tables import Row
from dialogue_models.errors import ModelError

RESERVED = ("text", "phrasings", "response", "lang", "publish", "id", "ignore")
"""The roles that aren't tasks. The first three may name a language, as in `text:en`."""
HOW_TO_MAP = (
    'Say what it is with `columns = {{ "{0}" = "{1}" }}` in the config, '
    'or --column "{0}={1}" for `dialogue init`.'
)

_REPEATABLE = ("text", "phrasings", "publish", "id", "ignore")
_TITLE_ROWS = 50
_NUMBER = re.compile(r"[A-Za-z#]{0,4}[\W_]*\d[\d\W_]*")
_DATE = re.compile(r"(\D{1,2}\d\d?|\d{4})[-/.年]\d\d?[-/.月]\d\d?.{0,10}|\d\d?[/.]\d\d?[/.]\d{2,4}")
_SENTENCE = re.compile(r".{25}|[。？！?!.]$|\w \w+ \w|[でま]すか?$", re.DOTALL)


class Sheet(NamedTuple):
    name: str
    header: Row
    roles: list[str]
    """For each column, one of `RESERVED` or a task's name."""
    rows: list[Row]
    warnings: list[str]


def plain_name(name: str) -> str:
    """A header or label without differences of width, case and spacing."""
    return "_".join(unicodedata.normalize("NFKC", name).lower().split())


def is_task(role: str) -> bool:
    return role.partition(":")[0] not in RESERVED


def find_sheets(
    tables: Mapping[str, list[Row]], columns: Mapping[str, str], *, guess_all: bool = False
) -> list[Sheet]:
    """Those of a file's tables that have a column of texts. What is above a header is a title.

    Where a column is `text` by its name or by `columns`, the author has chosen the roles, and any
    other header is a task. Otherwise, or with `guess_all`, roles are told by the usual words.
    """
    stated = {role: role for role in (*RESERVED, "intent")} | {"": "ignore"}
    stated |= {plain_name(header): role for header, role in columns.items()}
    sheets = []
    for name, rows in tables.items():
        if (index := _header_index(rows[:_TITLE_ROWS], stated)) is not None:
            header, body = _with_languages(rows[index], rows[index + 1 :])
            body = [row for row in body if row.cells != header.cells]  # Joined files repeat it.
            sheets.append(_Columns(name, header, body, stated).sheet(guess_all))
    if tables and not sheets:
        name, rows = next(iter(tables.items()))
        widest = max(rows[:5], key=lambda row: len(row.cells))
        found = ", ".join(repr(cell[:30]) for cell in widest.cells[:10])
        raise ModelError(
            f"{name}:{widest.number}: no column is called `text`, `question` or 質問. This row has "
            f"{found}. Add a header, or find the column of questions. "
            + HOW_TO_MAP.format("HEADER", "text")
        )
    return sheets


def _header_index(rows: list[Row], stated: Mapping[str, str]) -> int | None:
    candidate, widest = None, 1
    for index, row in enumerate(rows):
        roles = {stated.get(plain_name(cell), "").partition(":")[0] for cell in row.cells}
        headers = [read_header(cell) for cell in row.cells]
        kinds = roles | {header.kind for header in headers}
        if "text" in roles or {"text", "response"} <= kinds:
            return index
        # Alone, a cell such as その他の質問 may be a title or data: it must start the table.
        width = sum(map(bool, row.cells))
        mentioned = kinds | {header.mention for header in headers}
        if width > widest and ("text" in kinds or {"text", "response"} <= mentioned):
            candidate = index
        widest = max(widest, width)
    return candidate


def _with_languages(header: Row, body: list[Row]) -> tuple[Row, list[Row]]:
    """Join a second header row that divides 質問 and 回答 into 日本語 and English."""
    pairs = list(zip_longest(header.cells, body[0].cells if body else [], fillvalue=""))
    below = [plain_name(lower) for upper, lower in pairs if lower not in ("", upper)]
    if len(below) < 2 or not all(cell in LANGUAGE_NAMES for cell in below):
        return header, body
    cells, above = [], ""
    for upper, lower in pairs:
        above = upper or above
        cells.append(upper if lower in ("", upper) else f"{above} ({lower})")
    return Row(header.number, cells), body[1:]


class _Columns:
    """Gives each column a role: the stated ones, then texts and responses, then the rest."""

    def __init__(self, name: str, header: Row, rows: list[Row], stated: Mapping[str, str]) -> None:
        self.name, self.header, self.rows = name, header, rows
        self.names = [" ".join(cell.split()) for cell in header.cells]
        self.headers = [read_header(cell) for cell in header.cells]
        self.roles = [stated.get(plain_name(cell), "") for cell in header.cells]
        self.place = f"{name}:{header.number}"
        self.warnings: list[str] = []

    def sheet(self, guess_all: bool) -> Sheet:
        is_labelled, has_text = "intent" in self.roles, self._has("text")
        guessing = guess_all or not has_text or not (is_labelled or self._has("response"))
        self._choose("text", guessing)
        self._choose("response", guessing)
        for index in self._open("phrasings") if guessing or not is_labelled else ():
            self.roles[index] = _role("phrasings", self.headers[index])
        guessing &= guess_all or not has_text or self._has("response")
        for kind in ("lang", "intent") if guessing else ():
            if kind not in self.roles and len(found := self._open(kind)) == 1:
                self.roles[found[0]] = kind
        if not is_labelled and "intent" in self.roles:
            self._check_one_answer_a_label()
        for index, name in enumerate(self.names):
            if not name and self._holds_sentences(index):
                self._warn(index, "has no header")
            elif not self.roles[index] and self._is_status(index):
                self.roles[index] = "publish"
            elif not self.roles[index]:
                self.roles[index] = self._other(index, has_text) if guessing else plain_name(name)
        self._refuse_repeats()
        return Sheet(self.name, self.header, self.roles, self.rows, self.warnings)

    def _has(self, kind: str) -> bool:
        return any(role.partition(":")[0] == kind for role in self.roles)

    def _open(self, kind: str) -> list[int]:
        return [i for i, one in enumerate(self.headers) if one.kind == kind and not self.roles[i]]

    def _cells(self, index: int) -> list[str]:
        return [cell for row in self.rows if (cell := row.cell(index))]

    def _mostly(self, index: int, pattern: re.Pattern[str]) -> bool:
        cells = self._cells(index)[:200]
        return sum(bool(pattern.fullmatch(cell[:40])) for cell in cells) > len(cells) / 2

    def _holds_sentences(self, index: int) -> bool:
        """Different ones in most rows, which labels and categories are not."""
        cells = self._cells(index)
        sentences = {cell for cell in cells if _SENTENCE.search(cell[:30])}
        return len(sentences) > len(cells) / 2

    def _is_status(self, index: int) -> bool:
        headed_so = self.headers[index].kind == "status"
        cells = self._cells(index)
        return self._has("response") and is_status(self.names[index], cells, headed_so=headed_so)

    def _choose(self, kind: str, guessing: bool) -> None:
        """Take one column of this kind for each language, or several numbered ones of texts."""
        found = [i for i in self._open(kind) if guessing or self.headers[i].lang]
        if kind == "text":  # A column "Q" may only number the questions.
            found = [i for i in found if not self._mostly(i, _NUMBER)] or found
        if guessing and not found and not self._has(kind):
            unsure = (i for i, one in enumerate(self.headers) if one.mention == kind)
            found = [i for i in unsure if not self.roles[i] and self._holds_sentences(i)]
        for role in dict.fromkeys(_role(kind, self.headers[i]) for i in found):
            rivals = [i for i in found if _role(kind, self.headers[i]) == role]
            rivals = [i for i in rivals if not self._mostly(i, _NUMBER)] or rivals
            chosen = [i for i in rivals if self.headers[i].plain] or rivals
            stems = {re.sub(r"[\d\W_]", "", plain_name(self.names[i])) for i in chosen}
            numbered = kind == "text" and len(stems) == 1
            if role in self.roles:
                chosen = chosen if numbered and stems == {kind} else []
            elif len(chosen) > 1 and not numbered:
                first, second = (self.names[i] for i in chosen[:2])
                raise ModelError(
                    f"{self.place}: {first!r} and {second!r} could both be the `{kind}` column. "
                    + HOW_TO_MAP.format(first, role)
                )
            for index in chosen:
                self.roles[index] = role

    def _other(self, index: int, has_text: bool) -> str:
        """The role of a column that is neither questions nor answers."""
        kind, cells = self.headers[index].kind, self._cells(index)
        is_unique = len(set(cells)) == len(cells) > 2
        is_serial = is_unique and self._mostly(index, _NUMBER)
        if kind == "ignore" or not cells or is_serial or self._mostly(index, _DATE):
            return "ignore"
        if kind == "status" and self._has("response"):
            raise ModelError(
                f"{self.place}: can't tell whether the {self.names[index]} {cells[0][:40]!r} means "
                "that a row is ready. Write Published or Draft, or have the column ignored. "
                + HOW_TO_MAP.format(self.names[index], "ignore")
            )
        has_sentences = kind != "category" and self._holds_sentences(index)
        is_unanswered = not self._has("response") and "intent" not in self.roles
        if is_unanswered and (has_sentences or (is_unique and not has_text and not kind)):
            raise ModelError(
                f"{self.place}: can't tell what the column {self.names[index]!r} is. It differs "
                "from row to row, as labels don't. "
                + HOW_TO_MAP.format(self.names[index], "response")
            )
        if has_sentences:
            self._warn(index, "holds sentences, but its header doesn't say what they are")
            return "ignore"
        if kind in ("text", "response") and self._has(kind) and not self._mostly(index, _NUMBER):
            self._warn(index, f"isn't the main `{kind}` column")
            return "ignore"
        is_training_table = has_text and "intent" in self.roles and kind != "category"
        if self._has("response") and not is_training_table:
            return "ignore"
        return plain_name(self.names[index])

    def _warn(self, index: int, reason: str) -> None:
        name = self.names[index]
        advice = HOW_TO_MAP.format(name, "ROLE") if name else "Give it one."
        column = repr(name) if name else index + 1
        self.warnings.append(f"{self.place}: column {column} isn't read: it {reason}. {advice}")

    def _check_one_answer_a_label(self) -> None:
        """A column called "label" may be a category, whose answers must not be said in turn."""
        if "response" not in self.roles:
            return
        wanted = [self.roles.index(r) for r in ("intent", "lang", "response") if r in self.roles]
        answers: dict[tuple[object, ...], str] = {}
        for row in self.rows:
            *key, answer = map(row.cell, wanted)
            if answer and answers.setdefault((*key, answer.isascii()), answer) != answer:
                name = self.names[wanted[0]]
                raise ModelError(
                    f"{self.name}:{row.number}: {key[0]!r} has a second answer, so {name!r} could "
                    "be a category (`ignore`), or an `intent` whose answers are said in turn. "
                    + HOW_TO_MAP.format(name, "ignore")
                )

    def _refuse_repeats(self) -> None:
        seen = set()
        for role in self.roles:
            if role in seen and role.partition(":")[0] not in _REPEATABLE:
                raise ModelError(
                    f"{self.place}: two columns are both `{role}`. Rename or ignore one."
                )
            seen.add(role)


def _role(kind: str, header: Header) -> str:
    return f"{kind}:{header.lang}" if header.lang else kind
