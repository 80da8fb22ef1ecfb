"""The pieces and their embeddings. Every graph in the package reads them, so they never change."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("weights")
SIZE = 384
UNKNOWN, START, END = 0, 1, 2


class Pieces(NamedTuple):
    ids: list[int]
    """Without START and END."""
    spans: list[tuple[int, int]]
    """Code points into the text as sent. A span may begin with a space, or be empty."""


class Vocabulary:
    def __init__(self, folder: Path = WEIGHTS) -> None:
        from sentencepiece import SentencePieceProcessor

        self._splitter = SentencePieceProcessor(
            model_proto=(folder / "vocabulary.model").read_bytes()
        )
        # Mapped, so a bot holds only the rows that its users' words have touched.
        self._table = np.asarray(np.load(folder / "embeddings.npy", mmap_mode="r"))
        self._scales = np.load(folder / "scales.npy")

    def __len__(self) -> int:
        return len(self._table)

    def ids(self, text: str) -> list[int]:
        ids: list[int] = self._splitter.encode(_valid(text))
        return ids

    def split(self, text: str) -> Pieces:
        found = self._splitter.encode(_valid(text), return_type="offset_mapping")
        return Pieces(found["ids"], found["offsets"])

    def embed(self, ids: Sequence[int] | NDArray[np.int64]) -> NDArray[np.float32]:
        """From ids of any shape to that shape by SIZE."""
        vectors: NDArray[np.float32] = self._table.take(ids, 0) * self._scales.take(ids, 0)
        return vectors


@cache
def load_vocabulary() -> Vocabulary:
    return Vocabulary()


def _valid(text: str) -> str:
    """Each lone surrogate, which sentencepiece refuses, becomes one question mark."""
    return text.encode(errors="replace").decode()
