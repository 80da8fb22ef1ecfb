"""The days that a date's parts describe.

The parts are `year`, `month`, `day` and `weekday`; `days`, `weeks`, `months` and `years` from
today; `nth`, for the third Tuesday; `which`, for next Tuesday; and `count`, for two Tuesdays ago.
A day must agree with them all.

Weeks start on Monday, and a date without a year or month is the next such date.
"""

from calendar import monthrange
from collections.abc import Mapping
from datetime import date, timedelta
from enum import IntEnum, auto

MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august"]
MONTHS += ["september", "october", "november", "december"]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
YOUBI = "月火水木金土日"
LAST = -1
"""As a `day` or an `nth`, the last of its month."""
_RECENT_DAYS = 14

Parts = Mapping[str, int]


class Which(IntEnum):
    THIS = auto()
    COMING = auto()
    NEXT = auto()
    AFTER_NEXT = auto()
    PAST = auto()
    LAST = auto()


def days_for(parts: Parts, today: date) -> list[date]:
    """Likeliest first. Empty if the parts name no single day, or contradict each other."""
    if "year" in parts:
        parts = {**parts, "year": _full_year(parts, today)}
    if "days" in parts:
        days = [today + timedelta(parts["days"])]
    elif "day" in parts or "nth" in parts:
        days = _by_month(parts, today)
    elif "weekday" in parts and not parts.keys() & {"month", "months", "year", "years"}:
        days = _by_weekday(parts, today)
    else:
        days = []
    return [day for day in days if _agrees(day, parts, today)]


def steps_to(day: date, today: date) -> dict[str, int]:
    """How many calendar weeks, months and years a day is from today."""
    return {
        "weeks": ((day - today).days + today.weekday()) // 7,
        "months": (day.year - today.year) * 12 + day.month - today.month,
        "years": day.year - today.year,
    }


def _full_year(parts: Parts, today: date) -> int:
    year = parts["year"] + parts.get("era", 0)
    if year >= 100:
        return year
    horizon = today.year + 20  # Two digits may be a booking or a birthday.
    return horizon - (horizon - year) % 100


def _agrees(day: date, parts: Parts, today: date) -> bool:
    actual = {"year": day.year, "month": day.month, "weekday": day.weekday()}
    if parts.get("day") != LAST:
        actual["day"] = day.day
    actual |= steps_to(day, today)
    return all(parts.get(name, value) == value for name, value in actual.items())


def _by_month(parts: Parts, today: date) -> list[date]:
    this_month = today.year * 12 + today.month - 1
    if "months" in parts:
        months = [this_month + parts["months"]]
    elif "month" not in parts:
        months = [this_month + ahead for ahead in range(-1, 4)]
    elif "year" in parts or "years" in parts:
        year = parts.get("year", today.year + parts.get("years", 0))
        months = [year * 12 + parts["month"] - 1]
    else:  # As far as the next February 29.
        months = [(today.year + ahead) * 12 + parts["month"] - 1 for ahead in range(-1, 5)]
    days = [day for index in months if (day := _in_month(*divmod(index, 12), parts))]
    ahead = [day for day in days if day >= today or len(months) == 1][:1]
    if ahead and "nth" not in parts and ahead[0].weekday() != parts.get("weekday"):
        # Only its weekday can show that a day is just past: Thursday the 21st, said on the 27th.
        past = [day for day in days if 0 < (today - day).days <= _RECENT_DAYS]
        return [day for day in past if day.weekday() == parts.get("weekday")] or ahead
    return ahead


def _in_month(year: int, months_before: int, parts: Parts) -> date | None:
    month = months_before + 1
    first_weekday, length = monthrange(year, month)
    numbers = range(1, length + 1)
    if "nth" in parts:
        numbers = numbers[(parts["weekday"] - first_weekday) % 7 :: 7]
    position = parts["nth"] if "nth" in parts else parts["day"]
    if position == LAST:
        position = len(numbers)
    return date(year, month, numbers[position - 1]) if 0 < position <= len(numbers) else None


def _by_weekday(parts: Parts, today: date) -> list[date]:
    offset = parts["weekday"] - today.weekday()
    coming = offset % 7
    match parts.get("which"):
        case _ if "weeks" in parts:
            away = [offset + 7 * parts["weeks"]]
        case Which.LAST if offset < 0:  # As with "next", below.
            away = [offset - 7, offset]
        case Which.LAST | Which.PAST:
            away = [coming - 7]
        case Which.NEXT if offset > 0:  # Speakers disagree on whether it skips this week's.
            away = [coming + 7, coming]
        case Which.AFTER_NEXT:
            away = [(coming or 7) + 7]
        case Which.NEXT | Which.COMING:
            away = [coming or 7]
        case None if not coming:
            away = [0, 7]
        case _:
            away = [coming]
    further = 7 * (parts.get("count", 1) - 1) * (-1 if away[0] < 0 else 1)
    return [today + timedelta(days + further) for days in away]
