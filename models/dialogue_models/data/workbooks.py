"""Excel workbooks as rows of the text that Excel shows."""

import re
import warnings
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

from dialogue_models.data.number_formats import BUILT_IN, as_shown
from dialogue_models.errors import ModelError

Cells = dict[int, dict[int, str]]
"""The filled cells, by row and column from 0. A stray one far away then costs nothing."""
Merge = tuple[int, int, int]
"""A merged range's first row, last row and first column."""

_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_ESCAPE = re.compile("_x(00[01][0-9A-F])_")  # How a workbook stores a control character.


def read_workbook(path: Path) -> dict[str, Cells]:
    """The visible sheets, by name."""
    try:
        if not (content := path.read_bytes()):
            raise ValueError("the file is empty")
        with warnings.catch_warnings(action="ignore"):  # About styles, which don't matter here.
            return dict(_read_xlsx(content) if content.startswith(b"PK") else _read_xls(content))
    except ModelError as error:
        raise ModelError(f"{path}{error}") from None
    except Exception as error:  # Both libraries raise whatever a damaged file leads them to.
        raise ModelError(
            f"Can't read {path} as an Excel workbook: {error}. Save it again, with no password."
        ) from None


def _read_xlsx(content: bytes) -> Iterator[tuple[str, Cells]]:
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries
    from openpyxl.utils.datetime import to_excel

    book = load_workbook(BytesIO(content), read_only=True, data_only=True, keep_links=False)

    def shown(cell: Any) -> str:
        value = cell.value
        if isinstance(value, str):
            value = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value).replace("\r\n", "\n")
        elif isinstance(value, date | time | timedelta):
            value = to_excel(value, book.epoch)
        code = BUILT_IN.get(cell.style_array.numFmtId) or cell.number_format
        return _shown(value, code, book.epoch, sheet.title, cell.row, cell.column)

    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # Or every row is padded to the furthest cell.
        cells = {
            row: {
                c.column - 1: shown(c) for c in found if c.value is not None and c.data_type != "e"
            }
            for row, found in enumerate(sheet.iter_rows())
            if found
        }
        with sheet._get_source() as source:  # Read-only sheets don't list their merged ranges.
            ranges = [range_boundaries(ref.decode()) for ref in _MERGE.findall(source.read())]
        yield sheet.title, _merged(cells, ((r[1] - 1, r[3] - 1, r[0] - 1) for r in ranges))


def _read_xls(content: bytes) -> Iterator[tuple[str, Cells]]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=StringIO()
    )
    epoch = datetime(1904, 1, 1) if book.datemode else datetime(1899, 12, 30)

    def shown(cell: Any, row: int, column: int) -> str:
        key = book.xf_list[cell.xf_index].format_key
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        code = BUILT_IN.get(key) or book.format_map[key].format_str or "General"
        return _shown(value, code, epoch, sheet.name, row + 1, column + 1)

    for sheet in book.sheets():
        if sheet.visibility == 0:
            cells = {
                row: {
                    i: shown(c, row, i)
                    for i, c in enumerate(found)
                    if c.ctype != xlrd.XL_CELL_ERROR
                }
                for row, found in enumerate(sheet.get_rows())
            }
            yield sheet.name, _merged(cells, ((r[0], r[1] - 1, r[2]) for r in sheet.merged_cells))


def _shown(value: Any, code: str, epoch: datetime, sheet: str, row: int, column: int) -> str:
    try:
        return as_shown(value, code, epoch)
    except ValueError as error:
        from openpyxl.utils import get_column_letter

        raise ModelError(
            f"[{sheet}]: can't read the cell {get_column_letter(column)}{row}: {error}. "
            "Type it in as text, or give it another format."
        ) from None


def _merged(cells: Cells, merges: Iterable[Merge]) -> Cells:
    """A label or answer merged down beside several questions belongs to each of them."""
    filled = {row: kept for row in cells if (kept := {i: c for i, c in cells[row].items() if c})}
    for top, bottom, column in merges:
        if text := filled.get(top, {}).get(column):
            for row in range(top + 1, bottom + 1):
                if row in filled:
                    filled[row][column] = text
    return filled
