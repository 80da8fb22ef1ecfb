"""Serving the encoder: what a text, and each of its pieces, means."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from dialogue_models.encoder.vocabulary import END, SIZE, START, WEIGHTS, load_vocabulary
from dialogue_models.errors import NewerBundleError
from dialogue_models.onnx_session import open_session

CURRENT = "minilm-1"
"""What new bundles use. A released name keeps its weights, and stays in the package."""
ENCODER_LANGUAGES = ("ja", "en")
MOST_PIECES = 126
DEPTHS = (3, 6, 9, 12)
"""The layers whose states are served. The last holds the meaning, and the others more wording."""
_BATCH_PIECES = 256
_MOST_THREADS = 8
_loading = threading.Lock()

Floats = NDArray[np.float32]
T = TypeVar("T")


class Encoder:
    """Safe to share between threads."""

    def __init__(self, graph: bytes) -> None:
        self.vocabulary = load_vocabulary()
        self._session = open_session(graph)

    def states(self, ids: Sequence[int]) -> Floats:
        """At each of DEPTHS, a vector for START, each of the first MOST_PIECES pieces, and END."""
        return self._run([ids])[0]

    def encode(self, text: str, most_pieces: int = MOST_PIECES) -> Floats:
        """A vector of unit length. The cost grows with the pieces that are read."""
        return pool(self.states(self.vocabulary.ids(text)[:most_pieces]))

    def encode_many(self, texts: Sequence[str], most_pieces: int = MOST_PIECES) -> Floats:
        """A row for each text, for training and indexing. See `map_states`."""
        rows = [self.vocabulary.ids(text)[:most_pieces] for text in texts]
        vectors = self.map_states(lambda _, states: pool(states), rows)
        return np.array(vectors, np.float32).reshape(-1, SIZE)

    def map_states(self, use: Callable[[int, Floats], T], rows: Sequence[Sequence[int]]) -> list[T]:
        """`use` of each row's number and states, computed in batches and on several cores.

        A batch is rounded to int8 as a whole, so a row's states vary a little with its company.
        """
        by_length = defaultdict(list)
        for number, ids in enumerate(rows):
            by_length[min(len(ids), MOST_PIECES) + 2].append(number)
        batches = [
            numbers[start : start + _BATCH_PIECES // length]
            for length, numbers in by_length.items()
            for start in range(0, len(numbers), _BATCH_PIECES // length)
        ]

        def run(batch: list[int]) -> list[tuple[int, T]]:
            states = self._run([rows[number] for number in batch])
            return [(n, use(n, one)) for n, one in zip(batch, states, strict=True)]

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
            results = dict(chain.from_iterable(threads.map(run, batches)))
        return [results[number] for number in range(len(rows))]

    def _run(self, rows: Sequence[Sequence[int]]) -> list[Floats]:
        ids = np.array([[START, *row[:MOST_PIECES], END] for row in rows])
        layers = self._session.run(None, {"embeddings": self.vocabulary.embed(ids)})
        return list(np.stack(layers, 1))


def pool(states: Floats) -> Floats:
    """A text's vector: the direction of the last layer's mean."""
    total = states[-1].sum(0)
    return np.asarray(total / np.sqrt(total @ total))


def check_encoder(name: str) -> None:
    """Refuse, without loading anything, a bundle whose encoder this release doesn't have."""
    if name not in {path.stem for path in WEIGHTS.glob("*.onnx")}:
        raise NewerBundleError(
            f"The bundle was trained with the encoder {name!r}, which this version lacks. "
            "Upgrade dialogue, or run `dialogue train --force`."
        )


def load_encoder(name: str = CURRENT) -> Encoder:
    """One for the whole process."""
    with _loading:
        return _load(name)


@cache
def _load(name: str) -> Encoder:
    check_encoder(name)
    return Encoder((WEIGHTS / f"{name}.onnx").read_bytes())
