import csv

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
    if separator == "\t":  # A cell with both looks just like two rows that have typed quotes.
        rows = [row for row in rows if not any("\t" in cell and "\n" in cell for cell in row)]
    rows = [("text", "intent"), *rows]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    assert [tuple(row.cells) for row in read_sheets(path)[str(path)]] == rows


def test_an_encoding_works_when_set_and_is_asked_for_when_not(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes("発話,意図\r\n髙橋です①,名乗り\r\n".encode("cp932"))
    assert read_table(path, "cp932")[1].cells == ["髙橋です①", "名乗り"]
    with pytest.raises(ModelError, match=r"a\.csv is not in the encoding utf-8.*cp932"):
        read_table(path)
    with pytest.raises(ModelError, match="no text encoding 'klingon'"):
        read_table(path, "klingon")


@pytest.mark.parametrize("saved", ["utf-16-le", "utf-16-be", "utf-8"])
@pytest.mark.parametrize("stated", ["utf-8", "cp932", "utf-16"])
def test_a_byte_order_mark_settles_the_encoding(tmp_path, saved, stated):
    (path := tmp_path / "a.txt").write_bytes("\ufeff質問\t回答\r\n".encode(saved))
    assert read_table(path, stated) == [Row(1, ["質問", "回答"])]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.tsv", "Portland, Oregon\nParis, Texas\n", [["Portland, Oregon"], ["Paris, Texas"]]),
        ("a.tsv", "Kobe\t神戸\nA, B\nC, D\n", [["Kobe", "神戸"], ["A, B"], ["C, D"]]),
        ("a.csv", "AC|DC\nQueen\n", [["AC|DC"], ["Queen"]]),
        ("a.csv", "a,b\nc\td,e\n", [["a", "b"], ["c\td", "e"]]),
        ("a.csv", "AC|DC\n", [["AC|DC"]]),
        ("a.csv", "Kobe;神戸\nNara;奈良\n", [["Kobe", "神戸"], ["Nara", "奈良"]]),
        ("a.tsv", '"Weird Al\nQueen\n12"\n', [['"Weird Al'], ["Queen"], ['12"']]),
        ("a.tsv", '"a\tb\nc\td\n12"\te\n', [['"a', "b"], ["c", "d"], ['12"', "e"]]),
        ("a.tsv", 'a\t"b\nc\t12"\n', [["a", '"b'], ["c", '12"']]),
        ("a.tsv", 'a\t"two\nlines"\n', [["a", "two\nlines"]]),
    ],
)
def test_a_list_is_split_only_where_its_author_split_it(tmp_path, name, content, expected):
    (path := tmp_path / name).write_text(content, "utf-8")
    assert [row.cells for row in read_table(path)] == expected
