"""Every number, duration, date and time in a text, with each character given to one of them."""

import re
from datetime import datetime

from dialogue.text import Folded
from dialogue_plugins.entities.dates import find_dates
from dialogue_plugins.entities.durations import find_durations
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.numerals import find_numbers, with_digits
from dialogue_plugins.entities.times import find_times

# What makes the next value the end of a range: "5 or 10 minutes", 2、3日.
_RANGE = re.compile(
    r"(?:(?<![\d:/月])\d{1,3}(?: ?[~〜-] ?| or | to |か|から)|between \d+ and |(?<!\d)\d、)$"
)


def scan(folded: Folded, now: datetime) -> list[Found]:
    """The values in order, with offsets into the original. 3日 is both a date and a duration."""
    digits = with_digits(folded)
    text = digits.text
    candidates = [*find_dates(text, now.date()), *find_durations(text, now), *find_times(text)]
    candidates.sort(key=lambda found: found.start - found.end)
    owners: list[Found | None] = [None] * len(text)
    kept = []
    for found in [*candidates, *find_numbers(text)]:
        rivals = set(filter(None, owners[found.start : found.end]))
        if all(_is_other_reading(found, rival) for rival in rivals):
            owners[found.start : found.end] = [found] * (found.end - found.start)
            kept.append(found)
        elif not found.options and not any(_covers(rival, found) for rival in rivals):
            kept.append(found)  # "Every" in "every Friday at 7" still makes the date unusable.
    for index, found in enumerate(kept):
        ranged = _RANGE.search(text, max(found.start - 16, 0), found.start)
        start = ranged and owners[ranged.start()]  # In "May 3 to May 5" the 3 is a date's.
        if ranged and found.kind != "number" and (not start or start.kind == "number"):
            kept[index] = found._replace(options=())
    kept.sort(key=lambda found: found.start)
    return [Found(kind, *digits.span(start, end), options) for kind, start, end, options in kept]


def _is_other_reading(found: Found, rival: Found) -> bool:
    same_span = (found.start, found.end) == (rival.start, rival.end)
    return same_span and found.kind not in (rival.kind, "number")


def _covers(outer: Found, inner: Found) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
