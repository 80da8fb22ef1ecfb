"""A text as the index sees it: its words, and the encoder's vector."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialogue_models.encoder.model import load_encoder, pool
from dialogue_models.understander.rows import Words

QUESTION_PIECES = 64
ANSWER_PIECES = 32
"""An answer's opening says what it is about, and the encoder's time grows with what it reads."""

Tokenize = Callable[[str, str], Words]


class Text(NamedTuple):
    text: str
    lang: str
    pieces: int = QUESTION_PIECES
    """How much of it the encoder reads."""


class Analysis(NamedTuple):
    terms: str
    """Its words in their dictionary forms, with spaces between them."""
    vector: NDArray[np.float16]


def terms_of(words: Words) -> str:
    return " ".join(word[3] or word[0] for word in words)


def encode_query(text: str) -> NDArray[np.float16]:
    return load_encoder().encode(text, QUESTION_PIECES).astype(np.float16)


def analyse(
    texts: Iterable[Text], tokenize: Tokenize, known: Mapping[Text, Analysis]
) -> dict[Text, Analysis]:
    """Each text's analysis, reusing the known ones. `tokenize` is called on this thread only."""
    wanted = dict.fromkeys(texts)
    missing = [text for text in wanted if text not in known]
    encoder = load_encoder()
    rows = [encoder.vocabulary.ids(one.text)[: one.pieces] for one in missing]
    with ThreadPoolExecutor(1) as background:
        encoding = background.submit(encoder.map_states, lambda _, states: pool(states), rows)
        terms = [terms_of(tokenize(one.text, one.lang)) for one in missing]
        vectors = [vector.astype(np.float16) for vector in encoding.result()]
    new = dict(zip(missing, map(Analysis, terms, vectors), strict=True))
    return {text: new.get(text) or known[text] for text in wanted}
