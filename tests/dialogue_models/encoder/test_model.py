import hashlib
import random
import unicodedata

import numpy as np
import pytest

from dialogue_models.encoder.model import DEPTHS, MOST_PIECES, load_encoder
from dialogue_models.encoder.vocabulary import SIZE, UNKNOWN, WEIGHTS, load_vocabulary
from dialogue_models.errors import NewerBundleError

RELEASED = {
    "vocabulary.model": "7bf91e5b453fb07f",
    "embeddings.npy": "6fbcf4fde855f927",
    "scales.npy": "b351f462519774bb",
    "minilm-1.onnx": "ba663eb231e43039",
}
QUESTIONS = [
    "楽器の貸し出しはありますか",
    "Can I bring my own food?",
    "練習室は何時まで使えますか",
    "How are lesson fees paid?",
]


def test_released_weights_never_change():
    """Users' bundles depend on them. Better weights go under a new name, beside these."""
    found = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in WEIGHTS.iterdir()}
    assert {name: digest[:16] for name, digest in found.items()} == RELEASED


def test_an_encoder_from_a_later_release_is_named():
    with pytest.raises(NewerBundleError, match=r"'minilm-9'.*Upgrade"):
        load_encoder("minilm-9")


@pytest.mark.parametrize(
    ("query", "entry"),
    [
        ("バイオリンを借りたい", 0),
        ("do you lend instruments", 0),
        ("お弁当を持ち込んでもいい？", 1),
        ("when do the practice rooms close", 2),
        ("月謝の払い方", 3),
    ],
)
def test_a_query_finds_its_question_in_either_language(query, entry):
    encoder = load_encoder()
    assert (encoder.encode_many(QUESTIONS) @ encoder.encode(query)).argmax() == entry


def test_batches_agree_with_single_texts_and_keep_their_order():
    texts, encoder = [*QUESTIONS, "", "yes", "no", "あ" * 2000, *QUESTIONS], load_encoder()
    cosines = (encoder.encode_many(texts) * [encoder.encode(text) for text in texts]).sum(1)
    np.testing.assert_allclose(cosines, 1, atol=0.02)
    assert encoder.encode_many([]).shape == (0, SIZE)


def test_a_long_text_costs_no_more_than_its_first_pieces():
    assert load_encoder().states([100] * 10_000).shape == (len(DEPTHS), MOST_PIECES + 2, SIZE)


def test_spans_are_code_points_into_the_text_as_sent():
    chance, vocabulary = random.Random(0), load_vocabulary()
    parts = [
        "ｶﾞｽ",
        "㍿",
        "𠮷",
        "😀",
        "Ｔｏｋｙｏ",
        "é",
        "予約",
        "12:30",
        " ",
        "\u3000",
        "\n",
        "\ud800",
    ]
    for _ in range(300):
        before, after = ("".join(chance.choices(parts, k=chance.randrange(5))) for _ in range(2))
        text = f"{before} table {after}"
        ids, spans = vocabulary.split(text)
        assert ids == vocabulary.ids(text)
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges)
        assert edges[-1] <= len(text)
        start, end = spans[ids.index(*vocabulary.ids("table"))]
        assert unicodedata.normalize("NFKC", text[start:end]).strip() == "table"


def test_everyday_letters_all_have_pieces():
    text = "The quick brown fox jumps over 1,234,567,890 lazy dogs! ¥€£%&@ 齋藤のヴァイオリン"
    assert UNKNOWN not in load_vocabulary().ids(text + text.upper())
