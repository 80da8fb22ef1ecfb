"""Cutting the source's 250,000 pieces to those that Japanese and English use."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from dialogue_models.encoder.network import REVISION, SOURCE, source_weights
from dialogue_models.encoder.vocabulary import END, START, UNKNOWN
from dialogue_models.export import quantise

PIECES = 41_000
_COMMON = 130_000  # The source lists its pieces from the commonest to the rarest.
# The source's table has its own order for these, and a padding row that shifts the rest by one.
_SOURCE_ROWS = {UNKNOWN: 3, START: 0, END: 2}


def prune(texts: Iterable[str], folder: Path) -> None:
    """A unigram model splits a text as before whenever all the pieces that it chose are kept."""
    definition = Path(hf_hub_download(SOURCE, "sentencepiece.bpe.model", revision=REVISION))
    splitter = SentencePieceProcessor(model_proto=definition.read_bytes())
    model = sentencepiece_model_pb2.ModelProto.FromString(definition.read_bytes())  # type: ignore[attr-defined]
    counts = Counter(piece for text in texts for piece in splitter.encode(text))
    words = _english_words()
    for word in words:
        counts.update(splitter.encode(word) * 3 + splitter.encode(word.capitalize()))
    pieces = list(model.pieces)
    # A word also occurs inside compounds, in capitals, and as the stem of another.
    stems = {*words, *(word[:end] for word in words for end in range(max(5, len(word) - 2), 20))}
    for n, entry in enumerate(pieces):
        if entry.piece.removeprefix("▁").lower() in stems:
            counts[n] += 3 if n < _COMMON else 1
    needed = {n for n, entry in enumerate(pieces) if n in _SOURCE_ROWS or _is_needed(entry.piece)}
    used = sorted(counts.keys() - needed, key=lambda n: (-counts[n], n))
    kept = sorted([*needed, *used][:PIECES])
    del model.pieces[:]
    model.pieces.extend(pieces[n] for n in kept)
    model.trainer_spec.vocab_size = len(kept)
    rows = [_SOURCE_ROWS.get(n, n + 1) for n in kept]
    table, scales = quantise(source_weights()["embeddings.word_embeddings.weight"][rows].numpy(), 1)
    (folder / "vocabulary.model").write_bytes(model.SerializeToString())
    np.save(folder / "embeddings.npy", table)
    np.save(folder / "scales.npy", scales)


def _english_words() -> list[str]:
    """BERT's list adds the formal words that conversations lack."""
    path = Path(hf_hub_download("google-bert/bert-base-uncased", "vocab.txt"))
    return [word for word in path.read_text("utf-8").split() if word.isascii() and word.isalpha()]


def _is_needed(piece: str) -> bool:
    """Japanese, numbers, and single letters, marks and emoji, so that any word can be spelled."""
    text = piece.removeprefix("▁")
    if len(text) <= 1 and (text < "\u0180" or unicodedata.category(text)[0] in "PS"):
        return True
    if text.isascii():
        return len(text) <= 4 and text.isdigit()
    codecs = ("cp932", "euc_jis_2004") if len(text) == 1 else ("cp932",)
    in_japanese_use = any(text.encode(codec, "ignore").decode(codec) == text for codec in codecs)
    return in_japanese_use and any(character >= "\u3000" for character in text)
