"""Reading a bundle of format 1 as today's, with the same results."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dialogue_models.understander.arrays import Array

_SCOPE = {
    "bias": 2.1,
    "confidence": 1.7,
    "margin": 3.9,
    "familiar": 4.0,
    "nonsense": -4.0,
    "likeness": 3.7,
    "log_words": -0.9,
    "log_support": -1.3,
}


def upgrade_manifest(manifest: Mapping[str, Any]) -> dict[str, Any]:
    # A `pretrained` encoder stood in for the lexicon, and so ran on every text.
    lexicon = "pretrained" if manifest["recipe"]["pretrained"] else manifest["lexicon"]
    return {**manifest, "lexicon": lexicon, "encoder_languages": [], "scope": {"quick": _SCOPE}}


def upgrade_tables(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The n-grams' weights were one dense table."""
    if "ngrams" not in arrays:
        return dict(arrays)
    table = arrays["ngram_weights"]
    places = np.flatnonzero(table != 0)
    ngrams, labels = np.divmod(places, table.shape[1])
    return {
        **arrays,
        "ngram_counts": np.bincount(ngrams, minlength=len(table)),
        "ngram_labels": labels.astype(np.min_scalar_type(table.shape[1])),
        "ngram_weights": table[ngrams, labels],
    }
