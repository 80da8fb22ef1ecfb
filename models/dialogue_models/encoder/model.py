"""Serving the encoder: what a text, and each of its pieces, means."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dialogue_models.encoder.vocabulary import END, START, WEIGHTS, load_vocabulary
from dialogue_models.errors import NewerBundleError
from dialogue_models.onnx_session import open_session

CURRENT = "minilm-1"
"""What new bundles use. A released name keeps its weights, and stays in the package."""
MOST_PIECES = 126


class Encoder:
    """Safe to share between threads."""

    def __init__(self, graph: bytes) -> None:
        self.vocabulary = load_vocabulary()
        self._session = open_session(graph)

    def states(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """A vector for START, for each of the first MOST_PIECES pieces, and for END."""
        embeddings = self.vocabulary.embed([START, *ids[:MOST_PIECES], END])
        states: NDArray[np.float32] = self._session.run(None, {"embeddings": embeddings[None]})[0]
        return states.reshape(embeddings.shape)

    def encode(self, text: str, most_pieces: int = MOST_PIECES) -> NDArray[np.float32]:
        """A vector of unit length. The cost is in proportion to the pieces that are read."""
        return pool(self.states(self.vocabulary.ids(text)[:most_pieces]))


def pool(states: NDArray[np.float32]) -> NDArray[np.float32]:
    total: NDArray[np.float32] = states.sum(0)
    return total / np.sqrt(total @ total)


def check_encoder(name: str) -> None:
    """Refuse, without loading anything, a bundle whose encoder this release doesn't have."""
    if name not in {path.stem for path in WEIGHTS.glob("*.onnx")}:
        raise NewerBundleError(
            f"The bundle was trained with the encoder {name!r}, which this version lacks. "
            "Upgrade dialogue, or run `dialogue train --force`."
        )


def load_encoder(name: str = CURRENT) -> Encoder:
    """One for the whole process."""
    return _load(name)


@cache
def _load(name: str) -> Encoder:
    check_encoder(name)
    return Encoder((WEIGHTS / f"{name}.onnx").read_bytes())
