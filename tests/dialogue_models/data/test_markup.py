import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogue_models.data.markup import Span, mark_inline, parse_inline, parse_massive

WORDS = st.text("aé東ｶﾞ𠮷3:", min_size=1, max_size=4)


def test_offsets_count_code_points_of_the_text_without_marks():
    assert parse_inline("𠮷田から[東京](city)へ[ 3 ](people)人") == (
        "𠮷田から東京へ 3 人",
        (Span("city", 4, 6), Span("people", 8, 9)),
    )


@pytest.mark.parametrize("text", ["see [1] (below)", "[重要]（至急）の件", "a) b]", ":-]"])
def test_other_brackets_are_text(text):
    assert parse_inline(text) == (text, ())


@pytest.mark.parametrize(
    "text",
    [
        "[東京](city",
        "東京](city)",
        "[東京]（city）",
        "［東京］（city）",
        "[[New](a) York](city)",
        "[](city)",
        "[Tokyo]()",
        "[NYC](city:New York)",
        '[NYC]{"entity": "city"}',
    ],
)
def test_a_broken_mark_is_refused(text):
    with pytest.raises(ValueError, match=r"mark|synonyms"):
        parse_inline(text)


@settings(derandomize=True)
@given(st.lists(st.tuples(WORDS, st.sampled_from([None, "city", "日付"])), min_size=1))
def test_marking_and_parsing_are_inverses(pieces):
    text, spans = "", []
    for words, name in pieces:
        spans += [Span(name, len(text), len(text + words))] if name else []
        text += words
    assert parse_inline(mark_inline(text, spans)) == (text, tuple(spans))


def test_a_text_that_looks_marked_cannot_be_marked():
    assert mark_inline("see [this](page)", []) is None


def test_massive_slots_follow_the_text_however_it_is_spaced():
    assert parse_massive("明日の7:30に", "[date : 明日] の [time : 7:30] に") == (
        Span("date", 0, 2),
        Span("time", 3, 7),
    )
    assert parse_massive("something else", "[date : 明日]") is None


@pytest.mark.parametrize("link", ["https://example.com/a", "https://example.com/a_(b)", "/faq#1"])
def test_a_markdown_link_is_not_a_mark(link):
    text = f"[this shop]({link}) in Kobe"
    marked = f"[this shop]({link}) in [Kobe](city)"
    assert parse_inline(marked) == (text, (Span("city", len(text) - 4, len(text)),))


def test_a_backslash_keeps_a_mark_as_text():
    assert parse_inline(r"\[a](b) [c](d)") == ("[a](b) c", (Span("d", 7, 8),))
