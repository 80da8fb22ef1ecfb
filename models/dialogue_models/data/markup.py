"""Slots marked inside a text, as `[東京](city)` or as MASSIVE's `[city : 東京]`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

_LINK = r"\s*(?:[a-z]+://|www\.|mailto:|tel:|\.{0,2}/|#)"
_INLINE = re.compile(rf"(?P<escape>\\)?\[(?P<text>[^\[\]]*)\]\((?!{_LINK})(?P<name>[^()\[\]]*)\)")
_BROKEN = re.compile(rf"\]\((?!{_LINK})|[\]］]（[A-Za-z0-9_.-]+[)）]|］\(|\]\[?\{{")
_MASSIVE = re.compile(r"\[(?P<name>[^\[\]:]+):(?P<text>[^\[\]]*)\]")


class Span(NamedTuple):
    """A slot's place in a text, in code points, without the one at `end`."""

    name: str
    start: int
    end: int


def parse_inline(marked: str) -> tuple[str, tuple[Span, ...]]:
    """The text without its marks, and the slots. Raises ValueError for a broken mark.

    A Markdown link is no mark, and nor is one that has a backslash before it.
    """
    if "]" not in marked and "］" not in marked:
        return marked, ()
    if broken := _BROKEN.search(_INLINE.sub(" ", marked)):
        raise ValueError(
            f"{broken[0]!r} is part of a broken slot mark. Write [words](slot), with half-width "
            "brackets and no mark inside another"
        )
    return _unmark(marked, _INLINE)


def mark_inline(text: str, spans: Sequence[Span]) -> str | None:
    """The text with its slots marked, or None if `parse_inline` wouldn't give them back."""
    marked = text
    for name, start, end in reversed(spans):
        marked = f"{marked[:start]}[{marked[start:end]}]({name}){marked[end:]}"
    with suppress(ValueError):
        if parse_inline(marked) == (text, tuple(spans)):
            return marked
    return None


def parse_massive(text: str, marked: str) -> tuple[Span, ...] | None:
    """The slots of `marked` as places in `text`, which may be spaced differently.

    None if the two differ in more than spaces.
    """
    plain, spans = _unmark(marked, _MASSIVE)
    if plain == text:
        return spans
    if "".join(plain.split()) != "".join(text.split()):
        return None
    here, there = ([i for i, c in enumerate(each) if not c.isspace()] for each in (plain, text))
    moved = dict(zip(here, there, strict=True))
    return tuple(Span(name, moved[start], moved[end - 1] + 1) for name, start, end in spans)


def _unmark(marked: str, pattern: re.Pattern[str]) -> tuple[str, tuple[Span, ...]]:
    spans = []
    removed = 0

    def kept(match: re.Match[str]) -> str:
        return match[0][1:] if match.groupdict().get("escape") else match["text"]

    for match in pattern.finditer(marked):
        if match.groupdict().get("escape"):
            removed += 1
            continue
        name, words = match["name"].strip(), match["text"]
        if not name or not words.strip():
            raise ValueError(f"the slot mark {match[0]!r} needs both words and a name")
        if ":" in name:
            raise ValueError(f"{match[0]!r} gives a value, which belongs in the flows' synonyms")
        start = match.start() - removed + len(words) - len(words.lstrip())
        spans.append(Span(name, start, start + len(words.strip())))
        removed += len(match[0]) - len(words)
    return pattern.sub(kept, marked), tuple(spans)
