"""One row of a table or of JSON Lines, checked but with its languages still to be settled."""

import re
from collections.abc import Iterator
from itertools import compress
from operator import not_
from typing import Any, NamedTuple

from dialogue_models.data.columns import HOW_TO_MAP, Sheet, is_task
from dialogue_models.data.languages import language_code
from dialogue_models.data.markup import Span, parse_inline, parse_massive
from dialogue_models.data.status import published
from dialogue_models.data.tables import Row
from dialogue_models.errors import ModelError

MAX_TEXT = 1000

_BETWEEN_PHRASINGS = re.compile(r"[\n|｜;；／]| / ")
_DITTO = ("同上", "〃", "ditto", "same as above")
_DITTO_ROLES = ("response", "publish")
_EXCEL_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")


class Phrasing(NamedTuple):
    text: str
    lang: str
    """Empty unless its column names one."""
    slots: tuple[Span, ...] | None


class Record(NamedTuple):
    phrasings: list[Phrasing]
    lang: str
    """Empty unless the row names one."""
    labels: dict[str, str]
    responses: dict[str, str]
    """By the language that the column names, or under "" if it names none."""
    source: str


def sheet_records(sheet: Sheet, warnings: list[str]) -> Iterator[Record]:
    """The sheet's published rows. A plain FAQ's question with no answer yet becomes a warning."""
    columns = [
        (index, role, "") if is_task(role) else (index, *role.partition(":")[::2])
        for index, role in enumerate(sheet.roles)
        if role not in ("publish", "id", "ignore")
    ]
    columns.sort(key=lambda column: column[1] == "phrasings")  # The main question comes first.
    kinds = {kind for _, kind, _ in columns}
    is_faq = "response" in kinds and not any(map(is_task, kinds))
    answered, unanswered = 0, []
    for row in _published_rows(sheet, list(_written_out(sheet)), warnings):
        source = f"{sheet.name}:{row.number}"
        filled = [(kind, lang, cell) for i, kind, lang in columns if (cell := row.cell(i))]
        if not filled:
            continue
        if is_faq and all(kind != "response" for kind, _, _ in filled):
            unanswered.append(f"{source}: {filled[0][2][:40]!r} has no answer")
            continue
        try:
            yield _from_cells(filled, source)
        except ValueError as error:
            raise ModelError(f"{source}: {error}") from None
        answered += 1
    if len(unanswered) > answered:
        raise ModelError(
            f"{unanswered[0]}, like most rows. If a column groups the questions that share an "
            "answer, it is an `intent`. " + HOW_TO_MAP.format("HEADER", "intent")
        )
    warnings += [f"{problem}, so it is left out" for problem in unanswered]


def _written_out(sheet: Sheet) -> Iterator[Row]:
    """The rows, with each ditto as the cell above it, and a failed formula as no answer."""
    indices = [i for i, role in enumerate(sheet.roles) if role.partition(":")[0] in _DITTO_ROLES]
    above = Row(0, [])
    for number, cells in sheet.rows:
        # In a workbook these are notes in the margin. Elsewhere, a comma has shifted the cells.
        if len(cells) > len(sheet.roles) and not sheet.name.endswith("]"):
            raise ModelError(
                f"{sheet.name}:{number}: {len(cells)} cells under a header of {len(sheet.roles)}. "
                "Name the column, or put quotes round a text with a comma."
            )
        row = Row(number, cells.copy())
        for index in indices:
            if row.cell(index).lower().strip("()（）.。") in _DITTO:
                row.cells[index] = above.cell(index)
            elif row.cell(index) in _EXCEL_ERRORS:
                row.cells[index] = ""
        yield (above := row)


def _published_rows(sheet: Sheet, rows: list[Row], warnings: list[str]) -> list[Row]:
    for index in (i for i, role in enumerate(sheet.roles) if role == "publish"):
        header = sheet.header.cells[index]
        held: dict[str, list[int]] = {}
        kept = published(header, [row.cell(index) for row in rows])
        for row in compress(rows, map(not_, kept)):
            held.setdefault(row.cell(index), []).append(row.number)
        warnings += [
            f"{sheet.name}:{numbers[0]}: left out as unpublished, since {header!r} is {cell!r}"
            + f" ({len(numbers):,} such rows)" * (len(numbers) > 1)
            for cell, numbers in held.items()
        ]
        rows = list(compress(rows, kept))
    return rows


def _from_cells(cells: list[tuple[str, str, str]], source: str) -> Record:
    texts: list[tuple[str, str]] = []
    row_lang, labels, responses = "", {}, {}
    for kind, written, cell in cells:
        lang = written and language_code(written)
        if kind == "text":
            texts.append((cell, lang))
        elif kind == "phrasings":
            texts += [(one.strip(), lang) for one in _BETWEEN_PHRASINGS.split(cell) if one.strip()]
        elif kind == "response":
            responses[lang] = cell
        elif kind == "lang":
            row_lang = cell
        else:
            labels[kind] = cell
    literal = bool(responses) and not labels
    phrasings = [_phrasing(text, lang, literal) for text, lang in texts]
    return _checked(Record(phrasings, row_lang, labels, responses, source))


def json_record(row: dict[str, Any], source: str) -> Record:
    try:
        return _checked(_from_massive(row, source) if "utt" in row else _from_json(row, source))
    except ValueError as error:
        raise ModelError(f"{source}: {error}") from None


def _from_massive(row: dict[str, Any], source: str) -> Record:
    text = _string(row, "utt")
    labels = _labels({task: row.get(task) for task in ("intent", "scenario")})
    slots = parse_massive(text, _string(row, "annot_utt"))
    return Record([Phrasing(text, "", slots)], _string(row, "locale"), labels, {}, source)


def _from_json(row: dict[str, Any], source: str) -> Record:
    text, labels = _string(row, "text"), _labels(row.get("labels") or {})
    responses = {"": response} if (response := _string(row, "response").strip()) else {}
    if row.get("slots") is None:
        phrasing = _phrasing(text, "", row.get("literal") is True or bool(responses and not labels))
    else:
        phrasing = Phrasing(text, "", _spans(row["slots"], text))
    return Record([phrasing], _string(row, "lang"), labels, responses, source)


def _phrasing(written: str, lang: str, literal: bool) -> Phrasing:
    text, slots = (written, ()) if literal else parse_inline(written)
    return Phrasing(text, lang, slots or None)


def _labels(written: object) -> dict[str, str]:
    if not isinstance(written, dict):
        raise ValueError('`labels` must be an object such as {"intent": "greet"}')
    return {task: label for task in written if (label := _string(written, task).strip())}


def _string(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    if isinstance(value, list | dict):
        raise ValueError(f"`{key}` must be one string")
    return "" if value is None else str(value)


def _spans(slots: Any, text: str) -> tuple[Span, ...]:
    spans = []
    for slot in slots if isinstance(slots, list) else [None]:
        match slot:
            case {"name": str(name), "start": start, "end": end} if name.strip():
                spans.append(Span(name.strip(), _offset(start), _offset(end)))
            case _:
                raise ValueError('`slots` must be like [{"name": "city", "start": 0, "end": 2}]')
    spans.sort(key=lambda span: span.start)
    reached = 0
    for name, start, end in spans:
        if start < 0 or end > len(text):
            raise ValueError(
                f"the slot {name!r} at {start}-{end} is outside its text of {len(text)} characters"
            )
        if start >= end or text[start:end].isspace():
            raise ValueError(f"the slot {name!r} at {start}-{end} is empty")
        if start < reached:
            raise ValueError(f"the slot {name!r} at {start}-{end} overlaps the one before it")
        reached = end
    return tuple(spans)


def _offset(value: object) -> int:
    """Data frames write 3 as 3.0 or "3"."""
    digits = str(value).removesuffix(".0")
    if not digits.removeprefix("-").isdecimal():
        raise ValueError(f"a slot's start and end must be whole numbers, not {value!r}")
    return int(digits)


def _checked(record: Record) -> Record:
    phrasings, lang, labels, responses, _ = record
    if not phrasings or not phrasings[0].text.strip():
        raise ValueError("this row has no `text`")
    for text, _, slots in phrasings:
        if len(text) > MAX_TEXT:
            raise ValueError(f"the text has {len(text)} characters, and the limit is {MAX_TEXT}")
        if not labels and not slots and not responses:
            raise ValueError(
                f"{text[:40]!r} has no label and no response. Fill one in (in JSON Lines: "
                '"labels": {"intent": "greet"}), or remove the row'
            )
        # A JSON escape such as \ud83d is half a character, which no tokenizer can take.
        names = [span.name for span in slots or ()]
        "".join([text, *responses.values(), *labels, *labels.values(), *names]).encode()
    return record._replace(lang=language_code(lang)) if lang else record
