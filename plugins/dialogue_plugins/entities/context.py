"""What stands around a term, and what the caller expects to find."""

from typing import NamedTuple

from dialogue_plugins.entities.patterns import regex
from dialogue_plugins.entities.terms import Term

ABOUT = "at|@|around|about|round|approximately|roughly|exactly|say|like"
GLUE = rf"(?:[ ,、・の(@]|'s|\b(?:of|on|in|the|{ABOUT})\b){{0,10}}"
"""What may stand between two terms of one expression."""
LINK = r",? (?:or|and) | ?[-~〜–] ?| (?:to|till?|until|through) |から|か|または|と|、"
"""What stands between the ends of a range, or between alternatives."""


class Expected(NamedTuple):
    """The kind of value that is wanted between two offsets, which a bare number may stand for."""

    kind: str
    start: int
    end: int
    unit: int
    pointed: bool
    """Whether the span was picked out as a value, and isn't just the whole text."""


class Context(NamedTuple):
    text: str
    term: Term
    previous: Term | None
    following: Term | None
    said: set[str]
    """The kinds and parts in the expression that `previous` ends."""
    expected: Expected | None

    def before(self, gap: str) -> Term | None:
        """The previous term, if only `gap` lies between."""
        near = self.previous and regex(gap).fullmatch(self.text, self.previous.end, self.term.start)
        return self.previous if near else None

    def after(self, gap: str) -> Term | None:
        """The following term, if only `gap` lies between."""
        term = self.following
        return term if term and regex(gap).fullmatch(self.text, self.term.end, term.start) else None

    @property
    def words(self) -> str:
        return self.text[self.term.start : self.term.end]

    @property
    def wanted(self) -> str | None:
        """The kind of value that this term is expected to be."""
        span = self.expected
        inside = span and span.start < self.term.end and self.term.start < span.end
        return span.kind if span and inside else None

    @property
    def pointed_at_as(self) -> str | None:
        return self.wanted if self.expected and self.expected.pointed else None
