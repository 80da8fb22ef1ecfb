"""FAQ sheets as offices keep them."""

import csv
import json
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogue import guess_language
from dialogue_models.data.examples import ReadOptions, read_dataset
from dialogue_models.data.headers import read_header
from dialogue_models.data.languages import Detector
from dialogue_models.errors import ModelError

HOURS, PARKING = "何時から開いていますか", "駐車場はありますか"


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **columns):
        path = tmp_path / name
        if isinstance(content, str):
            path.write_text(content, "utf-8")
        else:
            content.save(path)
        return read_dataset([path], ReadOptions(columns=columns, detector=Detector(guess_language)))

    return read


def contents(data):
    return [(entry.questions, entry.answers) for entry in data.entries()]


@pytest.mark.parametrize(
    ("kind", "lang", "headers"),
    [
        ("text", None, "質　問,ご質問内容,サンプル 問い合わせ文,Q.,Question 2,Customer questions"),
        ("text", "en", "Question (EN),question_en,QuestionEN,質問（英語）,Question in English"),
        ("phrasings", None, "質問（別の言い方）,類似質問1,Alternative questions,Other ways to ask"),
        ("phrasings", "en", "Question (EN) alt,別の言い方（英語）"),
        ("response", None, "回答※必須,サンプル 応答文,Ａ,Answer text,Answer to the question"),
        ("response", "en", "Answer (EN),English answer,英語の回答,回答(英訳)"),
        ("category", None, "質問カテゴリ,カテゴリ1,<参考>UMカテゴリタグ,Question category"),
        ("ignore", None, "No.,#,質問番号,回答者,回答日,更新日,Date of answer,QuestionID"),
        (None, None, "問い合わせ先,発話行為,question_type,Answer variants"),
    ],
)
def test_a_header_is_what_its_last_noun_says(kind, lang, headers):
    found = {header: read_header(header)[:2] for header in headers.split(",")}
    assert found == dict.fromkeys(found, (kind, lang))


@pytest.mark.parametrize(
    "template",
    [
        "質問,回答\n{0},9時です。\n{1},あります。\n",
        "よくある質問,,4月版\n\nNo.,Q,A\n1,{0},9時です。\n2,{1},あります。\n",
        "category,question,answer\n施設,{0},9時です。\n交通,{1},あります。\n",
        "更新日,担当,質問文,回答文\n2024/4/1,総務,{0},9時です。\n2024/4/2,管財,{1},あります。\n",
        "Q,質問内容,回答内容,問い合わせ先\nQ1,{0},9時です。,総務\nQ2,{1},あります。,管財\n",
        "質問の概要,回答の要旨\n{0},9時です。\n{1},あります。\n",
        "ID,サンプル 問い合わせ文,サンプル 応答文\n001,{0},9時です。\n002,{1},あります。\n",
    ],
)
def test_only_the_questions_and_answers_of_a_sheet_are_read(read, template):
    data = read(template.format(HOURS, PARKING))
    assert contents(data) == [
        ({"ja": [HOURS]}, {"ja": ["9時です。"]}),
        ({"ja": [PARKING]}, {"ja": ["あります。"]}),
    ]
    assert [list(row.labels) for row in data.examples] == [["intent"], ["intent"]]
    assert not data.warnings


def test_further_phrasings_and_languages_belong_to_their_row(read):
    data = read(
        "質問（別の言い方）,質問,回答,Question (EN),Answer (EN)\n"
        f'"開館時間\nopening hours",{HOURS}？,9時です。,When do you open?,At 9.\n'
        f",{PARKING},あります。,,Yes.\n"
        ",,,Is there a lift?,No.\n"
    )
    assert contents(data) == [
        (
            {"ja": [f"{HOURS}？", "開館時間"], "en": ["When do you open?", "opening hours"]},
            {"ja": ["9時です。"], "en": ["At 9."]},
        ),
        ({"ja": [PARKING]}, {"ja": ["あります。"], "en": ["Yes."]}),
        ({"en": ["Is there a lift?"]}, {"en": ["No."]}),
    ]
    assert data.entries()[0].titles == {"ja": HOURS, "en": "When do you open"}


def test_a_label_survives_reordering_and_rewording(read):
    before = read(f"質問,回答\n{HOURS},9時です。\n{PARKING},あります。\n").entries()
    after = read("質問,回答\n車で行けますか,あります。\n開館は,9時です。\n").entries()
    assert [entry.label for entry in before] == [entry.label for entry in reversed(after)]


def test_a_header_of_two_rows_and_shared_answers_in_a_workbook(read):
    workbook = openpyxl.Workbook()
    for cells in [
        ("質問", None, "回答"),
        ("日本語", "English", "日本語", "English"),
        (HOURS, "When do you open?", "9時です。", "At nine.", None, "要確認"),
        ("開館時間は",),
        ("朝は何時から", None, "同上"),
    ]:
        workbook.active.append(cells)
    workbook.active.merge_cells("C3:C4")
    questions = {"ja": [HOURS, "開館時間は", "朝は何時から"], "en": ["When do you open?"]}
    answers = {"ja": ["9時です。"], "en": ["At nine."]}
    assert contents(read(workbook, "a.xlsx")) == [(questions, answers)]


def test_json_lines_with_a_sheets_keys_are_read_as_one(read):
    row = {"id": 7, "question": HOURS, "similar_questions": ["開館は", "朝は"], "answer": "9時"}
    data = read(json.dumps(row), "a.jsonl")
    assert contents(data) == [({"ja": [HOURS, "開館は", "朝は"]}, {"ja": ["9時"]})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"質問,内容\n{HOURS},9時です。\n", "can't tell what the column '内容' is"),
        ("質問,対応\n何時,9時\n車は,あり\n休みは,月曜\n", "can't tell what the column '対応' is"),
        ("Question,Short answer,Long answer\nOpen?,Yes,We are\n", "could both be the `response`"),
        (f"質問,ラベル,回答\n{HOURS},施設,9時\n{PARKING},施設,あり\n", "could be a category"),
        ("Q,Topic,A\nopen?,hours,At 9\nshut?,hours,\nwhen?,hours,\n", "no answer, like most rows"),
        ("Q,A,Status\nwhy?,a,Green\nhow?,b,Red\n", "whether the Status 'Green' means"),
        (f"質問,回答,回答（日本語）\n{HOURS},9時,10時\n", "both answer in ja"),
        (f"件名,種別\n{HOURS},施設\nその他の質問,他\n{PARKING},交通\n", "no column is called"),
    ],
)
def test_an_unclear_sheet_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ModelError, match=message):
        read(content)


def test_what_is_not_read_is_reported(read):
    content = f"質問,関連する質問,回答\n{HOURS},{PARKING},9時です。\n休館日は,,\n"
    column, row = (data := read(content)).warnings
    assert contents(data) == [({"ja": [HOURS]}, {"ja": ["9時です。"]})]
    assert "a.csv:1: column '関連する質問' isn't read" in column
    assert "a.csv:3: '休館日は' has no answer" in row
    assert read(content, 関連する質問="phrasings").entries()[0].questions["ja"] == [HOURS, PARKING]


def answers(data):
    return "".join(answer.text for answer in data.answers)


@pytest.mark.parametrize(
    ("header", "cells", "used"),
    [
        ("Status", "Published,Draft,", "ac"),
        ("status", "ＤＲＡＦＴ,Ask legal,live", "c"),
        ("公開状態", "公開中,下書き,〃", "a"),
        ("公開区分", "非公開,公開,公開", "bc"),
        ("Visibility", "Internal,Public,Internal", "b"),
        ("Workflow", "Approved,Archived,Approved", "ac"),
        ("Published?", "TRUE,FALSE,yes", "ac"),
        ("公開", "○,,×", "a"),
        ("公開", ",×,", "ac"),
        ("削除フラグ", "1,0,-", "bc"),
        ("isDraft", ",yes,no", "ac"),
        ("Published", "2026-04-01,,2026-05-01", "abc"),
        ("Category", "Draft,Bottled,Cider", "abc"),
        ("Translated", "yes,no,no", "abc"),
    ],
)
@pytest.mark.parametrize("names", ["Question,Answer", "text,response"])
def test_only_published_rows_are_used(read, names, header, cells, used):
    rows = (f"why {a}?,{a},{cell}\n" for a, cell in zip("abc", cells.split(","), strict=True))
    data = read(content := f"{names},{header}\n{''.join(rows)}")
    assert answers(data) == used
    assert bool(data.warnings) == (used != "abc")
    assert all(f"unpublished, since {header!r} is" in warning for warning in data.warnings)
    assert answers(read(content, **{header: "ignore"})) == "abc"


def test_a_ditto_is_the_cell_right_above_it_and_a_failed_formula_is_no_answer(read):
    cells = ["同上,", "a,", "b,下書き", "（同上）,", "c,", "d,", "#N/A,", "〃,"]
    data = read("質問,回答,状態\n" + "".join(f"{HOURS},{one}\n" for one in cells))
    assert answers(data) == "abcd"
    assert [warning.split(":")[1] for warning in data.warnings] == ["4", "2", "8", "9"]


def test_beside_a_text_column_any_other_header_is_still_a_task(read):
    (row,) = read("text,intent,question_type,category,reply\nwhy?,ask,why,chat,yes\n").examples
    assert list(row.labels) == ["intent", "question_type", "category", "reply"]


WORDS = [
    "text",
    "質問",
    "回答",
    "Answer (EN)",
    "別の言い方",
    "intent",
    "lang",
    "日本語",
    "No.",
    "意図",
    "公開",
]
CELL = st.sampled_from([*WORDS, "", "1", "下書き", "同上", "[a](b)", HOURS]) | st.text(max_size=4)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(WORDS), max_size=4), st.lists(st.lists(CELL, max_size=4), max_size=3)
)
def test_any_table_gives_whole_entries_or_a_message(tmp_path_factory, header, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    with suppress(ModelError):
        data = read_dataset([path], ReadOptions(detector=Detector(guess_language)))
        assert all(row.text and row.lang and (row.labels or row.slots) for row in data.examples)
        assert all(entry.questions and entry.answers for entry in data.entries(data.task))
