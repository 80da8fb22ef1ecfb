import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogue_models.data.conversations import (
    find_conversations,
    read_conversations,
    split_dialogues,
)
from dialogue_models.errors import ModelError

PAIRS = [["Hi, there", "Hello"], ["It rains", "Again?"]]


def read(folder, name, text, lang="en"):
    (folder / name).write_text(text, encoding="utf-8")
    return read_conversations([folder / name], lang)


def row(*turns, **fields):
    return json.dumps({**fields, "turns": [{"speaker": s, "text": t} for s, t in turns]}) + "\n"


def test_native_form_merges_a_speakers_messages_and_keeps_one_language(tmp_path):
    text = row(("A", "Hi"), ("A", "you \ud83d"), ("B", " "), ("B", "Hello"), lang="en-US")
    text += row(("A", "やあ"), ("B", "どうも"), lang="ja") + row(("A", "Alone"))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    assert read_conversations([tmp_path / "a.jsonl.gz"], "en") == [["Hi you", "Hello"]]


@pytest.mark.parametrize("line", ['{"text": "hi"}', '{"turns": ["hi"]}', '{"turns": [{}]}', "{"])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(ModelError, match=r"a\.jsonl:2:"):
        read(tmp_path, "a.jsonl", row(("A", "x"), ("B", "y")) + line)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", '"Hi, there",Hello\nIt rains,Again?\n'),
        ("a.csv", "My chats\n\nPrompt;REPLY\r\nHi, there;Hello\r\n;\r\nIt rains;Again?\r\n"),
        ("a.tsv", "id\t応答\t発話\n1\tHello\tHi, there\n2\tAgain?\tIt rains\n"),
        ("a.txt", "Title\nHi, there\tHello\nIt rains\tAgain?\n"),
        ("a.txt", "Hi, there\nHello\n\n\nIt rains\nAgain?\n"),
    ],
)
def test_tables_and_transcripts_as_people_save_them(tmp_path, name, text):
    assert read(tmp_path, name, text) == PAIRS


@pytest.mark.parametrize("line", ["only a prompt", "one,two,three", ",only a reply"])
def test_a_row_that_is_not_a_pair_is_named(tmp_path, line):
    with pytest.raises(ModelError, match=r"a\.csv:3: each row needs"):
        read(tmp_path, "a.csv", f"a,b\nc,d\n{line}\n")


def test_nagoya_files_lose_headers_and_asides(tmp_path):
    text = (
        "＠データ９９９（１分）\n＠参加者F901：女性\n"
        "F901：晴れたね。\n％ｃｏｍ：窓を見る。\n（＜笑い＞うん）暑いね。\n"
        "M902：＜笑い＞\nＸ：＊＊＊。\n"
        "　M902：駅【えき】まで歩く？F901：歩く）よ。\n＠ＥＮＤ\n"
    )
    turns = ["晴れたね。暑いね。", "駅まで歩く？", "歩くよ。"]
    assert read(tmp_path, "data999.txt", text, "ja") == [turns]


def test_a_downloaded_real_persona_chat_folder(tmp_path):
    folder = tmp_path / "real_persona_chat" / "dialogues"
    folder.mkdir(parents=True)
    (folder.parent / "interlocutors.json").write_text("{}")
    said = [("ZY", "晴れですね"), ("ZY", "暑い"), ("ZZ", "本当に")]
    utterances = [{"interlocutor_id": who, "text": text} for who, text in said]
    (folder / "00001.json").write_text(json.dumps({"utterances": utterances}, indent=4))
    files = find_conversations([tmp_path])
    assert read_conversations(files, "ja") == [["晴れですね 暑い", "本当に"]]


@pytest.mark.parametrize("names", [["monday.txt"], ["1.txt", "a.tsv", "b.TXT"]])
def test_a_folders_transcripts_are_found_beside_its_tables(tmp_path, names):
    for name in *names, "README.txt", "LICENSE.txt", "~$a.xlsx", "._monday.txt":
        (tmp_path / name).touch()
    assert [path.name for path in find_conversations([tmp_path])] == names


def test_splits_are_by_dialogue_and_survive_added_data():
    dialogues = [[f"prompt {i}", "reply", "more"] for i in range(1000)]
    training, held_out = split_dialogues(dialogues * 2)
    assert 60 < len(held_out) < 140
    assert not any(turns in training for turns in held_out)
    assert all(turns in held_out for turns in split_dialogues(dialogues[500:])[1])


PIECES = [*'\n\t,;"a （）＠', "F901：", "prompt", "reply", "\n\n"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(["any.csv", "any.tsv", "any.txt"]), st.lists(st.sampled_from(PIECES)))
def test_any_file_gives_whole_dialogues_or_a_message(tmp_path_factory, name, pieces):
    with suppress(ModelError):
        dialogues = read(tmp_path_factory.getbasetemp(), name, "".join(pieces))
        assert all(len(turns) > 1 and all(map(str.strip, turns)) for turns in dialogues)
