"""What holds for any text, whatever the weights say."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialogue_models.reader.features import UTTERANCE, featurise
from dialogue_models.reader.labels import TAGS
from dialogue_models.reader.model import best_tags, load_reader

FRAGMENTS = [
    *[
        "田中です",
        "3人で",
        "来週の金曜",
        "ｶﾞｲﾄﾞ",
        "か\u3099",
        "㍿",
        "\ufdfa",
        "𠮷",
        "👩‍👧",
        "…",
        "　",
    ],
    *["at 7pm", "JOSÉ", "Jose\u0301", "İ", " ", "\n", "\x00", "\u200b", "\ud800", "4"],
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=120)


@seeded
@given(texts, texts, st.sampled_from([1, 1, 9]))
def test_every_unit_is_tagged_once_from_a_piece_of_the_utterance(question, text, copies):
    text *= copies
    spans, windows = featurise(question, text)
    if windows:
        assert "".join(text[start:end] for start, end in spans) == "".join(text.split())
    assert sum(len(window.units) for window in windows) == len(spans)
    for window in windows:
        assert len(window.ids) == len(window.segments) <= 128
        assert all(window.segments[piece] == UTTERANCE for piece, _, _ in window.units)


@seeded
@given(st.sampled_from(["", "お名前は？", "What time?"]), texts)
def test_spans_are_ordered_words_of_the_text_as_sent(question, text):
    reading = load_reader().read(question, text)
    for found in ([span[:2] for span in reading.spans], reading.requests):
        assert all(0 <= start < end <= len(text) for start, end in found)
        assert all(first[1] <= second[0] for first, second in pairwise(found))
        assert not any(text[start].isspace() or text[end - 1].isspace() for start, end in found)
    assert len(reading.requests) != 1
    assert sum(reading.acts.values()) == pytest.approx(1, abs=1e-4)
    assert 0 <= reading.finished <= 1


def test_the_best_tags_are_the_best_of_all_well_formed_sequences():
    def is_well_formed(tags):
        return all(b % 2 or b == 0 or a in (b - 1, b) for a, b in pairwise((0, *tags)))

    sequences = np.array(list(filter(is_well_formed, product(range(TAGS), repeat=3))))
    for scores in np.random.default_rng(0).normal(size=(200, 3, TAGS)).astype(np.float32):
        best = sequences[scores[range(3), sequences].sum(1).argmax()]
        assert best_tags(scores) == best.tolist()


@pytest.mark.parametrize("text", ["", " ", "\n\u3000"])
def test_a_blank_text_does_nothing(text):
    reading = load_reader().read("Is that right?", text)
    assert (reading.act, reading.spans) == ("other", [])


def test_the_pieces_read_grow_in_proportion_to_the_text():
    def pieces(copies):
        return sum(len(window.ids) for window in featurise("x" * 900, "鬱1" * copies).windows)

    assert pieces(2000) < 4.2 * pieces(500)
