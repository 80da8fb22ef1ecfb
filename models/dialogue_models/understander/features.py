"""From words to the network's inputs, the same in training and in serving."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from dialogue_models.understander.rows import Words
from dialogue_models.understander.tagging import UNSPACED, Unit

Ids = NDArray[np.int64]
UNIT_BUCKETS = 1024


class Vocabulary:
    """One language's word features. Number 0 is any that training didn't keep."""

    def __init__(self, features: Sequence[str], subwords: bool) -> None:
        self.features = features
        self._subwords = subwords
        self._numbers = {feature: number for number, feature in enumerate(features, 1)}

    @classmethod
    def count(cls, sentences: Iterable[Words], subwords: bool, min_count: int) -> "Vocabulary":
        words = Counter((word[0], word[3], word[4]) for words in sentences for word in words)
        whole: Counter[str] = Counter()
        for word, count in words.items():
            whole[word[0]] += count
        # A part that only one word has says no more than that word does.
        parts = Counter(part for word in words for part in _parts(*word) if subwords)
        kept = [word for word, count in whole.items() if count >= min_count]
        return cls(kept + [part for part, count in parts.items() if count > 1], subwords)

    def __contains__(self, word: str) -> bool:
        return word in self._numbers

    def encode(self, words: Words) -> Ids:
        """Shaped (words, features), with the word itself first."""
        number = self._numbers.get
        features = [
            (text, *_parts(text, norm, reading)) if self._subwords else (text,)
            for text, _, _, norm, reading in words
        ]
        return np.array([[number(one, 0) for one in word] for word in features], np.int64)


def _parts(text: str, norm: str, reading: str) -> tuple[str, ...]:
    if UNSPACED.match(text):
        shape = "hiragana" if text < "ァ" else "katakana" if text < "\u3400" else "kanji"
        return f"# {shape}", f"< {text[0]}", f"> {text[-1]}", f"= {norm}", f"~ {reading}"
    shape = f"{len(text)} digits" if text.isdigit() else "letters"
    return f"# {shape}", f"< {text[:3]}", f"> {text[-2:]}", f"<< {text[:5]}", f">> {text[-3:]}"


def encode_units(words: Words, units: Sequence[Unit]) -> Ids:
    """Shaped (units, 3): each one's word, its place in that word, and a hash of its letters."""
    rows = []
    for index, place, _, _ in units:
        text = words[index][0]
        if place < 0:
            rows.append((index, 0, 4))
        else:
            position = 1 if place == 0 else 3 if place == len(text) - 1 else 2
            letter = zlib.crc32(f"{position}{text[place]}".encode())
            rows.append((index, position, 5 + letter % (UNIT_BUCKETS - 5)))
    return np.array(rows, np.int64).reshape(-1, 3)
