"""Joining neighbouring terms into expressions, each of which is then read whole or not at all.

Every term adds its parts to its expression. One that can't be accounted for, or a word beside the
expression that changes its meaning, adds the part `unread`, and such an expression has no value.
"""

from dataclasses import dataclass, field
from typing import Any

from dialogue_plugins.entities.bare_numbers import read_number, read_ordinal, reconsider
from dialogue_plugins.entities.context import GLUE, LINK, Context, Expected
from dialogue_plugins.entities.durations import side_of
from dialogue_plugins.entities.lengths import join_lengths, settle_origin
from dialogue_plugins.entities.modifiers import is_modified_after, is_modified_before, is_range
from dialogue_plugins.entities.numerals import is_idiom
from dialogue_plugins.entities.patterns import regex
from dialogue_plugins.entities.terms import Term, find_terms

_IN_CONTEXT = {"number": read_number, "ordinal": read_ordinal, "length": settle_origin}
_MOST_TERMS = 12
"""More than any date and time needs. It keeps the cost of an endless one linear."""


@dataclass(slots=True)
class Expression:
    """A date and a time, either of which may be missing; or one length of time; or one number."""

    terms: list[Term] = field(default_factory=list)
    sides: dict[str, Term] = field(default_factory=dict)
    """The terms merged, by kind. A length that moves a date or time is its part `shift`."""
    link: str = ""
    """The word that offers it beside the expression before: "or", "to", から."""

    def add(self, term: Term) -> None:
        self.terms.append(term)
        for kind, parts in _shares(term).items():
            side = self.sides.setdefault(kind, Term(kind, term.start, term.end, {}))
            if "shift" in side.parts and "shift" in parts:
                side.parts["unread"] = 1
            side.parts |= parts
            # "Tonight" lends the time its period, but lies in the date's span.
            own = [each for each in self.terms if next(iter(_shares(each))) == kind]
            if own:
                side.start, side.end = own[0].start, own[-1].end

    def accepts(self, term: Term, gap: str) -> bool:
        shares = _shares(term)
        if len(self.terms) >= _MOST_TERMS or not {*self.sides, *shares} <= {"date", "time"}:
            return False
        if {"から": "sign", "より": "sign", " from ": "weeks"}.get(gap) in term.parts:
            return True  # 明日から3日後, Sunday from last week.
        if "," in gap and "date" in shares.keys() & self.sides and self.terms[-1].kind == "time":
            return False  # Tomorrow at 7, Friday at 8.
        repeats = any(self._repeats(kind, parts, gap) for kind, parts in shares.items())
        return not repeats and bool(regex(GLUE).fullmatch(gap))

    def said(self) -> set[str]:
        return {*self.sides, *(name for side in self.sides.values() for name in side.parts)}

    def _repeats(self, kind: str, parts: dict[str, Any], gap: str) -> bool:
        """Whether the parts say again what has been said, and so begin another value."""
        own = self.sides[kind].parts if kind in self.sides else {}
        names = (own.keys() & parts.keys()) - {"unread", "relative"}
        if own.get("period") == parts.get("period"):
            names.discard("period")
        if gap.strip() not in (",", "、"):
            names.discard("shift")  # One shift of another is too much to read, but is one value.
        return bool(names)


def find_expressions(text: str, expected: Expected | None) -> list[Expression]:
    terms = join_lengths(text, find_terms(text))
    expressions: list[Expression] = []
    for term, following in zip(terms, [*terms[1:], None], strict=False):
        last = expressions[-1] if expressions else None
        previous = last.terms[-1] if last else None
        context = Context(text, term, previous, following, last.said() if last else set(), expected)
        reconsider(context)
        if term.kind in _IN_CONTEXT:
            _IN_CONTEXT[term.kind](context)
        if term.kind in ("code", "ordinal") or is_idiom(text, term.start):
            continue
        gap = text[previous.end : term.start] if previous else ""
        if not (last and last.accepts(term, gap)):
            expressions.append(Expression(link=gap.strip(", ") if context.before(LINK) else ""))
            if last and is_range(context):
                term.parts["unread"] = last.sides["number"].parts["unread"] = 1
        expressions[-1].add(term)
    for expression in expressions:
        first, final = expression.terms[0], expression.terms[-1]
        for side in expression.sides.values():
            if (side.start == first.start and is_modified_before(text, side)) or (
                side.end == final.end and is_modified_after(text, side)
            ):
                side.parts["unread"] = 1
    return expressions


def _shares(term: Term) -> dict[str, dict[str, Any]]:
    """What a term adds to each side of an expression, starting with the side that it lies in."""
    if term.kind == "length" and "sign" in term.parts:
        return {side_of(term.parts): {"shift": term.parts}}
    if term.kind == "date" and "period" in term.parts:
        date = dict(term.parts)
        return {"date": date, "time": {"period": date.pop("period")}}
    return {"time" if term.kind == "period" else term.kind: term.parts}
