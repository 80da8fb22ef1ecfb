"""Words of English, and of any other language that puts spaces between them."""

import re

from dialogue import Catalog, Token, fold, hook
from dialogue.text import KANA, KANJI

# Digits, letters with their combining marks, or any other single character.
_WORD = re.compile(rf"\d+|(?:[^\W\d{KANA}{KANJI}]|[\u0300-\u036f\u0900-\u0e7f])+|\S")


class EnglishTokenizer:
    @hook
    async def start(self) -> Catalog:
        return Catalog(tokenizers={"*": "english 1"})

    @hook
    async def tokenize(self, text: str) -> list[Token]:
        return split_words(text)


def split_words(text: str) -> list[Token]:
    folded = fold(text)
    return [Token(word[0], *folded.span(*word.span())) for word in _WORD.finditer(folded.text)]
