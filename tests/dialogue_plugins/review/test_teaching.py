import csv
import os
import sys

import openpyxl
import pexpect
import pytest

from tests.bots import PATIENCE

FORMULA = "=1+1 [what](now)"


def test_a_key_decides_and_can_be_undone_and_what_is_decided_is_not_shown_again(desk):
    texts = ["where can I leave my car", "tell me about quasars", "wifi password", "zxcv", "ほげ"]
    for count, text in enumerate(reversed(texts), 1):
        for _ in range(count):
            desk.visit(text)
    child = pexpect.spawn(
        sys.executable,
        ["-m", "dialogue", "review", str(desk.config.path)],
        env=os.environ | {"NO_COLOR": "1", "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
        encoding="utf-8",
        timeout=PATIENCE,
    )
    child.expect("Press Enter")
    for keys, shown in [
        ("\r", texts[0]),
        ("o", texts[1]),
        ("u", texts[0]),
        ("１", texts[1]),
        ("o", texts[2]),
        ("nwifi\r", texts[3]),
        ("d", texts[4]),
        ("s", "last one"),
        ("q", "Texts taught: 3. Dismissed: 1."),
    ]:
        child.expect("  ›")
        child.send(keys)
        child.expect_exact(shown)
    assert child.wait() == 0
    assert desk.corrections() == list(zip(texts, ["parking", "oos", "wifi"], strict=False))
    assert (desk.folder / "corrections.jsonl").stat().st_mode & 0o777 == 0o600
    assert list(desk.trouble()) == ["ほげ"]
    desk.bot.reload()
    assert desk.visit(texts[0])[0].text == "Yes, for 20 cars."


def test_a_workbook_goes_out_as_text_and_its_decisions_come_back_once(desk):
    decisions = {
        "where can I leave my car": 1,
        FORMULA: "対象外",
        "zxcv": "dismiss",
        "猫": "ＰＥＴＳ",
    }
    for text in [*decisions, "tell me about quasars"]:
        desk.visit(text)
    path = desk.folder / "review.xlsx"
    assert desk.run("review", "--export", path)[0] == 0
    assert path.stat().st_mode & 0o777 == 0o600
    book = openpyxl.load_workbook(path)
    for _, _, text, decision, *_ in book.active.iter_rows(min_row=3):
        assert text.data_type == "s"
        decision.value = decisions.get(text.value)
    book.save(path)
    assert "File exists" in desk.run("review", "--export", path)[1]
    assert desk.json("review", "--import", path) == {"taught": 3, "dismissed": 1, "new_labels": []}
    assert desk.json("review", "--import", path) == {"taught": 0, "dismissed": 0, "new_labels": []}
    taught = {"where can I leave my car": "parking", FORMULA: "oos", "猫": "pets"}
    assert sorted(desk.corrections()) == sorted(taught.items())
    assert list(desk.trouble()) == ["tell me about quasars"]


@pytest.mark.parametrize(("encoding", "separator"), [("cp932", ","), ("utf-16", "\t")])
def test_a_csv_file_comes_back_whole_or_not_at_all(desk, encoding, separator):
    desk.visit(FORMULA)
    desk.visit("田中ですが猫は入れますか")
    path = desk.folder / "review.csv"
    desk.run("review", "--export", path)
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines(keepends=True))
    formula, cat = sorted(rows, key=lambda row: row[2])
    assert formula[2] == f"'{FORMULA}"

    def send_back(label):
        formula[3], cat[2:4] = "新規：sums", ["猫は入れますか", label]
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=separator).writerows([header, formula, cat])
        return desk.run("review", "--import", path, "--encoding", "cp932")

    status, message = send_back("pet")
    assert status == 2 and "review.csv:" in message and "did you mean `pets`" in message
    assert not (desk.folder / "corrections.jsonl").exists()
    assert "a row in the sheet: sums" in send_back("pets")[1]
    assert desk.corrections() == [(FORMULA, "sums"), ("猫は入れますか", "pets")]
    assert desk.trouble() == {}
