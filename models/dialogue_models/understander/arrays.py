"""Named arrays and word lists in one compressed file, without pickle."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]


def pack(arrays: Mapping[str, Array]) -> bytes:
    data = io.BytesIO()
    np.savez_compressed(data, allow_pickle=False, **arrays)
    return data.getvalue()


def unpack(data: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(data), allow_pickle=False))


def from_strings(strings: Iterable[str]) -> Array:
    return np.frombuffer("".join(f"{string}\0" for string in strings).encode(), np.uint8)


def to_strings(array: Array) -> list[str]:
    return array.tobytes().decode().split("\0")[:-1]


def unit_length(vectors: Array) -> Floats:
    """Along the last axis. A vector of zeros stays so."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.asarray(vectors / (lengths + 1e-9), np.float32)
