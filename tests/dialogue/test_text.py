import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogue import fold, printable
from dialogue.language import guess_language
from dialogue.text import json_line


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("ＨＥＬＬＯ,　World!", "hello world"),
        ("明日 の、天気？", "明日の天気"),
        ("ｶﾞｲﾄﾞ ﾌﾞｯｸ", "ガイドブック"),
        ("Let It Be を かけて", "let it beをかけて"),
        ("don’t", "dont"),
        ("?!", ""),
    ],
)
def test_folding_drops_what_doesnt_change_the_meaning(text, folded):
    assert fold(text).text == folded


@given(st.text(), st.booleans())
def test_every_folded_character_points_into_the_original_in_order(text, punctuation):
    folded = fold(text, punctuation=punctuation)
    assert len(folded.text) == len(folded.starts) == len(folded.ends)
    for character, start, end in zip(*folded, strict=True):
        if character != " ":
            assert 0 <= start < end <= len(text)
            assert character in fold(text[start:end], punctuation=punctuation).text


@given(st.text())
def test_printable_text_and_json_lines_hold_no_control_characters(text):
    assert not set(printable(text) + json_line(text)) & set("\x00\x07\x08\r\x1b\x9b")
    assert json.loads(*json_line(text).splitlines()) == text


@pytest.mark.parametrize("current", ["ja", "en"])
@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("はい", "ja"),
        ("東京", "ja"),
        ("ﾀｲﾏｰ", "ja"),
        ("YouTube 見たい", "ja"),
        ("Shape of Youをかけて", "ja"),
        ("HELLO", "en"),
        ("Play 米津玄師 please", "en"),
        ("What does こんにちは mean?", "en"),
        *((text, None) for text in ["OK", "ＯＫ！", "3", "7pm", "19:30", "👍", "www"]),
    ],
)
def test_the_script_decides_the_language_unless_it_says_nothing(text, lang, current):
    assert guess_language(text, ["ja", "en"], current)[0] == (lang or current)


def test_languages_of_one_script_are_left_to_the_understander():
    assert guess_language("guten Tag", ["ja", "en", "de"], "de") == ("de", ["de", "en"])


def test_a_language_is_always_one_of_the_bots_own():
    assert guess_language("こんにちは", ["en"])[0] == "en"
