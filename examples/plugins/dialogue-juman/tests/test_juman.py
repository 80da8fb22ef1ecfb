"""Every test runs on a stand-in. With JUMAN set to a real analyser's path, some run on that too."""

import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dialogue import Token, UserError, fold

STAND_IN = [sys.executable, str(Path(__file__).with_name("stand_in.py"))]
COMMANDS = [STAND_IN, *([[os.environ["JUMAN"]]] if "JUMAN" in os.environ else [])]


@pytest.fixture(params=COMMANDS, ids=lambda command: Path(command[-1]).stem)
def bot(request, start_plugin):
    return start_plugin("juman", command=request.param)


def test_a_word_has_its_offsets_spelling_and_reading(bot):
    assert bot.parse("「子ども」 に ＯＫ", "ja").tokens == [
        Token("子ども", 1, 4, "子供", "コドモ"),
        Token("に", 6, 7, "に", "ニ"),
        Token("ok", 8, 10, "ok", "ok"),
    ]


def test_other_languages_are_left_to_the_next_tokenizer(bot):
    assert [token.text for token in bot.parse("good morning", "en").tokens] == ["good", "morning"]


def test_tokens_cover_any_text_in_order_under_concurrent_use(bot):
    pieces = [
        "子ども",
        "が",
        "ｶﾞ",
        "EOS",
        "# ",
        "@ ",
        "\n",
        " ",
        "\\",
        '"',
        "𠮷",
        "🍵",
        "㍿",
        "5",
        "ー",
    ]
    chance = random.Random(0)
    texts = ["あ" + "".join(chance.choices(pieces, k=12)) for _ in range(100)]
    texts += ["w" * 1000, "ア" * 1000, "𠮷" * 1000, "㍿" * 1000]
    with ThreadPoolExecutor(4) as pool:
        for text, parsed in zip(texts, pool.map(lambda t: bot.parse(t, "ja"), texts), strict=True):
            assert parsed.errors == []
            words = "".join(token.text for token in parsed.tokens)
            assert words.replace(" ", "") == fold(text).text.replace(" ", "")
            assert all(t.text in fold(text[t.start : t.end]).text for t in parsed.tokens)


@pytest.mark.parametrize("text", ["落ちる", "止まる"], ids=["dies", "hangs"])
def test_a_failure_costs_one_text(start_plugin, text):
    bot = start_plugin("juman", command=STAND_IN, patience=2)
    assert "juman: tokenize raised ChildProcessError" in bot.parse(text, "ja").errors[0]
    assert bot.parse("子ども", "ja").tokens[0].reading == "コドモ"


def test_a_missing_program_or_a_broken_dictionary_stops_the_start(start_plugin, tmp_path):
    with pytest.raises(UserError, match="set `command`"):
        start_plugin("juman", command=[str(tmp_path / "missing")])
    with pytest.raises(UserError, match="dictionary is broken"):
        start_plugin("juman", command=[*STAND_IN, "--no-words"])
