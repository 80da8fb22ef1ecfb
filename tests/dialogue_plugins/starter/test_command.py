import json
import tomllib
import zipfile

import openpyxl
import pytest

from dialogue import UserError
from dialogue.config import load_config, validated
from dialogue_plugins.data_files import read_data
from dialogue_plugins.flows.settings import FlowsSettings
from dialogue_plugins.starter.command import init

FAQ = "No.,質問,回答,備考\r\n1,何時から？,9時からです,\r\n2,髙橋さんは？,休みです,要確認\r\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(path):
    return tomllib.loads(path.read_text("utf-8"))


def test_the_example_is_copied_with_its_data(tmp_path):
    init(tmp_path / "bot")
    assert list(load_config(tmp_path / "bot/chat.toml").languages) == ["ja", "en"]
    for name in written(tmp_path / "bot/chat.toml")["plugins"]["understander"]["data"]:
        assert (tmp_path / "bot" / name).stat().st_size > 1000


@pytest.mark.parametrize("existing", ["chat.toml", "flows.toml", "data"])
def test_nothing_is_written_where_something_would_be_overwritten(tmp_path, existing):
    (tmp_path / "a.csv").write_text("text,intent\nhi,greet\n")
    (folder := tmp_path / "bot").mkdir()
    (folder / existing).write_text("mine")
    with pytest.raises(UserError, match=f"{existing} already exists"):
        init(folder, [tmp_path / "a.csv"])
    assert {path.name: path.read_text() for path in folder.iterdir()} == {existing: "mine"}


def test_a_file_from_japanese_excel_gives_an_faq_bot(tmp_path, capsys):
    (source := tmp_path / "faq.csv").write_bytes(FAQ.encode("cp932"))
    with pytest.raises(UserError, match=r"not in the encoding utf-8.*--encoding.*cp932"):
        init(tmp_path / "bot", [source])
    assert not (tmp_path / "bot").exists()

    init(tmp_path / "bot", [source], encoding="cp932")
    assert "質問 → text, 回答 → response, 備考 → ignore" in capsys.readouterr().out
    config = written(tmp_path / "bot/chat.toml")
    reading = {"data": ["data/faq.csv"], "encoding": "cp932"}
    assert config["languages"] == ["ja"]
    assert config["plugins"]["understander"] == config["plugins"]["flows"]["answers"] == reading
    assert (tmp_path / "bot/data/faq.csv").read_bytes() == source.read_bytes()


def test_drafts_are_reported_and_never_become_answers(tmp_path, capsys):
    (source := tmp_path / "a.csv").write_text("No.,text,response,Status\n1,Dogs?,Maybe.,Draft\n")
    with pytest.raises(UserError, match=r"(?s)no examples.*a\.csv:2: left out as unpublished"):
        init(tmp_path / "bot", [source])
    source.write_text(source.read_text() + "2,Cats?,Yes.,Live\n3,Owls?,No.,Draft\n")
    init(tmp_path / "bot", [source])
    output = capsys.readouterr().out
    assert "Examples: 1 en" in output and "since 'Status' is 'Draft' (2 such rows)" in output
    answers = written(tmp_path / "bot/chat.toml")["plugins"]["flows"]["answers"]
    assert answers["columns"]["Status"] == "publish"


def test_unknown_headers_are_mapped_on_the_command_line(tmp_path):
    (source := tmp_path / "a.csv").write_text("said,kind\nhi,greet\n")
    with pytest.raises(UserError, match="HEADER=text"):
        init(tmp_path / "bot", [source])
    with pytest.raises(UserError, match="'knid'"):
        init(tmp_path / "bot", [source], column=["said=text", "knid=intent"])
    init(tmp_path / "bot", [source], column=["said=text"])
    assert written(tmp_path / "bot/chat.toml")["plugins"]["flows"]["task"] == "kind"
    assert written(tmp_path / "bot/flows.toml") == {"rule": [{"intent": "*", "say": "{{ label }}"}]}


def test_a_file_inside_the_folder_is_used_in_place_and_namesakes_are_both_kept(tmp_path):
    sources = [tmp_path / folder / "a.csv" for folder in ("bot", "ja", "en")]
    for source in sources:
        source.parent.mkdir()
        source.write_text(f"text,intent\nhi,{source.parent.name}\n")
    init(tmp_path / "bot", sources)
    data = written(tmp_path / "bot/chat.toml")["plugins"]["understander"]["data"]
    assert [(tmp_path / "bot" / name).read_text() for name in data] == [
        source.read_text() for source in sources
    ]
    assert data[0] == "a.csv"


def test_held_out_rows_are_not_trained_on(tmp_path, capsys):
    (folder := tmp_path / "corpus").mkdir()
    for name in ("train.csv", "valid.csv"):
        (folder / name).write_text(f"text,intent\n{name},a\n")
    rows = [{"utt": p, "annot_utt": p, "intent": "b", "partition": p} for p in ("train", "test")]
    (folder / "en-US.jsonl").write_text("\n".join(map(json.dumps, rows)))
    init(tmp_path / "bot", [folder])
    assert "Examples: 2 en" in capsys.readouterr().out
    assert written(tmp_path / "bot/chat.toml")["plugins"]["understander"] == {
        "data": ["data/en-US.jsonl", "data/train.csv"],
        "dev": ["data/valid.csv"],
        "test": ["data/en-US.jsonl"],
    }


def test_skipped_sheets_and_conflicts_are_reported_as_plain_text(tmp_path, capsys):
    workbook = openpyxl.Workbook()
    workbook.active.append(["How to fill this in"])
    sheet = workbook.create_sheet("rows")
    for cells in [("text", "intent\u202e"), ("hi", "greet"), ("hi", "bye")]:
        sheet.append(cells)
    workbook.save(tmp_path / "a.xlsx")
    init(tmp_path / "bot", [tmp_path / "a.xlsx"])
    output = capsys.readouterr().out
    assert "a.xlsx[rows]:3: 'hi' has" in output
    assert output.endswith("a.xlsx[Sheet]: a sheet with no `text` column\n")
    assert "\u202e" not in output


@pytest.mark.parametrize("header", ["category,question,answer", "category,text,response"])
def test_a_sheet_gives_a_bot_that_needs_no_training_and_keeps_its_answers_apart(
    tmp_path, capsys, header
):
    rows = "shop,When do you open?,At nine.\naccess,Where are you?,In Kobe.\n"
    (source := tmp_path / "a.csv").write_text(f"{header}\n{rows}")
    init(tmp_path / "bot", [source])
    output = capsys.readouterr().out
    assert "category → ignore" in output and "dialogue train" not in output
    with (tmp_path / "bot/data/a.csv").open("a") as file:
        file.write("shop,Can I pay by card?,Yes.\n")
    config = load_config(tmp_path / "bot/chat.toml")
    flows = validated(FlowsSettings, config.plugins["flows"].model_extra, config.path)
    entries = read_data(flows.answers.data, flows.answers, config.context("flows")).entries(
        flows.task
    )
    assert [entry.answers["en"] for entry in entries] == [["At nine."], ["In Kobe."], ["Yes."]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("agent/agent.json", "{}", "Dialogflow"),
        ("hi_usersays_en.json", '[{"isTemplate": false}]', "Dialogflow"),
        ("agent.zip", "", "Dialogflow"),
        ("en-US.json", '{\n "interactionModel": {}}', "Alexa"),
        ("faq.qna", "# ? When do you open?", r"\.qna format"),
        ("faq.ods", "PK", r"Save it as \.xlsx"),
    ],
)
def test_another_frameworks_export_is_named(tmp_path, name, content, message):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(content)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("agent.json", "{}")
    with pytest.raises(UserError, match=message):
        init(tmp_path / "bot", [tmp_path / name.partition("/")[0]])
