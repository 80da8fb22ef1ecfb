"""What an encoder makes of a sentence's words: the package's own, or a `pretrained` one."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np

from dialogue_models.encoder.model import MOST_PIECES, load_encoder
from dialogue_models.onnx_session import open_session
from dialogue_models.understander.arrays import Floats, unit_length
from dialogue_models.understander.lexicon import Meaning
from dialogue_models.understander.rows import Words
from dialogue_models.understander.tagging import UNSPACED

Spans = Sequence[tuple[int, int]]
Views = dict[tuple[str, ...], Meaning]
"""The encoder's outputs, by `word_texts`."""
_MOST_PRETRAINED_PIECES = 256


class View(Protocol):
    def __call__(self, words: Words) -> Meaning: ...

    def many(self, sentences: Sequence[Words]) -> list[Meaning]:
        """For training, in float16 to halve its memory."""
        ...


class ShippedView:
    def __init__(self, name: str) -> None:
        self._encoder = load_encoder(name)

    def __call__(self, words: Words) -> Meaning:
        ids, word_spans, piece_spans = self._split(words)
        return gather(word_spans, piece_spans, self._encoder.states(ids))

    def many(self, sentences: Sequence[Words]) -> list[Meaning]:
        rows = [self._split(words) for words in sentences]
        return self._encoder.map_states(
            lambda n, states: halved(gather(rows[n][1], rows[n][2], states)),
            [ids for ids, _, _ in rows],
        )

    def _split(self, words: Words) -> tuple[list[int], Spans, Spans]:
        text, word_spans = join(words)
        ids, spans = self._encoder.vocabulary.split(text)
        return ids, word_spans, [(0, 0), *spans[:MOST_PIECES], (0, 0)]


class PretrainedView:
    """The encoder that a bundle holds."""

    def __init__(self, read: Callable[[str], bytes]) -> None:
        from tokenizers import Tokenizer

        self._session = open_session(read("encoder.onnx"))
        self._tokenizer = Tokenizer.from_str(read("pieces.json").decode())
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_PRETRAINED_PIECES)

    def __call__(self, words: Words) -> Meaning:
        text, spans = join(words)
        pieces = self._tokenizer.encode(text)
        states = self._session.run(None, {"pieces": np.array([pieces.ids], np.int64)})[0]
        return gather(spans, pieces.offsets, states)

    def many(self, sentences: Sequence[Words]) -> list[Meaning]:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return list(threads.map(lambda words: halved(self(words)), sentences))


def join(words: Words) -> tuple[str, Spans]:
    """A text made of the words, so that case, punctuation and a recogniser's spaces don't count."""
    text, spans = "", []
    for word, *_ in words:
        if text and not UNSPACED.match(word) and not UNSPACED.match(text[-1]):
            text += " "
        spans.append((len(text), len(text) + len(word)))
        text += word
    return text, spans


def gather(words: Spans, pieces: Spans, states: Floats) -> Meaning:
    """From (layers, pieces, size) states.

    A word gets the mean over its pieces and the layers. The sentence gets each layer's direction.
    """
    (starts, ends), (piece_starts, piece_ends) = np.array(words).T, np.array(pieces).T
    overlap = (starts[:, None] < piece_ends) & (piece_starts < ends[:, None])
    shares = overlap / overlap.sum(1, keepdims=True).clip(min=1)
    sentence = unit_length(states.sum(1)).ravel()
    return Meaning(shares.astype(np.float32) @ states.mean(0), sentence)


def halved(meaning: Meaning) -> Meaning:
    return Meaning(*(vectors.astype(np.float16) for vectors in meaning))  # type: ignore[arg-type]
