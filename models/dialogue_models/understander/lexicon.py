"""Japanese and English word vectors that come with the package (see lexicon.md)."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dialogue_models.understander.arrays import Floats, to_strings, unit_length, unpack
from dialogue_models.understander.rows import Words

PATH = Path(__file__).with_name("lexicon.npz")
_LONGEST_PART = 12
_COMMON = 300


class Meaning(NamedTuple):
    words: Floats
    """A vector for each word."""
    sentence: Floats
    """One of unit length for them all, or zero if none is known."""


class Lexicon:
    def __init__(self, data: bytes) -> None:
        arrays = unpack(data)
        self.digest = hashlib.sha256(data).hexdigest()[:16]
        self.numbers = {word: number for number, word in enumerate(to_strings(arrays["words"]))}
        self._vectors, self._scales = arrays["vectors"], arrays["scales"]
        self.size: int = self._vectors.shape[1]

    def __call__(self, words: Words) -> Meaning:
        found = [self.find(word[0], word[3]) for word in words]
        numbers = [number for parts in found for number in parts]
        # A vector's length is its word's weight in a sentence.
        vectors = self._vectors.take(numbers, 0) * self._scales.take(numbers)[:, None]
        if any(len(parts) != 1 for parts in found):
            shares = np.zeros((len(words), len(numbers)), np.float32)
            owners = [index for index, parts in enumerate(found) for _ in parts]
            shares[owners, range(len(numbers))] = 1
            vectors = shares @ vectors
        lengths = np.sqrt((vectors * vectors).sum(1, keepdims=True))
        return Meaning(vectors * (6 / (lengths + 1e-6)), unit_length(vectors.sum(0)))

    def knows(self, text: str, norm: str) -> bool:
        """Whether this is a word, and not a rare one of two letters, which chance often spells."""
        number = self.numbers.get(text, self.numbers.get(norm))
        return number is not None and (number < _COMMON or len(text) > 2 or text >= "\u3400")

    def find(self, text: str, norm: str = "") -> list[int]:
        """The word's entry, or else its dictionary form's, or else those of its longest parts."""
        number = self.numbers.get(text, self.numbers.get(norm))
        if number is not None:
            return [number]
        parts, start = [], 0
        while start < len(text):
            # Shorter runs of letters or kana are in any string, and mean nothing there.
            shortest = 1 if text[start] >= "\u3400" else 3 if text[start] >= "ぁ" else 4
            for end in range(min(len(text), start + _LONGEST_PART), start + shortest - 1, -1):
                if text[start:end] in self.numbers:
                    parts.append(self.numbers[text[start:end]])
                    start = end - 1
                    break
            start += 1
        return parts


@cache
def shipped_lexicon() -> Lexicon:
    return Lexicon(PATH.read_bytes())


def no_meaning(words: Words) -> Meaning:
    return Meaning(np.zeros((len(words), 0), np.float32), np.zeros(0, np.float32))
