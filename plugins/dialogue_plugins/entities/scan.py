"""Every number, duration, date and time in a text."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Any

from pydantic import JsonValue

from dialogue.text import KANA, KANJI, Folded
from dialogue_plugins.entities.context import Expected
from dialogue_plugins.entities.dates import days_for, steps_to
from dialogue_plugins.entities.durations import DAY, MONTH, Origin, shift_day, shift_moment, side_of
from dialogue_plugins.entities.expressions import Expression, find_expressions
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.numerals import COUNTERS, plain, with_digits
from dialogue_plugins.entities.patterns import precedes, regex
from dialogue_plugins.entities.periods import Period
from dialogue_plugins.entities.terms import Term
from dialogue_plugins.entities.times import as_clock, minutes_for, period_of

Parts = Mapping[str, Any]

_SETTING = ("year", "era", "years", "month", "months", "weeks")
"""The parts that place a day of the month or a weekday."""


def scan(folded: Folded, now: datetime, earlier: date | None = None) -> list[Found]:
    """The values in order, with offsets into the original. 3日 is both a date and a duration.

    `earlier` is the date or datetime that "the day after" and "an hour later" count from.
    """
    digits = with_digits(folded)
    values = find_values(digits.text, now, earlier)
    return [Found(kind, *digits.span(start, end), options) for kind, start, end, options in values]


def find_values(
    text: str, now: datetime, earlier: date | None, expected: Expected | None = None
) -> list[Found]:
    """As `scan`, for a text that has its numbers in digits."""
    expressions = find_expressions(text, expected)
    _share_settings(expressions)
    _share_periods(expressions)
    resolver = _Resolver(text, now, earlier, expected.kind if expected else None)
    values = [found for expression in expressions for found in resolver.values(expression)]
    return sorted(values, key=lambda found: found.start)


def _share_settings(expressions: list[Expression]) -> None:
    """Fill in what is said only once: the month in 5月3日から5日."""
    dates = [(each, each.sides["date"].parts) for each in expressions if "date" in each.sides]
    for (_, first), (expression, second) in pairwise(dates):
        if not _lend_setting(first, second) and expression.link:
            _lend_setting(second, first)  # The 3rd to the 5th of May.
        if expression.link and expression.link not in ("or", "か", "または", "、"):
            second["onward"] = 1


def _share_periods(expressions: list[Expression]) -> None:
    """Give an hour the part of the day that was named before it, or anywhere without an hour."""
    times = [(each.link, each.sides["time"].parts) for each in expressions if "time" in each.sides]
    unused = {period_of(parts) for _, parts in times if "hour" not in parts} - {None}
    period = unused.pop() if len(unused) == 1 else None
    last_hour = 0
    for link, parts in times:
        if "hour" not in parts:
            continue
        if period_of(parts):
            period = period_of(parts)
        elif "padded" not in parts:
            # What follows a morning may be in the afternoon: from 9 am until 5.
            earliest = max(last_hour, 5) if link else 5
            doubtful = period in (Period.AM, Period.MORNING) and not earliest <= parts["hour"] < 12
            parts["period"] = None if doubtful else period
        last_hour = parts["hour"]


def _lend_setting(lender: Parts, parts: dict[str, Any]) -> bool:
    named = parts.keys() & {"day", "weekday"} & lender.keys()
    if not named or parts.keys() & {"days", "which", "nth", "shift", "months", "weeks"}:
        return False
    if "month" in parts:
        names: tuple[str, ...] = () if parts.keys() & _SETTING[:3] else _SETTING[:3]
    else:
        names = _SETTING[:5] if "day" in named else ("weeks",)
    lent = {name: lender[name] for name in names if name in lender}
    parts |= lent | ({"lent": tuple(lent)} if lent else {})
    return bool(lent)


class _Resolver:
    """Reads expressions in order, since each may count from the one before."""

    def __init__(self, text: str, now: datetime, earlier: date | None, wanted: str | None) -> None:
        self._text = text
        self._now = now
        self._wanted = wanted
        self._given = earlier.date() if isinstance(earlier, datetime) else earlier
        self._day = self._given
        self._minutes = [_clock_minutes(earlier)] if isinstance(earlier, datetime) else []

    def values(self, expression: Expression) -> Iterator[Found]:
        sides = expression.sides
        if number := sides.get("number"):
            end = number.end + precedes(f"[{COUNTERS}つ]", self._text, number.end)
            amount = number.parts["amount"] * number.parts.get("scale", 1)
            yield Found("number", number.start, end, _if_read(number.parts, plain(amount)))
        minutes: list[int] = []
        if (clock := sides.get("time")) and clock.parts.keys() & {"hour", "shift", "relative"}:
            with suppress(ValueError, OverflowError, OSError):
                minutes = self._times(clock.parts)
            self._minutes = minutes or self._minutes
            yield Found("time", clock.start, clock.end, tuple(map(as_clock, minutes)))
            if "date" not in sides and minutes and "hour" not in clock.parts:
                yield from self._day_of(clock, minutes[0])
        if "date" in sides:
            yield from self._dates(expression, minutes if clock and "hour" in clock.parts else [])
        for term in expression.terms:
            yield from self._duration(term, expression)

    def _duration(self, term: Term, expression: Expression) -> Iterator[Found]:
        parts = term.parts
        if "or_length" in parts and len(expression.terms) == 1:
            yield Found("duration", term.start, term.end, _if_read(parts, parts["day"] * DAY))
        elif term.kind == "length" and "only_shift" not in parts:
            side = expression.sides.get("length") or expression.sides[side_of(parts)]
            if parts.get("origin") != Origin.TERM or side.parts.keys() <= {"shift", "unread"}:
                seconds = _if_read(parts | side.parts, plain(round(parts["seconds"], 6)))
                options = () if parts["whole_months"] else seconds
                yield Found("duration", term.start, term.end, options)

    def _times(self, parts: Parts) -> list[int]:
        shift = parts.get("shift", {})
        if "unread" in parts or "unread" in shift:
            return []
        if not shift:
            return minutes_for(parts) if "hour" in parts else self._minutes
        origin = shift["origin"]
        if ("hour" in parts) != (origin == Origin.TERM):
            return []
        if origin == Origin.NOW or (origin == Origin.EITHER and not self._minutes):
            moment = shift_moment(self._now, shift)
            return [(moment.date() - self._now.date()).days * 1440 + _clock_minutes(moment)]
        starts = minutes_for(parts) if origin == Origin.TERM else self._minutes
        if starts == [0, 720] and shift["sign"] < 0:  # Quarter to twelve in the morning.
            starts = [720]
        return [start + shift["sign"] * int(shift["seconds"] // 60) for start in starts]

    def _day_of(self, clock: Term, minutes: int) -> Iterator[Found]:
        """A time such as "in two hours" also answers the question of which day."""
        shift = clock.parts.get("shift", {})
        long = shift.get("seconds", 0) >= DAY or shift.get("whole_months")
        if shift.get("origin") == Origin.NOW and (long or self._wanted == "date"):
            day = self._now.date() + timedelta(minutes // 1440)
            yield Found("date", clock.start, clock.end, (day.isoformat(),))

    def _dates(self, expression: Expression, minutes: list[int]) -> Iterator[Found]:
        side = expression.sides["date"]
        days = self._readings(side.parts)
        terms = [term for term in expression.terms if term.kind == "date"]
        named = [bool(term.parts.keys() & {"days", "weekday", "day"}) for term in terms]
        apart = named == [True, True] and side.parts.keys() & {"days", "unread", "shift"} == {
            "days"
        }
        if not days and apart:  # "Not tomorrow, Thursday" is two dates.
            for term in terms:
                options = tuple(day.isoformat() for day in self._readings(term.parts))
                yield Found("date", term.start, term.end, options)
            return
        if minutes and min(minutes) >= 1440 and date.max not in days:
            following = [day + timedelta(1) for day in days]
            # 25時 and "tonight at 1" are the next day's; "Friday night at 1" may be either.
            certain = expression.sides["time"].parts["hour"] >= 24 or "days" in side.parts
            days = following if certain else list(dict.fromkeys(following + days))
        self._day = days[0] if days else self._day
        yield Found("date", side.start, side.end, tuple(day.isoformat() for day in days))

    def _readings(self, parts: Parts) -> list[date]:
        readings = [parts]
        year_first = False
        if "swaps" in parts:  # 3/4 is March 4 in Japanese, but may be April 3 in English.
            japanese = bool(regex(f"[{KANA}{KANJI}]").search(self._text))
            first, second, year = parts["month"], parts["day"], parts.get("year")
            if not japanese or (first > 12 and year):
                readings.append({**parts, "month": second, "day": first})
            if year_first := japanese and first > 12 and year in range(32):
                readings.append({**parts, "year": first, "month": second, "day": year})
        days = []
        for reading in readings:
            with suppress(ValueError, OverflowError):
                days += self._days(reading)
        if year_first:  # 27/05/03 is likelier to be near than decades away.
            days.sort(key=lambda day: abs(day - self._now.date()))
        return list(dict.fromkeys(days))

    def _days(self, parts: Parts) -> list[date]:
        shift = parts.get("shift", {})
        parts = {name: value for name, value in parts.items() if name != "shift"}
        origin = shift.get("origin")
        today = self._now.date()
        if ("relative" in parts and "month" not in parts) or origin == Origin.EARLIER:
            if not self._day:
                return []
            today = self._day
        elif origin == Origin.EITHER or ("following" in parts and "month" not in parts):
            today = self._day or today
        if "unread" in parts or "unread" in shift or shift.get("seconds", 0) % DAY:
            return []
        if origin == Origin.TERM:
            return [shift_day(day, shift) for day in days_for(parts, today)]
        if shift:
            return _shifted(parts, shift, today)
        days = days_for(parts, today)
        if "onward" in parts and self._day and days and days[0] < self._day:  # 5月30日から2日.
            own = {name: parts[name] for name in parts if name not in parts.get("lent", ())}
            return days_for(own, self._day)[:1]
        if self._given and parts.keys() - {"or_length"} in ({"day"}, {"weekday"}):
            # After May 3, "the 4th" is likelier to be May's than this month's.
            step = "months" if "day" in parts else "weeks"
            near = days_for({**parts, step: steps_to(self._given, today)[step]}, today)
            return [day for day in near if day >= today] + days
        return days


def _shifted(parts: Parts, shift: Parts, today: date) -> list[date]:
    """The day that a length leads to, or a named day in that week or month: 2週間後の金曜."""
    day = shift_day(today, shift)
    if parts == {"days": 0}:  # 2年前の今日.
        return [day]
    steps = steps_to(day, today) | {"days": (day - today).days}
    step = {7 * DAY: "weeks", MONTH: "months", 12 * MONTH: "years"}.get(shift["unit"], "days")
    step = step if parts.keys() & {"weekday", "day"} else "days"
    return days_for({**parts, step: steps[step]}, today) if step not in parts else []


def _clock_minutes(moment: datetime) -> int:
    return moment.hour * 60 + moment.minute


def _if_read(parts: Parts, value: JsonValue) -> tuple[JsonValue, ...]:
    return () if "unread" in parts else (value,)
