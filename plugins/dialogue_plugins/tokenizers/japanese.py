"""Japanese words by SudachiPy."""

import functools
import hashlib
import re
from collections.abc import Iterator
from importlib.metadata import version

from sudachipy import Dictionary, SplitMode

from dialogue import Catalog, Settings, Token, fold, hook

# Sudachi refuses about 49,000 bytes, and folding can make a text many times longer.
_LONGEST_PIECE = 4000


class JapaneseSettings(Settings):
    words: dict[str, str] = {}
    """Words to keep whole, each with its reading in katakana."""


@functools.cache
def _dictionary() -> Dictionary:
    """Mapped once, however many tokenizers a reload or another plugin makes."""
    return Dictionary(dict="small")


class JapaneseTokenizer:
    Settings = JapaneseSettings

    def __init__(self, settings: JapaneseSettings) -> None:
        self._sudachi = _dictionary().tokenizer(SplitMode.C)
        self._readings = {fold(word).text: reading for word, reading in settings.words.items()}
        longest_first = sorted(filter(None, self._readings), key=len, reverse=True)
        self._own_word = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    @hook
    async def start(self) -> Catalog:
        dictionary = version("sudachidict-small")
        if self._readings:
            words = repr(sorted(self._readings.items())).encode()
            dictionary += "+" + hashlib.sha256(words).hexdigest()[:8]
        return Catalog(tokenizers={"ja": f"sudachi-small {dictionary}"})

    @hook
    async def tokenize(self, text: str, lang: str) -> list[Token] | None:
        # As a coroutine this stays on one thread, which Sudachi's tokenizer requires.
        return self.split(text) if lang == "ja" else None

    def split(self, text: str) -> list[Token]:
        folded = fold(text)
        return [
            Token(folded.text[start:end], *folded.span(start, end), norm, reading)
            for start, end, norm, reading in self._words(folded.text)
        ]

    def _words(self, text: str) -> Iterator[tuple[int, int, str, str]]:
        position = 0
        for word in self._own_word.finditer(text):
            yield from self._morphemes(text, position, word.start())
            yield word.start(), word.end(), word[0], self._readings[word[0]]
            position = word.end()
        yield from self._morphemes(text, position, len(text))

    def _morphemes(self, text: str, start: int, end: int) -> Iterator[tuple[int, int, str, str]]:
        for offset in range(start, end, _LONGEST_PIECE):
            for word in self._sudachi.tokenize(text[offset : min(end, offset + _LONGEST_PIECE)]):
                if word.surface().strip():
                    span = offset + word.begin(), offset + word.end()
                    yield *span, word.normalized_form(), word.reading_form()
