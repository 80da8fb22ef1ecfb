"""CSV, TSV and xlsx files as numbered rows of text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dialogue_models.data.files import WORKBOOKS, read_lines
from dialogue_models.errors import ModelError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


class Row(NamedTuple):
    number: int
    """The line of the file on which the row starts, or its number in the sheet."""
    cells: list[str]
    """Without spaces around them, and without the empty cells that end the row."""


def read_table(path: Path, encoding: str = "utf-8") -> list[Row]:
    """The rows that aren't empty, any title and header included. Of a workbook, the first sheet."""
    return next(iter(read_sheets(path, encoding).values()), [])


def read_sheets(path: Path, encoding: str = "utf-8") -> dict[str, list[Row]]:
    """The rows of each sheet that has any, by the name that a message should give it."""
    if path.suffix.lower() in WORKBOOKS:
        sheets = _read_workbook(path)
    else:
        sheets = {str(path): _read_delimited(path, encoding)}
    return {name: rows for name, rows in sheets.items() if rows}


def _read_workbook(path: Path) -> dict[str, list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            return {
                f"{path}[{sheet.name}]": _read_sheet(
                    workbook.get_sheet_by_name(sheet.name, load_merged_cells=True)
                )
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except (CalamineError, OSError) as error:
        raise ModelError(f"Can't read {path} as an Excel workbook: {error}") from None


def _read_sheet(sheet: "CalamineSheet") -> list[Row]:
    grid = sheet.to_python(skip_empty_area=False)
    # A label merged down beside several examples belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for cells in grid[top + 1 : bottom + 1]:
            if left < len(cells) and any(cell != "" for cell in cells):
                cells[left] = grid[top][left]
    rows = (Row(number, _trim(map(_as_shown, cells))) for number, cells in enumerate(grid, 1))
    return [row for row in rows if row.cells]


def _as_shown(cell: object) -> str:
    """Excel keeps the 3 that was typed as 3.0."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _read_delimited(path: Path, encoding: str) -> list[Row]:
    lines = list(read_lines(path, encoding))
    if declared := re.fullmatch(r"sep=([,;\t|])\s*", lines[0]):  # Excel's own convention.
        separator, lines[0] = declared[1], ""
    else:
        usual = "\t" if ".tsv" in path.name.lower() else ","
        separator = max(usual + ",\t;|", key=lambda option: _regularity(lines, option))
    if separator != "\t":
        return list(_split(path, lines, separator, quoted=True))
    try:
        return list(_split(path, lines, separator, quoted=True))
    except ModelError:  # Spreadsheets quote the cells of a TSV file, but people don't.
        return list(_split(path, lines, separator, quoted=False))


def _regularity(lines: list[str], separator: str) -> int:
    """How many of the first rows this separator splits into the same number of cells."""
    widths: Counter[int] = Counter()
    rows = csv.reader(
        filter(str.strip, lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    with suppress(csv.Error):
        widths.update(len(cells) for cells in islice(rows, 100) if len(cells) > 1)
    return max(widths.values(), default=0)


def _split(path: Path, lines: list[str], separator: str, *, quoted: bool) -> Iterator[Row]:
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            if trimmed := _trim(cells):
                yield Row(number, trimmed)
            number = reader.line_num + 1
    except csv.Error as error:
        raise ModelError(
            f"{path}:{number}: can't split this row into cells ({error}). A cell that starts with "
            'a quote must end with one, and a quote inside it is written twice ("").'
        ) from None


def _trim(cells: Iterable[str]) -> list[str]:
    trimmed = [cell.strip() for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed
