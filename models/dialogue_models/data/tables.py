"""CSV, TSV and Excel files as numbered rows of text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from dialogue_models.data.files import WORKBOOKS, read_lines
from dialogue_models.data.workbooks import read_workbook
from dialogue_models.errors import ModelError

_SAMPLE = 100


class Row(NamedTuple):
    number: int
    """The line of the file on which the row starts, or its number in the sheet."""
    cells: list[str]
    """Without spaces around them, and without the empty cells that end the row."""

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def read_table(path: Path, encoding: str = "utf-8") -> list[Row]:
    """The rows of a list that has no header and may have one column. Of a workbook, one sheet."""
    if path.suffix.lower() in WORKBOOKS:
        return next(iter(read_sheets(path).values()), [])
    return _read_delimited(path, encoding, headed=False)


def read_sheets(path: Path, encoding: str = "utf-8") -> dict[str, list[Row]]:
    """The rows of each sheet that has any, by the name that a message should give it."""
    if path.suffix.lower() not in WORKBOOKS:
        rows = _read_delimited(path, encoding, headed=True)
        return {str(path): rows} if rows else {}
    return {
        f"{path}[{name}]": [
            Row(index + 1, _trim(cells.get(i, "") for i in range(max(cells) + 1)))
            for index, cells in sheet.items()
        ]
        for name, sheet in read_workbook(path).items()
        if sheet
    }


def rows_of(
    path: Path, objects: Iterable[tuple[int, Mapping[str, object]]]
) -> dict[str, list[Row]]:
    """Numbered objects as a table whose header is their keys. A list has an item to a line."""
    found = list(objects)
    keys = list(dict.fromkeys(key for _, one in found for key in one))

    def cell(value: object) -> str:
        if isinstance(value, list):
            return "\n".join(map(cell, value))
        return "" if value is None else str(value)

    rows = [Row(number, _trim(cell(one.get(key)) for key in keys)) for number, one in found]
    return {str(path): [Row(found[0][0], _trim(keys)), *rows]} if found else {}


def _read_delimited(path: Path, encoding: str, *, headed: bool) -> list[Row]:
    lines = list(read_lines(path, encoding))
    if lines and (declared := re.fullmatch(r"sep=([,;\t|])\s*", lines[0])):  # Excel's convention.
        separator, lines[0] = declared[1], ""
    else:
        usual = "\t" if ".tsv" in path.name.lower() else ","
        filled = list(filter(str.strip, lines))
        separator = (_table_separator if headed else _list_separator)(filled, usual)
    if separator != "\t":
        return list(_split(path, lines, separator, quoted=True))
    with suppress(ModelError):  # Spreadsheets quote the cells of a TSV file, but people don't.
        rows = list(_split(path, lines, separator, quoted=True))
        if not _swallows_rows(rows):
            return rows
    return list(_split(path, lines, separator, quoted=False))


def _table_separator(lines: list[str], usual: str) -> str:
    """The one that splits the most rows into the same number of cells."""

    def regularity(separator: str) -> int:
        return max(Counter(n for n in _widths(lines, separator) if n > 1).values(), default=0)

    return max(usual + ",\t;|", key=regularity)


def _list_separator(lines: list[str], usual: str) -> str:
    """Names hold commas and bars, so only a tab, or what splits most rows, overrides the suffix."""
    if usual == "\t":
        return usual
    split = {option: sum(n > 1 for n in _widths(lines, option)) for option in "\t,;|"}
    best = max(split, key=split.__getitem__)
    if split[best] > max(min(len(lines), _SAMPLE) / 2, 1):
        return best
    return "\t" if split["\t"] else usual


def _widths(lines: list[str], separator: str) -> Iterator[int]:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        yield from map(len, islice(rows, _SAMPLE))


def _swallows_rows(rows: list[Row]) -> bool:
    """Whether a TSV cell runs from a typed quote to another, over what were rows of their own."""
    is_list = all(len(row.cells) == 1 for row in rows)
    for row in rows:
        if any("\n" in cell and (is_list or "\t" in cell) for cell in row.cells):
            lines = filter(str.strip, "\t".join(row.cells).split("\n"))
            if is_list or all("\t" in line.strip() for line in lines):
                return True
    return False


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
