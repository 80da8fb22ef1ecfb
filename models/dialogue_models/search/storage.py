"""One file that keeps a sheet's analysed texts, so that only changed rows are analysed again."""

import hashlib
import json
import secrets
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dialogue_models.encoder.model import CURRENT
from dialogue_models.encoder.vocabulary import WEIGHTS
from dialogue_models.search.texts import Analysis, Text

_FORMAT = 1


class Stored(NamedTuple):
    contents: dict[str, Any]
    """The JSON that was saved with the analyses."""
    analyses: dict[Text, Analysis]
    """Empty if another encoder or other tokenizers made them."""


def load(path: Path, tokenizers: Mapping[str, str]) -> Stored | None:
    """None if the file is missing, damaged or of another format."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            header, vectors = json.loads(arrays["header"].tobytes()), arrays["vectors"]
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return None
    if header["format"] != _FORMAT:
        return None
    if header["made_by"] != _makers(tokenizers):
        return Stored(header["contents"], {})
    rows = zip(header["texts"], header["terms"], vectors, strict=True)
    return Stored(header["contents"], {Text(*text): Analysis(*rest) for text, *rest in rows})


def save(path: Path, stored: Stored, tokenizers: Mapping[str, str], *, private: bool) -> None:
    """Replace the file in one step, so that any number of writers and readers may overlap."""
    header = {
        "format": _FORMAT,
        "made_by": _makers(tokenizers),
        "contents": stored.contents,
        "texts": list(stored.analyses),
        "terms": [analysis.terms for analysis in stored.analyses.values()],
    }
    encoded = np.frombuffer(json.dumps(header, ensure_ascii=False).encode(), np.uint8)
    vectors = np.array([analysis.vector for analysis in stored.analyses.values()])
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{secrets.token_hex(8)}.partial")
    try:
        partial.touch(0o600 if private else 0o666, exist_ok=False)
        with partial.open("wb") as file:
            np.savez(file, header=encoded, vectors=vectors)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _makers(tokenizers: Mapping[str, str]) -> dict[str, Any]:
    return {"encoder": _encoder_digest(), "tokenizers": dict(tokenizers)}


@cache
def _encoder_digest() -> str:
    with (WEIGHTS / f"{CURRENT}.onnx").open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
