"""Joining neighbouring terms into expressions, each of which is then read whole or not at all.

Every term adds its parts to its expression. One that can't be accounted for, or a word beside the
expression that changes its meaning, adds the part `unread`, and such an expression has no value.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dialogue_plugins.entities.durations import DAY, Origin, length_of
from dialogue_plugins.entities.english import SMALL_WORDS
from dialogue_plugins.entities.numerals import COUNTERS, THINGS, is_idiom
from dialogue_plugins.entities.patterns import follows, precedes, regex
from dialogue_plugins.entities.terms import Term, find_terms

_ABOUT = "at|@|around|about|round|approximately|roughly|exactly|say|like"
_GLUE = rf"(?:[ ,、の(]|'s|\b(?:of|on|in|the|{_ABOUT})\b|@){{0,10}}"
_ALTERNATIVE = r",? (?:or|and) | ?[-~〜–] ?| (?:to|till?|until|through) |から|か|または|と|、"
_ARITHMETIC = r" (?:over|out of|times|x|point) | ?[x×*/] ?|点|対"
_COUNTS_NOTHING = rf"(?![{COUNTERS}つ]){THINGS}"
_CLAUSE_ENDS = rf"$|[^\w -]| ?-| (?:{SMALL_WORDS})\b"

# Words that change the meaning of what they stand beside, unless a term has taken them in.
_EXCLUDES = r"\b(?:(?:more|less|fewer|longer|shorter) than|every|each) "
_MODIFIES_NEXT = {
    "date": r"\b(?:every|each|other|alternate|next|last|previous|before|after|following|good|black"
    r"|(?:week|weekend|eve) of) (?:the )?"
    r"|年の|[毎隔翌第]",
    "time": r"\b(?:before|past|half|quarter (?:to|of)) |\d[.:]",
    "length": rf"{_EXCLUDES}|\b(?:half|quarter|\d+ths?) (?:of )?|\d[,/]|毎",
    "number": rf"{_EXCLUDES}|\b(?:half|quarter|point|\d+ths?) (?:of )?|[数何第^]|\d[,/]|分の",
}
_MODIFIES_PREVIOUS = {
    "date": r" (?:week|fortnight|after next|before last)\b|の?(?:[前後](?![後半])|以外|ごと|おき)"
    r"|の(?:週|次|翌)",
    "time": r" (?:utc|gmt|[ecmp][sd]?t|[jibk]st|ces?t|aest|pacific|eastern|central)\b"
    r"|の?(?:少し|ちょっと)?前(?!後)|以外",
    "length": r" and (?:a bit|a \w+th|\d+ \w+ths?)\b|[弱強目毎]|未満|ごと|おき|置き|ちょっと|の\d+$",
    "number": r"(?: and (?:an? |\d+[ -])?|[ -]+)(?:half|halves|quarters?|\d+ths|\d{3,}th|\d/\d)\b"
    r"| (?:point|squared|cubed|mil|bn|grand|\w+illions?)\b|[数余万億兆京]|分の|.?(?:未満|[弱強]|目)",
}
_TIME_PARTS = ("hour", "minute", "padded", "meridiem", "period")


class Expected(NamedTuple):
    """The kind of value that is wanted between two offsets, which a bare number may stand for."""

    kind: str
    start: int
    end: int
    unit: int
    pointed: bool
    """Whether the span was picked out as a value, and isn't just the whole text."""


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
            if kind == "time" and term.kind != "date" and self.terms[0].kind == "date":
                spoken = [
                    each for each in self.terms if each.kind != "date" and kind in _shares(each)
                ]
                side.start = spoken[0].start  # "Tonight" lends its period, but is the date's.
            if kind != "time" or term.kind != "date":
                side.end = term.end
            if "shift" in side.parts and "shift" in parts:
                side.parts["unread"] = 1
            side.parts |= parts

    def accepts(self, term: Term, gap: str) -> bool:
        if len(self.terms) > 12 or not self.sides.keys() & {"date", "time"}:
            return False
        shares = _shares(term)
        if gap == "から" and "sign" in term.parts:
            return True
        if not shares.keys() & {"date", "time"} or not regex(_GLUE).fullmatch(gap):
            return False
        if (
            "date" in shares
            and "date" in self.sides
            and self.terms[-1].kind == "time"
            and "," in gap
        ):
            return False  # Tomorrow at 7, Friday at 8.
        for kind, parts in shares.items():
            own = self.sides[kind].parts if kind in self.sides else {}
            repeated = (own.keys() & parts.keys()) - {"unread", "shift", "relative"}
            if any(name != "period" or own[name] != parts[name] for name in repeated):
                return False
            if "shift" in own and "shift" in parts and gap.strip() in (",", "、"):
                return False
        return True


def find_expressions(text: str, expected: Expected | None) -> list[Expression]:
    terms = _join_lengths(text, find_terms(text))
    expressions: list[Expression] = []
    for index, term in enumerate(terms):
        previous = expressions[-1] if expressions else None
        following = terms[index + 1] if index + 1 < len(terms) else None
        if (
            expected
            and expected.pointed
            and expected.start < term.end
            and term.start < expected.end
        ):
            _reconsider(text, term, expected.kind)
        if term.kind in ("number", "ordinal"):
            _interpret(text, term, previous, following, expected)
        elif term.kind == "length":
            _anchor(text, term, previous, following, expected)
        if term.kind in ("code", "ordinal") or is_idiom(text, term.start):
            continue
        gap = text[previous.terms[-1].end : term.start] if previous else ""
        if not (previous and previous.accepts(term, gap)):
            linked = previous and regex(_ALTERNATIVE).fullmatch(gap)
            expressions.append(Expression(link=gap.strip(", ") if linked else ""))
            if previous:
                _check_pair(text, previous, term, gap, expected)
        expressions[-1].add(term)
    for expression in expressions:
        _check_neighbours(text, expression)
    return expressions


def _shares(term: Term) -> dict[str, dict[str, Any]]:
    """What a term adds to each side of an expression."""
    if term.kind == "length" and "sign" in term.parts:
        return {"date" if term.parts["unit"] >= DAY else "time": {"shift": term.parts}}
    if term.kind == "date" and "period" in term.parts:
        date = {name: value for name, value in term.parts.items() if name not in _TIME_PARTS}
        return {"date": date, "time": {"period": term.parts["period"]}}
    return {"time" if term.kind == "period" else term.kind: term.parts}


def _join_lengths(text: str, terms: list[Term]) -> list[Term]:
    """Make one term of a run of lengths in falling units: 1 hour and 30 minutes."""
    joined: list[Term] = []
    for term in terms:
        if term.kind == "length":
            term.parts = length_of(term.parts)
        last = joined[-1] if joined else None
        if last and last.kind == term.kind == "length" and _continues(text, last, term):
            if term.parts["unit"] > last.parts["unit"]:
                term.parts["unread"] = 1
            for name in "seconds", "whole_months":
                term.parts[name] += last.parts[name]
            last.end, last.parts = term.end, last.parts | term.parts
        else:
            joined.append(term)
    return joined


def _continues(text: str, last: Term, term: Term) -> bool:
    if "sign" in last.parts and not text.startswith("in ", last.start):
        return False
    falls = term.parts["unit"] < last.parts["unit"]
    gap = ",? ?(?:and )?|と" if falls else " ?"
    distinct = term.parts["unit"] != last.parts["unit"] and not text.startswith("in ", term.start)
    return distinct and bool(regex(gap).fullmatch(text, last.end, term.start))


def _anchor(
    text: str,
    term: Term,
    previous: Expression | None,
    following: Term | None,
    expected: Expected | None,
) -> None:
    """Settle what a length such as "two days from" or の2日後 is counted from."""
    parts = term.parts
    if "loose" in parts:  # "From" and "to" have other uses: 2 hours from 3 pm, 10 minutes to cook.
        word = text[term.start : term.end].rpartition(" ")[2]
        beside = following.kind if following and following.start == term.end + 1 else None
        if word in ("from", "on"):
            # A model that points past "4 days from" has taken it for the length of a stay.
            stay = expected and expected.start >= term.end and parts["unit"] == DAY
            shifts = beside in ("date", "ordinal") and parts["unit"] >= DAY and not stay
        else:
            shifts = beside in ("time", "number") and parts["seconds"] < 3600
        if not shifts or follows(r"\b(?:for|from) ", text, term.start):
            del parts["sign"], parts["origin"]
            term.end -= len(word) + 1
    elif parts.get("origin") == Origin.NOW and not text[term.end - 1].isascii():
        side = "date" if parts["unit"] >= DAY else "time"
        adjoins = previous and regex("の?|から").fullmatch(text, previous.terms[-1].end, term.start)
        if previous and adjoins and side in previous.sides:
            parts["origin"] = Origin.TERM
        elif (
            not adjoins
            and follows("の|[てた]から", text, term.start)
            and not precedes("の", text, term.end)
        ):
            parts["origin"] = Origin.TERM  # Of something that isn't a value: 会議の10分前.


def _reconsider(text: str, term: Term, kind: str) -> None:
    """Take the less usual reading of "14hr" or "5-ish", where that is what was pointed at."""
    words = text[term.start : term.end]
    if kind == "time" and (clock := regex(r"(\d\d?) ?h(?:rs?)?(\d\d)?").fullmatch(words)):
        term.kind, term.parts = "time", {"hour": int(clock[1]), "minute": int(clock[2] or 0)}
    elif kind == "number" and (rough := regex(r"(\d\d?)[ -]?ish").fullmatch(words)):
        term.kind, term.parts = "number", {"amount": int(rough[1])}


def _interpret(
    text: str,
    term: Term,
    previous: Expression | None,
    following: Term | None,
    expected: Expected | None,
) -> None:
    """Turn a bare number into the hour, day, year or length that its neighbours make it."""
    last = previous.terms[-1] if previous else None
    gap = text[last.end : term.start] if last else ""
    after = last if last and regex(_GLUE).fullmatch(gap) else None
    glued = following and regex(_GLUE).fullmatch(text, term.end, following.start)
    before = following if glued else None
    wanted = (
        expected if expected and expected.start < term.end and term.start < expected.end else None
    )
    if term.kind == "ordinal":
        introduced = after or follows(r"^|\bon |, ", text, term.start) or text[term.start] == "t"
        ends = (before and before.kind != "number") or precedes(_CLAUSE_ENDS, text, term.end)
        pointed = wanted and wanted.kind == "date" and wanted.pointed
        listed = last and last.kind == "date" and regex(_ALTERNATIVE).fullmatch(gap)
        linked = following and regex(_ALTERNATIVE).fullmatch(text, term.end, following.start)
        if pointed or (ends and (introduced or listed or linked or before or wanted)):
            term.kind = "date"
        return
    if not precedes(_COUNTS_NOTHING, text, term.end) or not regex(r"[\d.]+").fullmatch(
        text, term.start, term.end
    ):
        return
    amount = term.parts["amount"]
    date = previous.sides["date"].parts if previous and "date" in previous.sides else {}
    listed = (
        last and gap.strip(", ") not in ("and", "と", "、") and regex(_ALTERNATIVE).fullmatch(gap)
    )
    kind = None
    if wanted and wanted.pointed and wanted.kind == "number":
        return
    if after and "month" in date and gap.strip(", ") in ("", "of", "in") and 1900 <= amount < 2100:
        kind = "year"
    elif last and listed and (last.kind in ("time", "length") or "day" in last.parts):
        kind = last.kind
    elif after and after.kind == "length" and after.parts.get("origin") == Origin.TERM:
        kind = "time" if after.parts["unit"] < DAY else None
    elif follows(r"\bat (?:(?:about|around|like) )?|@ ?", text, term.start):
        kind = "time"
    elif (
        after
        and ("period" in after.parts or after.kind == "period")
        and "hour" not in previous.sides["time"].parts
    ):  # type: ignore[union-attr]
        kind = "time"
    elif after and after.kind == "date" and regex(_ABOUT).search(gap):
        kind = "time"
    elif (
        before
        and "period" in before.parts
        and not follows(r"\b(?:for|of|are|be) ", text, term.start)
    ):
        kind = "time"
    elif follows(r"\b(?:on|on the|for the) ", text, term.start) and precedes(
        r" ?(?:$|[,.?!]|at )", text, term.end
    ):
        kind = "date" if amount in range(1, 32) else None
    if (
        wanted
        and wanted.kind in ("date", "time")
        and not kind
        and follows(r"\bin ", text, term.start)
    ):
        return  # In ten what?
    if not kind and wanted:
        kind = {"duration": "length"}.get(wanted.kind, wanted.kind)
    unit = (
        last.parts["unit"]
        if last and listed and last.kind == "length"
        else wanted.unit
        if wanted
        else 60
    )
    _become(text, term, kind, unit)


def _become(text: str, term: Term, kind: str | None, unit: int) -> None:
    digits = text[term.start : term.end]
    if kind == "time" and (clock := regex(r"(\d\d?)(?:\.?(\d\d))?").fullmatch(digits)):
        parts = {"hour": int(clock[1]), "minute": int(clock[2] or 0)}
        if parts["hour"] <= 24:
            term.kind, term.parts = "time", parts | ({"padded": 1} if digits[0] == "0" else {})
    elif kind == "date" and regex(r"\d{8}").fullmatch(digits):
        parts = {"year": int(digits[:4]), "month": int(digits[4:6]), "day": int(digits[6:])}
        term.kind, term.parts = "date", parts
    elif kind in ("date", "year") and digits.isdigit():
        term.kind, term.parts = "date", {"day" if kind == "date" else "year": int(digits)}
    elif kind == "length":
        term.kind, term.parts = "length", length_of({**term.parts, "unit": unit})


def _check_pair(
    text: str, previous: Expression, term: Term, gap: str, expected: Expected | None
) -> None:
    """A bare number shares the unit of what it is offered beside: 5 or 10 minutes, 2、3日."""
    last = previous.terms[-1]
    if last.kind != "number" or not text[term.start].isdigit() and text[term.start] != "-":
        return
    link = gap.strip(", ")
    if link == "、":
        ranged = text[term.start] == str(last.parts["amount"] + 1)
    elif link == "and":
        ranged = follows("between ", text, last.start) or (
            term.kind == "number" and last.parts["amount"] >= 20
        )
    elif link in ("to", "から"):  # Also how a value is changed: from 4 to 6.
        changed = expected and expected.pointed and expected.start >= last.end
        ranged = term.kind != "number" and not changed
    elif gap == " " and term.kind == "number":  # One twenty two, 1 234 567.
        ranged = term.parts["amount"] > 9 or precedes(_COUNTS_NOTHING, text, term.end)
    else:
        ranged = link != "と" and bool(regex(f"{_ALTERNATIVE}|{_ARITHMETIC}").fullmatch(gap))
    if ranged:
        term.parts["unread"] = previous.sides["number"].parts["unread"] = 1


def _check_neighbours(text: str, expression: Expression) -> None:
    for kind, side in expression.sides.items():
        first, last = expression.terms[0], expression.terms[-1]
        opens, closes = side.start == first.start, side.end == last.end
        if (opens and follows(_MODIFIES_NEXT[kind], text, side.start)) or (
            closes and precedes(_MODIFIES_PREVIOUS[kind], text, side.end)
        ):
            side.parts["unread"] = 1
        if kind == "date" and not side.parts.keys() & {"days", "month"}:
            if follows("(?:[日週月末旬頭前後]|明け|休み|初め|終わり)の", text, side.start):
                side.parts["unread"] = 1  # 連休明けの月曜.
            # The first Monday of term, the Friday before Easter.
            definite = text.startswith("the ", side.start) or "nth" in side.parts
            if definite and precedes(
                r" (?:of|before|after|following)\b(?! \d\d?\b)", text, side.end
            ):
                side.parts["unread"] = 1
