"""Folding away differences that don't change what a text means, keeping its offsets."""

import functools
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

__all__ = [
    "KANA",
    "KANJI",
    "SENTENCE_END",
    "Folded",
    "fold",
    "join_sentences",
    "json_line",
    "normal",
    "printable",
    "strings_in",
]

KANA = "ぁ-ゖゝゞァ-ヺーヽヾㇰ-ㇿ"
"""Hiragana and katakana, for a character class."""
KANJI = "々〆〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
"""Kanji, for a character class."""
SENTENCE_END = re.compile(r"[。！？]+[」』）]*|[.!?]+[\"'’”)]*\s|\n")
"""Finds where a sentence ends, with the space after it."""
_JAPANESE = re.compile(f"[{KANA}{KANJI}]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# JSON allows these raw, but terminals act on them and some readers split lines at them.
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}


class Folded(NamedTuple):
    text: str
    starts: list[int]
    """Where each character of `text` starts in the original."""
    ends: list[int]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The original offsets of the non-empty `text[start:end]`."""
        return self.starts[start], self.ends[end - 1]


def normal(text: str) -> str:
    """The text in normal width and lower case. Unlike `fold`, this keeps no offsets."""
    return unicodedata.normalize("NFKC", text).lower()


@functools.lru_cache(maxsize=1)  # A turn folds its text for several purposes.
def fold(text: str, *, punctuation: bool = False) -> Folded:
    """Fold width and case, and leave one space between words that aren't Japanese.

    Punctuation counts as a space unless `punctuation` keeps it. A space beside a Japanese
    character is dropped, as is an apostrophe: 明日 の、天気 becomes 明日の天気, and don't, dont.
    """
    characters: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    gap = False
    for start, end in _clusters(text):
        for character in _fold_cluster(text[start:end], punctuation):
            if character == " ":
                gap = bool(characters)
                continue
            if gap and not _JAPANESE.match(character) and not _JAPANESE.match(characters[-1]):
                characters.append(" ")
                starts.append(ends[-1])
                ends.append(max(start, ends[-1]))
            gap = False
            characters.append(character)
            starts.append(start)
            ends.append(end)
    return Folded("".join(characters), starts, ends)


@functools.lru_cache(maxsize=8192)
def _fold_cluster(cluster: str, punctuation: bool) -> str:
    if not punctuation and cluster in "'’‘＇`｀´ʼ":
        return ""
    folded = ""
    for character in normal(cluster):
        kind = unicodedata.category(character)
        if kind == "Cf" or "\ufe00" <= character <= "\ufe0f" or character >= "\U000e0100":
            continue  # Joiners and variation selectors.
        is_gap = kind[0] in "ZC" or (not punctuation and (kind[0] == "P" or character == "~"))
        folded += " " if is_gap else character
    return folded


def _clusters(text: str) -> Iterator[tuple[int, int]]:
    """Spans of a character and the marks that combine with it, such as ｶ and ﾞ."""
    if text.isascii():
        return zip(range(len(text)), range(1, len(text) + 1), strict=True)
    starts = [
        index
        for index, character in enumerate(text)
        if not index or not (unicodedata.combining(character) or character in "ﾞﾟ")
    ]
    return zip(starts, [*starts[1:], len(text)], strict=False)


def join_sentences(sentences: Iterable[str]) -> str:
    """With a space between two, unless the first is Japanese or ends in one."""
    text = ""
    for sentence in filter(None, sentences):
        text += sentence if not text or text[-1] in "。！？ \n" else f" {sentence}"
    return text


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it can't drive a terminal."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def json_line(value: object) -> str:
    """JSON that keeps Japanese readable, and is one line that a terminal only displays."""
    return json.dumps(value, ensure_ascii=False).translate(_JSON_ESCAPES)


def strings_in(value: object) -> Iterator[str]:
    """Every text in a JSON value, however deep."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)
