"""A pretrained encoder's view of words, and serving its exported graph."""

import numpy as np

from dialogue_models.onnx_session import open_session
from dialogue_models.understander.arrays import Array, Floats, unit_length
from dialogue_models.understander.lexicon import Meaning
from dialogue_models.understander.rows import Words
from dialogue_models.understander.tagging import UNSPACED

_MOST_PIECES = 256


class Pieces:
    """Splits words into the encoder's own pieces."""

    def __init__(self, definition: str) -> None:
        from tokenizers import Tokenizer

        self.definition = definition
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_PIECES)

    def __call__(self, words: Words) -> tuple[Array, Floats]:
        """The pieces' ids, and a (words, pieces) matrix that averages each word's pieces."""
        text, spans = "", []
        for word, *_ in words:
            if text and not UNSPACED.match(word) and not UNSPACED.match(text[-1]):
                text += " "
            spans.append((len(text), len(text) + len(word)))
            text += word
        pieces = self._tokenizer.encode(text)
        (starts, ends), (piece_starts, piece_ends) = np.array(spans).T, np.array(pieces.offsets).T
        overlap = (starts[:, None] < piece_ends) & (piece_starts < ends[:, None])
        shares = overlap / overlap.sum(1, keepdims=True).clip(min=1)
        return np.array(pieces.ids, np.int64), shares.astype(np.float32)


class Encoder:
    def __init__(self, graph: bytes, definition: str) -> None:
        self._session = open_session(graph)
        self._pieces = Pieces(definition)

    def __call__(self, words: Words) -> Meaning:
        ids, shares = self._pieces(words)
        states = self._session.run(None, {"pieces": ids[None]})[0][0]
        return Meaning(shares @ states, unit_length(states.sum(0)))
