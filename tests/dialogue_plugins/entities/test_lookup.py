import re

import pytest

from dialogue import Token, fold
from dialogue_plugins.entities.lookup import Lookup, find_patterns
from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

POSTCODE = r"\d{3}-\d{4}"


@pytest.fixture(scope="module")
def split():
    return JapaneseTokenizer(JapaneseSettings()).split


@pytest.fixture(scope="module")
def lookup(split):
    return Lookup([(name, []) for name in ("内科", "歯科", "眼科", "大野", "京都")], split)


def heard(lookup, tokens):
    return [value for found in lookup.find(tokens, by_reading=True) for value in found.options]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("内下でお願いします", ["内科"]),
        ("眼下です", ["眼科"]),
        ("おーのです", ["大野"]),
        ("外科です", []),
        ("東京都", []),
    ],
)
def test_a_homophone_finds_the_listed_value(lookup, split, text, values):
    assert heard(lookup, split(text)) == values


def test_a_homophone_is_found_with_a_tokenizer_that_gives_no_readings(lookup):
    assert heard(lookup, [Token("内下", 0, 2), Token("です", 2, 4)]) == ["内科"]


@pytest.mark.parametrize(
    ("pattern", "text", "values"),
    [
        (POSTCODE, "〒１２３ー４５６７に", ["123-4567"]),
        (POSTCODE, "いちにさんのよんごろくなな", ["123-4567"]),
        (POSTCODE, "一二三四五六七です", ["123-4567"]),
        (POSTCODE, "it's a one two three, four five six seven", ["123-4567"]),
        (POSTCODE, "090-1234-5678", []),
        (POSTCODE, "oh nine oh 1234 5678", []),
        (r"\d{7}", "123の4567", ["1234567"]),
        (r"[A-Z]{2}\d{3}", "エービーイチニサン", ["AB123"]),
        (r"[A-Z]{2}\d{3}", "B as in bravo, C, double one three", ["BC113"]),
    ],
)
def test_a_pattern_hears_a_whole_spoken_code(pattern, text, values):
    found = find_patterns([re.compile(pattern, re.I)], fold(text, punctuation=True), text)
    assert [value for each in found for value in each.options] == values
