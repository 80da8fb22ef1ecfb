import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogue import fold
from dialogue_plugins.entities.contacts import phone_state
from dialogue_plugins.entities.lookup import find_patterns
from dialogue_plugins.entities.scan import scan
from dialogue_plugins.entities.spans import read_span
from dialogue_plugins.entities.times import in_period
from tests.dialogue_plugins.entities.cases import MONDAY, cases, seeded


def read(marked, kind):
    """The value of the span in brackets, or else of the whole text."""
    text = marked.replace("[", "").replace("]", "")
    span = (marked.index("["), marked.index("]") - 1) if "[" in marked else (0, len(text))
    return read_span(text, *span, kind, MONDAY)


VALUES = {
    "time": {
        "19:30": "夜の[7時]半|[730] tonight|for dinner, [half seven]|from 7 to [7.30pm]|1930",
        "14:00": "at [14hr]|say [fourteen hundred hours]",
        "09:00": "[now] please",
        "09:05": "after 5 minutes",
        None: "4 people|in [15]|[ten] past|7 or [8]|[1945] - 61|it's [7 pm Martian]|[2 hours] ok",
    },
    "date": {
        "2027-01-15": "15|[Friday] next week|来週の[金曜]|the [15th] works|20270115"
        "|I come [back Friday next week]",
        "2027-01-22": "[twenty second] please",
        "2027-01-04": "we'll come [in an hour]",
        "2027-03-06": "it's 4 days from [March 6]",
        None: "on [pancake Tuesday]|every [Friday]|45",
    },
    "duration": {300: "5|[five] please|[5]分で", None: "5 or [10] minutes|[2]泊で"},
    "number": {25: "[twenty] five|at [25]", None: "3 or [4]|[五百]と三ダース"},
    "people": {
        0: "0|zero children",
        1: "just myself|私だけ|一人です|one more|もう1人",
        2: "me and my son|my wife and I|夫婦|a couple|妻と2人で|私と妻の2人|with my wife|ふたり",
        3: "私と子供2人|大人2人と子供1人|me and my parents|友達と3人です|2 and a baby"
        "|大人2名子供1名の計3名|2人の子供と私",
        4: "two couples|夫婦と子供2人|家族4人|私を含めて4人|4 people including me|a family of four"
        "|4人で、うち子供2人|it's me and 3 friends|a table for 4 at 7pm|for [4]-ish"
        "|4 hungry hikers",
        None: "me and my kids|me and my dog|2 adults and a dog|3 or 4|2.5|私と友達",
    },
    "phone": {
        "09012345678": "ゼロキューゼロのイチニーサンヨンのゴーロクナナハチ|〇九〇一二三四五六七八"
        "|oh nine oh, one two three four, five six seven eight|090-1234-5678に電話して"
        "|ぜろきゅうぜろいちにさんよんごろくななはち|０９０ハイフン１２３４ー５６７８です",
        "55222": "double five, um, triple two|oh, 55 222 I think",
        "18005551212": "one eight hundred five five five twelve twelve|1 (800) 555-1212",
        "+819012345678": "+81 90 1234 5678|it's [plus eight one 90 1234 5678]",
        None: "hello|4人です|555 1234 or 555 4321",
    },
    "code": {
        "AB12": "エービー一二|A as in apple, B for bravo, twelve|alpha bravo one two|it is ab12",
        "QWERTY": "it is [qwerty]",
        None: "I have no idea",
    },
    "email": {
        "j.smith@example.com": "j dot smith at example dot com|It's J.Smith@Example.com."
        "|メールはj.smith@example.comです|my email is j dot s m i t h at example dot com thanks"
        "|ジェードットsmithアットマークexampleドットコム|j.[smith]@example.com",
        None: "john at gmail|タナカアットマークジーメールドットコム",
    },
}


@pytest.mark.parametrize("kind", VALUES)
def test_a_span_is_read_whole_or_not_at_all(kind):
    wrong = {
        text: options
        for text, value in cases(VALUES[kind])
        if (options := read(text, kind).options) != (() if value is None else (value,))
    }
    assert not wrong


def test_a_span_widens_to_its_expression():
    assert read("ええと、夜の[７時]半で", "time")[1:3] == (4, 9)


@pytest.mark.parametrize(
    ("answer", "options"),
    [("PM", ("19:00",)), ("朝です", ("07:00",)), ("whichever", ("07:00", "19:00"))],
)
def test_a_part_of_the_day_picks_between_two_times(answer, options):
    assert in_period(("07:00", "19:00"), answer) == options


@pytest.mark.parametrize(
    ("digits", "lang", "zone"),
    [
        ("09012345678", "ja", ""),
        ("0312345678", "ja", ""),
        ("0120123456", "ja", ""),
        ("+819012345678", "en", ""),
        ("0312345678", "en", "Asia/Tokyo"),
        ("2025550143", "en", ""),
        ("12025550143", "en", ""),
        ("07700900123", "en", ""),
        ("0491570156", "en", ""),
        ("0255509988", "en", "Australia/Sydney"),
    ],
)
def test_a_phone_number_is_partial_until_its_last_digit(digits, lang, zone):
    states = [phone_state(digits[:length], lang, zone) for length in range(1, len(digits) + 1)]
    assert states == ["partial"] * (len(digits) - 1) + ["complete"]
    assert phone_state(digits + "000", lang, zone) == "invalid"


SPOKEN_DIGITS = [
    "oh |one |two |three |four |five |six |seven |eight |nine ",
    "ゼロ|イチ|ニー|サン|ヨン|ゴー|ロク|ナナ|ハチ|キュー",
    "ぜろ|いち|に|さん|よん|ご|ろく|なな|はち|きゅう",
    "〇|一|二|三|四|五|六|七|八|九",
]


@seeded
@given(st.text("0123456789", min_size=3, max_size=12), st.sampled_from(SPOKEN_DIGITS))
def test_any_digits_are_heard_as_they_were_spoken(digits, names):
    spoken = "".join(names.split("|")[int(digit)] for digit in digits)
    assert read(spoken, "phone").options == (digits,)


PIECES = [
    *"0159 .,:/-½@十百万兆点一二時分半日月年末後前曜金のとにご٣㍻ｶﾞ",
    "999999999",
    "翌日",
    "第",
]
PIECES += ["one", " hundred", " and a half", " pm", "in ", " weeks", "second", " may ", "th", "at "]
PIECES += [" point ", " after ", " to ", "friday", "tonight", " dot ", "oh", "me", "e99", "エー"]


@settings(seeded, max_examples=500)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(), st.data())
def test_any_text_gives_spans_inside_it(text, data):
    folded = fold(text, punctuation=True)
    span = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    values = scan(folded, MONDAY) + [read_span(text, *span, kind, MONDAY) for kind in VALUES]
    for found in [*values, *find_patterns([re.compile(r"\d+-\d+")], folded, text)]:
        assert 0 <= found.start <= found.end <= len(text)
