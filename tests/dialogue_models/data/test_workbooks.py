import tracemalloc
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from dialogue_models.data.number_formats import as_shown
from dialogue_models.data.tables import Row, read_sheets, read_table
from dialogue_models.errors import ModelError

SHOWN = [
    (0.1, "0%", "10%"),
    (600001, "[<=999]000;[<=9999]000\\-00;000\\-0000", "060-0001"),
    (1500, '"¥"#,##0;[Red]"¥"\\-#,##0', "¥1,500"),
    (1500, '#,##0"円"', "1,500円"),
    (4901234567890, "General", "4901234567890"),
    (-1234.565, "#,##0.00_);[Red](#,##0.00)", "(1,234.57)"),
    (-5, "[$€-407] 0.0#", "-€ 5.0"),
    (0, '_ "¥"* #,##0_ ;_ "¥"* \\-#,##0_ ;_ "¥"* "-"_ ;_ @_ ', "¥-"),
    (1234567, '#,##0,"千円"', "1,235千円"),
    (time(13, 5), "h:mm AM/PM", "1:05 PM"),
    (date(2024, 4, 1), "dddd, mmm d", "Monday, Apr 1"),
    ("山田", '@"様"', "山田様"),
    (True, "General", "TRUE"),
    (time(9), "h:mm", "9:00"),
    (timedelta(hours=25), "[h]:mm", "25:00"),
    (date(2024, 4, 1), "mm-dd-yy", "2024/4/1"),
    (date(2024, 4, 1), 'm"月"d"日"(aaa)', "4月1日(月)"),
    (date(2024, 4, 1), '[$-411]ggge"年"m"月"d"日";@', "令和6年4月1日"),
    (date(2019, 5, 1), '[$-ja-JP-x-gannen]ggge"年"m"月"', "令和元年5月"),
    (date(2019, 4, 30), "[$-411]ge\\.m\\.d", "H31.4.30"),
    ("one_x000D_\ntwo", "General", "one\ntwo"),
]


def test_cells_are_read_as_their_formats_show_them(tmp_path):
    workbook = openpyxl.Workbook()
    for row, (value, code, _) in enumerate(SHOWN, 1):
        workbook.active.cell(row, 1, value).number_format = code
    japanese_built_in = workbook.active.cell(len(SHOWN) + 1, 1, 45383)
    japanese_built_in.number_format = "0"
    japanese_built_in._style.numFmtId = 31
    workbook.save(path := tmp_path / "a.xlsx")
    expected = [*(shown for _, _, shown in SHOWN), "2024年4月1日"]
    assert [row.cells[0] for row in read_table(path)] == expected


@pytest.mark.parametrize("code", ["# ?/?", "0.00E+00", "[DBNum1]General", "mm:ss.0"])
def test_a_format_that_is_not_supported_is_named_with_its_cell(tmp_path, code):
    workbook = openpyxl.Workbook()
    workbook.active.cell(3, 2, 0.5).number_format = code
    workbook.save(path := tmp_path / "a.xlsx")
    with pytest.raises(ModelError, match=r"a\.xlsx\[Sheet\]: .* cell B3: its number format"):
        read_table(path)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.floats(-1e15, 1e15), st.text('0#?,.%;"\\_*[]<=$-/: @ymdhsgea円', max_size=10))
def test_any_format_gives_text_or_a_reason(value, code):
    with suppress(ValueError):
        assert isinstance(as_shown(value, code, datetime(1899, 12, 30)), str)


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**12), 10**12))
def test_an_amount_keeps_its_digits(cents):
    assert as_shown(cents / 100, "#,##0.00", datetime(1899, 12, 30)) == f"{cents / 100:,.2f}"


def test_an_excel_97_workbook_is_read_as_it_looks():
    rows = read_table(Path(__file__).with_name("formatted.xls"))
    assert [row.cells for row in rows] == [["税率は", "10%"], ["消費税は", "10%"], ["何時", "9:00"]]


def test_text_that_is_struck_out_counts_as_deleted(tmp_path):
    workbook = openpyxl.Workbook()
    old, new = TextBlock(InlineFont(strike=True), "500円"), TextBlock(InlineFont(b=True), "600円")
    workbook.active.append(["料金は", CellRichText("大人", old, new)])
    workbook.active.append(["休館日は", 3])
    for cell in workbook.active[2]:
        cell.font = Font(strike=True)
    workbook.save(path := tmp_path / "a.xlsx")
    for each in path, Path(__file__).with_name("struck.xls"):
        assert read_table(each) == [Row(1, ["料金は", "大人600円"])]


def test_a_stray_cell_in_the_last_row_costs_no_memory(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["text", "intent"])
    workbook.active["Z1048576"] = " "
    workbook.save(path := tmp_path / "a.xlsx")
    tracemalloc.start()
    rows = read_table(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == [Row(1, ["text", "intent"])]
    assert peak < 10 * 2**20


def test_a_workbook_is_read_as_it_looks(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    for cells in [(), ("text", "intent"), (3, "count"), (2.5, None)]:
        sheet.append(cells)
    sheet.merge_cells("B3:B4")
    workbook.create_sheet("old").append(["hidden"])
    workbook["old"].sheet_state = "hidden"
    workbook.save(path := tmp_path / "a.xlsx")
    assert read_sheets(path) == {
        f"{path}[Sheet]": [
            Row(2, ["text", "intent"]),
            Row(3, ["3", "count"]),
            Row(4, ["2.5", "count"]),
        ]
    }


def test_a_damaged_workbook_is_named(tmp_path):
    (path := tmp_path / "a.xlsx").write_text("text,intent\n")
    with pytest.raises(ModelError, match=r"a\.xlsx as an Excel workbook"):
        read_table(path)
