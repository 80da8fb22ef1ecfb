import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogue import guess_language
from dialogue_models.data.dataset import Example
from dialogue_models.data.examples import find_conflicts, read_examples
from dialogue_models.data.files import find_files
from dialogue_models.data.languages import Detector
from dialogue_models.data.markup import Span
from dialogue_models.errors import ModelError

GREET = {"text": "hello", "lang": "en", "labels": {"intent": "greet"}}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        if isinstance(content, str):
            (path := tmp_path / "a.csv").write_text(content, "utf-8")
        else:
            (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, content)))
        return read_examples([path], detector=Detector(guess_language), **options)

    return read


def test_a_table_has_reserved_columns_and_tasks(read, tmp_path):
    rows = read("id,text,lang,intent,act,response\n7,[東京](city)へ,ja,faq/Hours,,はい\n")
    slots = (Span("city", 0, 2),)
    assert rows == [
        Example("東京へ", "ja", {"intent": "faq/Hours"}, slots, "はい", f"{tmp_path}/a.csv:2")
    ]


@pytest.mark.parametrize(
    "content",
    [
        "Our bot\n\ntext,intent\nhi,greet\n",
        " TEXT , Ｉｎｔｅｎｔ\nhi,greet\n",
        ",intent,text\n0,greet,hi\n",
        "text,intent\ntext,intent\n\nhi,greet,,\n",
        "text|intent|lang\nhi|greet|English\n",
    ],
)
def test_untidy_tables_read_like_a_clean_one(read, content):
    assert [row[:3] for row in read(content)] == [("hi", "en", {"intent": "greet"})]


def test_columns_map_and_ignore_headers(read):
    rows = read("発話,意図,備考\nやあ,挨拶,要確認\n", columns={"発話": "text", "備考": "ignore"})
    assert rows[0][:3] == ("やあ", "ja", {"意図": "挨拶"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("件名,意図\nやあ,挨拶\n", r"a\.csv:1: no column is called `text`.*件名"),
        ("text,intent,Intent\n", r"a\.csv:1: two columns"),
        ("text,intent\nyes, please,affirm\n", r"a\.csv:2: 3 cells"),
        ("text,intent\nhi,greet\n,greet\n", r"a\.csv:3: .*no `text`"),
        ("text,intent\nhi,\n", r"a\.csv:2: .*no label"),
        ("text,intent\n[a](b,c\n", r"a\.csv:2: .*broken slot mark"),
        ("text,intent\nпривет,greet\n", r"a\.csv:2: .*language"),
        ("text,intent,lang\nhi,greet,greeting\n", r"a\.csv:2: .*not a language"),
        (f"text,intent\n{'a' * 1001},a\n", r"a\.csv:2: .*limit is 1000"),
        ([GREET, []], r"a\.jsonl:2: .*object"),
        ([GREET | {"labels": "greet"}], r"a\.jsonl:1: `labels`"),
        ([GREET | {"labels": {"intent": ["a", "b"]}}], r"a\.jsonl:1: `intent`"),
        ([GREET | {"text": "\ud83d"}], r"a\.jsonl:1: .*surrogate"),
        ([{"utt": "\ud83d", "intent": "a"}], r"a\.jsonl:1: .*surrogate"),
        ([GREET | {"partition": "spare"}], r"a\.jsonl:1: `partition`"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_row_is_named_by_file_and_line(read, content, message):
    with pytest.raises(ModelError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("offsets", "message"),
    [
        ([(0, 6)], "outside its text"),
        ([(-1, 2)], "outside its text"),
        ([(2, 2)], "empty"),
        ([(2, 4), (0, 3)], "overlaps"),
        ([(0.5, 2)], "whole numbers"),
    ],
)
def test_a_bad_span_is_named_by_file_and_line(read, offsets, message):
    slots = [{"name": "a", "start": start, "end": end} for start, end in offsets]
    with pytest.raises(ModelError, match=rf"a\.jsonl:2: .*{message}"):
        read([GREET, GREET | {"slots": slots}])


def test_a_row_without_marks_has_no_slots_only_where_others_are_marked(read):
    marked = GREET | {"text": "[Ken](name)"}
    assert read([GREET])[0].slots is None
    assert read([GREET, marked])[0].slots == ()
    assert read([GREET, marked, GREET | {"slots": []}])[0].slots is None


def test_languages_come_from_the_row_then_the_setting_then_the_script(read):
    texts = ["明日の天気", "Let It Beをかけて", "a table in 東京", "good morning", "hello", "3"]
    table = "text,intent\n" + "".join(f"{text},a\n" for text in ["はい", *texts])
    assert [row.lang for row in read(table)[1:]] == ["ja", "ja", "en", "en", "en", "ja"]
    assert {row.lang for row in read("text,intent\nはい,a\nOK,a\n")} == {"ja"}
    assert {row.lang for row in read("text,intent\nはい,a\n40 µm,a\n(´Д｀),a\n")} == {"ja"}
    stated = read("text,intent,lang\nhallo,a,\nhai,a,ja-JP\n", lang="de")
    assert [row.lang for row in stated] == ["de", "ja"]


def test_questions_with_one_response_share_a_label(read):
    long = "We open at nine on weekdays and at ten on "
    rows = read(f"text,response\na,{long}Sundays\nb,{long}holidays\nc,{long}Sundays\n")
    first, second, third = (row.labels["intent"] for row in rows)
    assert first == third != second


def test_a_category_never_chooses_the_response(read):
    for second in ("shop", "access"):
        rows = read(f"text,category,response\nopen?,shop,At nine\nwhere?,{second},In Kobe\n")
        assert rows[1].labels == {"category": second, "intent": "In Kobe"}


def test_a_row_with_no_response_shares_that_of_its_label(read):
    rows = read("text,topic,response\nopen?,hours,At nine\nclosed?,hours,\n")
    assert rows[0].labels == rows[1].labels == {"topic": "hours"}


@pytest.mark.parametrize(
    "text", ["weather in 東京", "YouTube 見たい", "Play 米津玄師 please", "Shape of Youをかけて"]
)
def test_a_row_has_the_language_that_it_would_have_as_a_turn(read, text):
    (row,) = read(f"text,intent\n{text},a\n")
    assert row.lang == guess_language(text, ["ja", "en"])[0]


@pytest.mark.parametrize("text", ["is it [today](monday)", "a [b](c", "[x](y:z)"])
def test_a_literal_row_and_a_plain_question_are_not_markup(read, text):
    for content in ([GREET | {"text": text, "literal": True}], f"text,response\n{text},Yes\n"):
        assert [(row.text, row.slots) for row in read(content)] == [(text, None)]


def test_massive_gives_only_the_partition_asked_for(read):
    row = {"locale": "ja-JP", "scenario": "alarm", "intent": "alarm_set", "worker_id": "1"}
    rows = [
        row | {"partition": "train", "utt": "七時に頼む", "annot_utt": "[time : 七時] に頼む"},
        row | {"partition": "test", "utt": "起こして", "annot_utt": "起こして"},
    ]
    labels = {"intent": "alarm_set", "scenario": "alarm"}
    assert [row[:4] for row in read(rows)] == [("七時に頼む", "ja", labels, (Span("time", 0, 2),))]
    assert [row.text for row in read(rows, partition="test")] == ["起こして"]
    assert read(rows, partition="dev") == []


def test_two_labels_for_a_text_or_two_spellings_of_a_label_are_warnings(read):
    spelling, conflict = find_conflicts(read("text,intent\nhi,greet\nhi,bye\nyo,Greet\n"))
    assert "a.csv:4: 'Greet' and 'greet'" in spelling
    assert "a.csv:3: 'hi' has the intent 'bye' here and 'greet' at" in conflict


def test_folders_and_patterns_name_each_data_file_once(tmp_path):
    (folder := tmp_path / "bot [old]").mkdir()
    packed = folder / "a.jsonl.gz"
    packed.write_bytes(gzip.compress(json.dumps(GREET).encode()))
    for name in ("~$open.xlsx", "README.md"):
        (folder / name).touch()
    assert find_files([folder, folder / "*.gz", packed]) == [packed]
    assert read_examples([folder], encoding="utf-16")[0].text == "hello"
    with pytest.raises(ModelError, match=r"no data file at .*\*\.csv"):
        find_files([folder / "*.csv"])


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list_is_read_like_json_lines(tmp_path, indent):
    written = json.dumps([GREET, GREET | {"text": "hi"}], indent=indent)
    (path := tmp_path / "a.json").write_text(written)
    assert [row.text for row in read_examples([path])] == ["hello", "hi"]
    path.write_text(written.replace('"hi"', "hi"))
    with pytest.raises(ModelError, match=rf"a\.json:{10 if indent else 1}: not valid JSON"):
        read_examples([path])


KEYS = "text utt annot_utt lang labels slots name start end response question answer partition"
KEY = st.sampled_from(KEYS.split())
SCALAR = st.sampled_from([None, True, 0, 2, 1.5, "", "en", "train", "hi [a](b)", "[a : b]", "東京"])
VALUE = st.recursive(SCALAR, lambda v: st.lists(v) | st.dictionaries(KEY, v), max_leaves=4)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from([{}, GREET]), st.dictionaries(KEY, VALUE, max_size=3))
def test_any_object_gives_whole_examples_or_a_message(tmp_path_factory, base, changes):
    (path := tmp_path_factory.getbasetemp() / "any.jsonl").write_text(json.dumps(base | changes))
    with suppress(ModelError):
        for row in read_examples([path], detector=Detector(guess_language)):
            assert row.text and row.lang and (row.labels or row.slots)
            assert all(row.text[start:end].strip() for _, start, end in row.slots or ())
