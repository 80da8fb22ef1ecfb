"""Reading the words that a model points at as a value of a given kind."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from datetime import date, datetime

from dialogue.text import fold
from dialogue_plugins.entities.contacts import find_codes, find_emails, find_phones
from dialogue_plugins.entities.context import Expected
from dialogue_plugins.entities.english import SMALL_WORDS
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.numerals import with_digits
from dialogue_plugins.entities.patterns import regex
from dialogue_plugins.entities.people import count_people
from dialogue_plugins.entities.scan import find_values
from dialogue_plugins.entities.terms import find_terms

_SPELT = {"phone": find_phones, "email": find_emails, "code": find_codes}
_ADDS_NOTHING = (
    rf"(?:\b(?:{SMALL_WORDS}|'?s|later|earlier|sharp|exactly|approximately|roughly|round|ish|say|like"
    r"|long|time|date|day|only|more|during|back|(?:go|come?|leave?|arrive?|return|start)(?:ing)?)\b"
    r"|[ -/:-@~、。〜「」’]|[ぁ-ゖー]"
    r"|[頃約位間中]|程度|前後|以降|以内|過ぎ|丁度|時[間刻]|お?願い|希望)*+"
)
_NOW = r"(?:right )?now|right away|(?:今|いま)(?:すぐ|から)?"
_AROUND_PEOPLE = (
    r"^(?:(?:it|there|we|that)(?:'s|'ll|'re| is| are| will| would)(?: be)? |えー*っ?と、?)"
    r"|で?お願い(?:いた)?します。?$|になります。?$"
)
_MORE_PEOPLE = r"\b(?:and|plus|with|me|myself|couples?|more|others?)\b|[&+と組]|夫婦|私"


def read_span(
    text: str,
    start: int,
    end: int,
    kind: str,
    now: datetime,
    *,
    earlier: date | None = None,
    unit: int = 60,
) -> Found:
    """The value at `text[start:end]`, widened to its whole expression.

    It has no options unless every word in the span is accounted for. A span that is the whole text
    points at nothing in particular, and gives the one value of that kind in it. A bare number is
    an hour, a day of the month, or a duration of so many times `unit` seconds.
    """
    pointed = (start, end) != (0, len(text))
    unread = Found(kind, start, end, ())
    if kind in _SPELT:
        return _read_spelt(text, unread, pointed) or unread
    digits = with_digits(fold(text, punctuation=True))
    first, last = bisect_right(digits.ends, start), bisect_left(digits.starts, end)
    if first >= last:
        return unread
    expected = Expected("number" if kind == "people" else kind, first, last, unit, pointed)
    found = _read(digits.text, expected, kind, now, earlier)
    return Found(kind, *digits.span(found.start, found.end), found.options) if found else unread


def _read_spelt(text: str, span: Found, pointed: bool) -> Found | None:
    kind, start, end, _ = span
    found = _only(each for each in _SPELT[kind](text) if each.overlaps(start, end))
    if not pointed or kind == "email" or (found and found.start <= start and end <= found.end):
        return found
    if kind == "code" and regex(r"[A-Za-z]{2,3}[ -]?\d+|[A-Za-z]+").fullmatch(text, start, end):
        # Letters that pass for a word are a code only if they are pointed at.
        return span._replace(options=(text[start:end].replace(" ", "").upper(),))
    rest = fold(f"{text[start : found.start]} {text[found.end : end]}").text if found else ""
    return found if regex(f"(?:plus|プラス)?{_ADDS_NOTHING}").fullmatch(rest) else None


def _read(
    text: str, expected: Expected, kind: str, now: datetime, earlier: date | None
) -> Found | None:
    _, start, end, _, pointed = expected
    if kind in ("date", "time") and regex(_NOW).fullmatch(text, start, end):
        return Found(kind, start, end, (f"{now:%Y-%m-%d}" if kind == "date" else f"{now:%H:%M}",))
    if not pointed and kind != "people":  # A bare number will do only if nothing better was said.
        plain = find_values(text, now, earlier)
        if found := _only(each for each in plain if each.kind == kind):
            return found
    values = find_values(text, now, earlier, expected)
    values = [each for each in values if each.overlaps(start, end)]
    if kind == "people":
        return _people(text, expected, values)
    found = _only(each for each in values if each.kind == kind)
    if found and pointed and kind != "number" and not _accounted_for(text, start, end, values):
        return found._replace(options=())
    return found


def _people(text: str, expected: Expected, values: list[Found]) -> Found | None:
    _, start, end, _, pointed = expected
    numbers = [each for each in values if each.kind == "number"]
    if any(not each.options for each in numbers):
        return None
    start = min([start, *(each.start for each in numbers)])
    end = max([end, *(each.end for each in numbers)])
    words = text[start:end]
    if not pointed:
        words = regex(_AROUND_PEOPLE).sub("", words)
    count = count_people(words) if len(numbers) == len(values) else None
    if count is None and not regex(_MORE_PEOPLE).search(words) and len(numbers) == 1:
        number = numbers[0].options[0]
        count = number if isinstance(number, int) else None  # Four hungry hikers.
    return Found("people", start, end, (count,)) if count is not None and count >= 0 else None


def _accounted_for(text: str, start: int, end: int, values: list[Found]) -> bool:
    rest = list(text[start:end])
    periods = [term for term in find_terms(text[start:end]) if term.kind == "period"]
    spans = [(each.start - start, each.end - start) for each in values if each.kind != "number"]
    for first, last in spans + [(term.start, term.end) for term in periods]:
        first, last = max(first, 0), min(last, len(rest))
        rest[first:last] = " " * (last - first)
    return bool(regex(_ADDS_NOTHING).fullmatch("".join(rest)))


def _only(values: Iterable[Found]) -> Found | None:
    """The one value among these, which has no options if they disagree."""
    founds = list(values)
    if not founds:
        return None
    agreed = all(each.options == founds[0].options for each in founds)
    return founds[0]._replace(end=founds[-1].end, options=founds[0].options if agreed else ())
