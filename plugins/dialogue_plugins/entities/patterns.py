"""Regular expressions that are compiled when first used, and rewriting that keeps offsets."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TypeVar

from dialogue.text import Folded

T = TypeVar("T")


@cache
def regex(pattern: str) -> re.Pattern[str]:
    """In ASCII mode, so that an English word ends where Japanese begins."""
    return re.compile(pattern, re.ASCII)


def either(words: Iterable[str]) -> str:
    """A pattern for the longest of these words, which need no escaping."""
    return f"(?:{'|'.join(sorted(words, key=len, reverse=True))})"


def by_word(meanings: Mapping[str, T]) -> dict[str, T]:
    """From `{"noon|midday": 12}`, a table with an entry for each word."""
    return {word: meaning for words, meaning in meanings.items() for word in words.split("|")}


def follows(pattern: str, text: str, position: int) -> bool:
    """Whether `position` follows a match. Only a few words are searched, to keep scans linear."""
    return bool(regex(f"(?:{pattern})$").search(text, max(position - 24, 0), position))


def precedes(pattern: str, text: str, position: int) -> bool:
    """Whether a match starts at `position`."""
    return bool(regex(pattern).match(text, position))


def rewrite(folded: Folded, pattern: str, convert: Callable[[re.Match[str]], str | None]) -> Folded:
    """Replace each match that `convert` has a new text for."""
    text, starts, ends = folded
    pieces: list[str] = []
    new_starts: list[int] = []
    new_ends: list[int] = []
    done = 0
    for match in regex(pattern).finditer(text):
        if (new := convert(match)) is not None:
            start, end = match.span()
            pieces += text[done:start], new
            new_starts += starts[done:start] + [starts[start]] * len(new)
            new_ends += ends[done:start] + [ends[end - 1]] * len(new)
            done = end
    if not pieces:
        return folded
    return Folded("".join(pieces) + text[done:], new_starts + starts[done:], new_ends + ends[done:])
