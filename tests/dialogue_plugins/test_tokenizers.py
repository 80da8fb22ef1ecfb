import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogue import fold
from dialogue_plugins.tokenizers.english import split_words
from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

split_japanese = JapaneseTokenizer(JapaneseSettings()).split
texts = st.text() | st.text("明日の天気はｶﾞｷﾟ５5Aa 　、。…㍿𠮷ー'\u3099\u200d👍")


def meaning(tokens):
    return [(token.text, token.norm, token.reading) for token in tokens]


@pytest.mark.parametrize(
    "text", ["５分のﾀｲﾏｰをかけて！", "5 分 の タイマー を かけ て", "5分の、タイマーをかけて。"]
)
def test_width_punctuation_and_a_recognisers_spaces_dont_change_japanese(text):
    assert meaning(split_japanese(text)) == meaning(split_japanese("5分のタイマーをかけて"))


@pytest.mark.parametrize(
    "text", ["What's the TIME?", "ｗｈａｔ’ｓ the time", " whats, the  time..."]
)
def test_width_case_and_punctuation_dont_change_english(text):
    assert [token.text for token in split_words(text)] == ["whats", "the", "time"]


def test_offsets_point_at_the_text_as_it_was_sent():
    text = "𠮷田さん、ｶﾞｲﾄﾞの Let It Be"
    spans = [text[token.start : token.end] for token in split_japanese(text)]
    assert spans[-5:] == ["ｶﾞｲﾄﾞ", "の", "Let", "It", "Be"]


@pytest.mark.parametrize("split", [split_japanese, split_words])
@given(text=texts)
def test_tokens_are_ordered_spans_that_lose_no_word(split, text):
    tokens = split(text)
    assert all(0 <= token.start < token.end <= len(text) for token in tokens)
    assert [token.start for token in tokens] == sorted(token.start for token in tokens)
    assert "".join(token.text for token in tokens).replace(" ", "") == fold(text).text.replace(
        " ", ""
    )


def test_a_users_own_word_stays_whole_with_its_reading():
    tokenizer = JapaneseTokenizer(JapaneseSettings(words={"月見うどん亭": "ツキミウドンテイ"}))
    word = tokenizer.split("明日、月見 うどん亭を予約")[1]
    assert word == ("月見うどん亭", 3, 10, "月見うどん亭", "ツキミウドンテイ")
