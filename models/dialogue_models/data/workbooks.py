"""Excel workbooks as rows of the text that Excel shows."""

import re
import warnings
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from io import BytesIO, StringIO
from itertools import pairwise
from pathlib import Path
from typing import Any

from dialogue_models.data.number_formats import BUILT_IN, as_shown
from dialogue_models.errors import ModelError

Cells = dict[int, dict[int, str]]
"""The filled cells, by row and column from 0. A stray one far away then costs nothing."""
Merge = tuple[int, int, int]
"""A merged range's first row, last row and first column."""

_ESCAPE = re.compile("_x(00[01][0-9A-F])_")  # How a workbook stores a control character.


def read_workbook(path: Path) -> dict[str, Cells]:
    """The visible sheets, by name. Text that is struck out counts as deleted."""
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
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.cell.rich_text import CellRichText
    from openpyxl.utils.datetime import to_excel
    from openpyxl.worksheet._reader import WorkSheetParser

    book = load_workbook(BytesIO(content), read_only=True, keep_links=False, rich_text=True)

    def shown(cell: Any) -> str:
        value = cell.value
        if isinstance(value, CellRichText):
            value = "".join(str(run) for run in value if not getattr(run, "font", cell.font).strike)
        elif value is None or cell.data_type == "e" or cell.font.strike:
            return ""
        if isinstance(value, str):
            value = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value).replace("\r\n", "\n")
        elif isinstance(value, date | time | timedelta):
            value = to_excel(value, book.epoch)
        code = BUILT_IN.get(cell.style_array.numFmtId) or cell.number_format
        return _shown(value, code, book.epoch, sheet.title, cell.row, cell.column)

    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        # Only the parser under a read-only sheet gives its merged ranges, and pads no rows.
        with sheet._get_source() as source:
            parser = WorkSheetParser(source, sheet._shared_strings, data_only=True, rich_text=True)
            cells = {
                row - 1: {cell["column"] - 1: shown(ReadOnlyCell(sheet, **cell)) for cell in found}
                for row, found in parser.parse()
            }
        ranges = parser.merged_cells.mergeCell if parser.merged_cells else ()
        merges = ((r.min_row - 1, r.max_row - 1, r.min_col - 1) for r in ranges)
        yield sheet.title, _merged(cells, merges)


def _read_xls(content: bytes) -> Iterator[tuple[str, Cells]]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=StringIO()
    )
    epoch = datetime(1904, 1, 1) if book.datemode else datetime(1899, 12, 30)

    def shown(cell: Any, row: int, column: int) -> str:
        style = book.xf_list[cell.xf_index]
        key, value = style.format_key, cell.value
        if runs := sheet.rich_text_runlist_map.get((row, column)):
            value = "".join(
                value[start:end]
                for (start, font), (end, _) in pairwise([(0, style.font_index), *runs, (None, 0)])
                if not book.font_list[font].struck_out
            )
        elif cell.ctype == xlrd.XL_CELL_ERROR or book.font_list[style.font_index].struck_out:
            return ""
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        code = BUILT_IN.get(key) or book.format_map[key].format_str or "General"
        return _shown(value, code, epoch, sheet.name, row + 1, column + 1)

    for sheet in book.sheets():
        if sheet.visibility == 0:
            cells = {
                row: {i: shown(cell, row, i) for i, cell in enumerate(found)}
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
