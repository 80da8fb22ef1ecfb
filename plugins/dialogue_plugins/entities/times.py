"""The times of day that a clock reading may mean. One that could be morning or evening has both."""

from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from dialogue.text import fold
from dialogue_plugins.entities.periods import Period
from dialogue_plugins.entities.terms import find_terms

_LATEST_HOUR = 29
"""Japanese timetables count on past midnight: 25時 is one in the morning."""


def minutes_for(parts: Mapping[str, Any]) -> list[int]:
    """Minutes since the day began, which are 1,440 or more in the night that follows it."""
    hour, minute = parts["hour"], parts.get("minute", 0)
    if hour > _LATEST_HOUR or minute > 59:
        return []
    hours = _hours(hour, parts.get("meridiem") or parts.get("period"), "padded" in parts)
    if parts.get("period") == Period.NIGHT:  # Tonight at 1 am.
        hours = [hour + 24 if hour <= 4 else hour for hour in hours]
    return [hour * 60 + minute for hour in hours]


def period_of(parts: Mapping[str, Any]) -> int | None:
    period: int | None = parts.get("meridiem") or parts.get("period")
    return period


def in_period(options: tuple[JsonValue, ...], answer: str) -> tuple[JsonValue, ...]:
    """Those of the times that suit an answer such as "in the evening" or 午後です."""
    terms = find_terms(fold(answer, punctuation=True).text)
    periods = {period_of(term.parts) for term in terms} - {None}

    def suits(option: JsonValue, period: int | None) -> bool:
        hour, minute = map(int, str(option).split(":"))
        parts = {"hour": hour % 12 or 12, "minute": minute, "period": period}
        return str(option) in map(as_clock, minutes_for(parts))

    suited = (option for option in options if all(suits(option, period) for period in periods))
    return tuple(suited) or options


def as_clock(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def _hours(hour: int, period: int | None, padded: bool) -> list[int]:
    if hour > 12:
        return [] if period == Period.AM and hour < 24 else [hour]
    match period:
        case Period.AM:
            return [hour % 12]
        case Period.PM:
            return [hour % 12 + 12]
        case _ if padded and hour % 12 == 0:  # Noon and midnight.
            return [hour]
        case Period.MORNING:
            return [0, 12] if hour == 12 else [hour]
        case Period.MIDDAY if hour % 12 <= 5 or hour >= 10:
            return [hour if hour >= 10 else hour + 12]
        case Period.EVENING:
            return [24 if hour % 12 == 0 else hour + 12]
        case Period.NIGHT:
            return [hour % 12 if hour % 12 <= 4 else hour + 12]
    return [hour] if padded or hour % 12 == 0 else [hour, hour + 12]
