"""The list as a spreadsheet for staff, and their decisions from it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dialogue import UserError, printable
from dialogue.text import normal
from dialogue_models.data.records import MAX_TEXT
from dialogue_models.data.tables import read_sheets
from dialogue_plugins.model_errors import as_user_errors
from dialogue_plugins.review.groups import Group, item_id
from dialogue_plugins.review.teacher import SUGGESTIONS, Decision, Teacher
from dialogue_plugins.stores.reading import csv_cell

# By column: the English header, the Japanese one, and the width.
_COLUMNS = {
    "group": ("Group", "グループ", 9),
    "turns": ("Turns", "件数", 7),
    "text": ("Text", "発話", 40),
    "decision": ("Decision", "判定", 16),
    **{str(n): (f"Suggestion {n}", f"候補{n}", 30) for n in range(1, SUGGESTIONS + 1)},
    "reasons": ("Trouble", "理由", 18),
    "context": ("Context", "前後の会話", 60),
    "lang": ("Language", "言語", 10),
    "id": ("ID", "ID", 16),
}
_OUTSIDE = ("out of scope", "対象外")
_DISMISS = ("dismiss", "対応不要")
_HELP = (
    "Under Decision, write a suggestion's number, a label, “new: NAME” for a new label, "
    "“out of scope” or “dismiss”. Leave it empty to decide later.",
    "「判定」に、候補の番号、ラベル名、「新規：ラベル名」、「対象外」、「対応不要」のどれかを"
    "入力してください。空欄の行は保留になります。",
)
_REASONS_JA = {
    "declined": "回答なし",
    "unsure": "自信なし",
    "offered": "候補を提示",
    "picked": "候補から選択",
    "offer refused": "候補を拒否",
    "rephrased": "言い直し",
    "form answer": "入力の失敗",
    "handed over": "担当者へ引継ぎ",
    "thumbs down": "低評価",
}


def write_sheet(path: Path, groups: Sequence[Group], teacher: Teacher) -> int:
    """Write a row for each text that isn't personal, and say how many there are."""
    japanese = teacher.languages[0] == "ja"
    rows: list[list[str | int]] = [[column[japanese] for column in _COLUMNS.values()]]
    for number, group in enumerate((one for one in groups if not one.items[0].personal), 1):
        labels = [teacher.shown(label) for label, _ in teacher.suggest(group)]
        labels += [""] * (SUGGESTIONS - len(labels))
        for item in group.items:
            reasons = ", ".join(_REASONS_JA[one] if japanese else one for one in item.reasons)
            context = "\n".join(f"> {user}\n{bot[:160]}".strip() for user, bot in item.context)
            about = [reasons, item.question or context, item.lang, item.id]
            rows.append([number, item.turns, item.text, "", *labels, *about])
    is_csv = path.suffix.lower() == ".csv"
    content = _csv(rows) if is_csv else _workbook(rows, teacher, japanese)
    try:
        path.touch(0o600, exist_ok=False)  # It holds what users said.
        path.write_bytes(content)
    except OSError as error:
        raise UserError(f"Can't write {path}: {error.strerror}") from None
    return len(rows) - 1


def _csv(rows: list[list[str | int]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([csv_cell(str(cell)) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles Japanese.


def _workbook(rows: list[list[str | int]], teacher: Teacher, japanese: bool) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet, choices = book.worksheets[0], book.create_sheet(("Labels", "ラベル")[japanese])
    sheet.title = ("Review", "確認")[japanese]
    words = [*range(1, SUGGESTIONS + 1), _OUTSIDE[japanese], _DISMISS[japanese]]
    options: list[list[Any]] = [
        [option] for option in (*words, *map(teacher.shown, teacher.labels))
    ]
    wrapped = Alignment(wrap_text=True, vertical="top")
    listed: list[list[Any]] = [[_HELP[japanese]], *rows]
    for page, content in (sheet, listed), (choices, options):
        for number, row in enumerate(content, 1):
            for column, value in enumerate(row, 1):
                is_text = isinstance(value, str)
                cell = page.cell(number, column, printable(value) if is_text else value)
                if is_text:  # Never a formula or a date, even when it is edited.
                    cell.data_type, cell.number_format, cell.quotePrefix = "s", "@", True
                if len(row) > 1:
                    cell.alignment = wrapped
    for cell, (*_, width) in zip(sheet[2], _COLUMNS.values(), strict=True):
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = width
    for cell in sheet["D"][1:]:
        cell.fill = PatternFill("solid", fgColor="FFF8DC")
    choices.column_dimensions["A"].width = 80
    drop_down = DataValidation(
        "list", f"'{choices.title}'!$A$1:$A${len(options)}", allow_blank=True
    )
    drop_down.add(f"D3:D{len(rows) + 2}")
    sheet.add_data_validation(drop_down)
    sheet.freeze_panes = "D3"
    book.save(file := io.BytesIO())
    return file.getvalue()


def read_decisions(path: Path, encoding: str, teacher: Teacher) -> list[Decision]:
    """All of the file's decisions, or an error that names the rows that can't be read."""
    decisions, problems = [], []
    for source, cells in _rows(path, encoding):
        try:
            if cells.get("decision"):
                decisions.append(_decision(cells, teacher))
        except UserError as error:
            problems.append(f"{source}: {error}")
    if problems:
        raise UserError("\n".join(["Nothing was imported.", *problems[:20]]))
    return decisions


def _rows(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, str]]]:
    keys = {normal(name): key for key, column in _COLUMNS.items() for name in column[:2]}
    with as_user_errors():
        sheets = read_sheets(path, encoding)
    found = False
    for name, rows in sheets.items():
        header: list[str] = []
        for number, cells in rows:
            names = [
                keys.get(" ".join(normal(cell).replace("_", " ").split()), "") for cell in cells
            ]
            if {"text", "decision", "lang"} <= set(names):
                header, found = names, True
            elif header:
                plain = (re.sub("^'(?=[=+\\-@＝＋－＠])", "", cell) for cell in cells)
                yield f"{name}:{number}", dict(zip(header, plain, strict=False))
    if not found:
        raise UserError(
            f"{path} has no header with Text, Decision and Language (発話, 判定, 言語). "
            "Start from a file that --export wrote."
        )


def _decision(cells: dict[str, str], teacher: Teacher) -> Decision:
    typed, text, lang = cells["decision"], cells.get("text", ""), normal(cells.get("lang", ""))
    if not 0 < len(text) <= MAX_TEXT:
        raise UserError(f"Its text must have 1 to {MAX_TEXT:,} characters.")
    if lang not in teacher.languages:
        raise UserError(f"Its language must be {' or '.join(teacher.languages)}, not “{lang}”.")
    word = normal(typed).removesuffix(".0")
    label: str | None
    if word in _DISMISS:
        label = None
    elif word in _OUTSIDE:
        label = teacher.outside
    elif word.isdecimal() and cells.get(word):
        label = teacher.resolve(cells[word])
        if word in teacher.labels and word != label:
            raise UserError(
                f"{word} is both a label and a suggestion. Write +{word} for the label."
            )
    elif word.isdecimal() and typed not in teacher.labels:
        raise UserError(f"This row has no suggestion {word}.")
    else:  # In a CSV file, Excel takes +NAME for a formula.
        label = teacher.resolve(re.sub("(?i)^(new|新規) ?[:：]", "+", typed))
    id = normal(cells.get("id", ""))
    return Decision(id if re.fullmatch(r"t\w{12}", id) else item_id(text, lang), text, lang, label)
