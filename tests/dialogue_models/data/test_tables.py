import csv

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogue_models.data.tables import Row, read_sheets, read_table
from dialogue_models.errors import ModelError

CELLS = st.text('a東 ,;\t"\n', min_size=1, max_size=6).map(lambda cell: f"x{cell}x")


def test_rows_keep_the_line_they_start_on(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes('\ufefftext,intent,\r\n\r\n,,\r\n"two\nlines", a \r\nlast,b'.encode())
    assert read_table(path) == [
        Row(1, ["text", "intent"]),
        Row(4, ["two\nlines", "a"]),
        Row(6, ["last", "b"]),
    ]


@pytest.mark.parametrize("start", ["", "sep=;\n", "Made by hand, in May\n"])
def test_the_separator_is_found_despite_commas_in_the_texts(tmp_path, start):
    path = tmp_path / "a.csv"
    path.write_text(f"{start}text;intent\nyes, please;affirm\nno;deny\n")
    assert read_table(path)[-2].cells == ["yes, please", "affirm"]


def test_a_typed_tsv_file_keeps_its_quotes(tmp_path):
    path = tmp_path / "a.tsv"
    path.write_text('text\tintent\n"Help" please\tplay\n"unclosed\tplay\n')
    assert [row.cells[0] for row in read_table(path)] == ["text", '"Help" please', '"unclosed']


def test_an_unclosed_quote_does_not_swallow_the_rest_of_a_csv_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text('text,intent\nhi,greet\n"oops,greet\nbye,bye\n')
    with pytest.raises(ModelError, match=r"a\.csv:3: .*quote"):
        read_table(path)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=5), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    rows = [("text", "intent"), *rows]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    assert [tuple(row.cells) for row in read_table(path)] == rows


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_excels_encodings_work_when_set_and_are_named_when_not(tmp_path, encoding):
    path = tmp_path / "a.csv"
    path.write_bytes("発話,意図\r\n髙橋です①,名乗り\r\n".encode(encoding))
    assert read_table(path, encoding)[1].cells == ["髙橋です①", "名乗り"]
    with pytest.raises(ModelError, match=rf"a\.csv is not in the encoding utf-8.*{encoding}"):
        read_table(path)
    with pytest.raises(ModelError, match="no text encoding 'klingon'"):
        read_table(path, "klingon")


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
