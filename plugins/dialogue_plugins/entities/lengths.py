"""Joining "an hour" to "30 minutes", and settling what such a length is counted from."""

from dialogue_plugins.entities.context import Context
from dialogue_plugins.entities.durations import DAY, Origin, length_of, side_of
from dialogue_plugins.entities.patterns import follows, precedes, regex
from dialogue_plugins.entities.terms import Term

_OPENERS = "in ", "after "


def join_lengths(text: str, terms: list[Term]) -> list[Term]:
    """Make one term of each run of lengths, unless it is unclear, as "5 minutes 2 hours" is."""
    joined: list[Term] = []
    for term in terms:
        if term.kind == "length":
            term.parts = length_of(term.parts)
        last = joined[-1] if joined else None
        if last and last.kind == term.kind == "length" and _continues(text, last, term):
            if DAY > last.parts["unit"] < term.parts["unit"]:
                term.parts["unread"] = 1
            for name in "seconds", "whole_months":
                term.parts[name] += last.parts[name]
            last.end, last.parts = term.end, last.parts | term.parts
        else:
            joined.append(term)
    return joined


def _continues(text: str, last: Term, term: Term) -> bool:
    if "sign" in last.parts and not text.startswith(_OPENERS, last.start):
        return False
    if term.parts["unit"] == last.parts["unit"] or text.startswith(_OPENERS, term.start):
        return False
    gap = ",? ?(?:and )?|と" if term.parts["unit"] < last.parts["unit"] else " ?"
    return bool(regex(gap).fullmatch(text, last.end, term.start))


def settle_origin(context: Context) -> None:
    text, term = context.text, context.term
    if "loose" in term.parts:
        word = context.words.rpartition(" ")[2]
        if not _leads_to_a_term(context, word):
            del term.parts["sign"], term.parts["origin"]
            term.end -= len(word) + 1
    elif context.words.startswith("after ") and term.parts["origin"] == Origin.NOW:
        if side_of(term.parts) == "time" != context.wanted:  # "Stir after 5 minutes" is no time.
            del term.parts["sign"], term.parts["origin"]
    elif "origin" in term.parts and not context.words[-1].isascii():
        if context.before("の?|から|より"):  # 明日の3日後, but not 明日の10分後.
            anchored = side_of(term.parts) in context.said
        else:  # 会議の10分前 counts from something unknown, but 東京の3日後の天気 doesn't.
            owned = follows("の|[てた]から", text, term.start)
            anchored = owned and not precedes("の", text, term.end)
        if anchored:
            term.parts["origin"] = Origin.TERM


def _leads_to_a_term(context: Context, word: str) -> bool:
    """Whether it is as in "a week from Friday", and not "2 hours from 3" or "5 minutes to cook"."""
    term, anchor = context.term, context.after(" ")
    if not anchor or follows(r"\b(?:for|from) ", context.text, term.start):
        return False
    if word not in ("from", "on"):
        return anchor.kind in ("time", "number") and term.parts["seconds"] < 3600
    # A model that points past "4 days from" has taken it for the length of a stay.
    stay = context.expected and context.expected.start >= term.end and term.parts["unit"] == DAY
    return anchor.kind in ("date", "ordinal") and term.parts["unit"] >= DAY and not stay
