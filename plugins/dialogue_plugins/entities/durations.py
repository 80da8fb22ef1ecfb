"""Lengths of time, and the moments that they lead to ("in two hours", 3日後)."""

from calendar import monthrange
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from enum import IntEnum, auto
from typing import Any

DAY = 86400
MONTH = 31 * DAY
"""Only a name for the unit: months are counted on the calendar, never in seconds."""


class Origin(IntEnum):
    """What a length of time is counted from."""

    NOW = auto()
    EARLIER = auto()
    """A value given earlier: "the day after"."""
    EITHER = auto()
    """An earlier value if there is one, and otherwise now: "an hour later"."""
    TERM = auto()
    """The date or time beside it: "two days after Friday"."""


def length_of(parts: Mapping[str, Any]) -> dict[str, Any]:
    """A term's parts, with its amount and unit as `seconds` and `whole_months`."""
    unit = parts.get("unit") or parts["letter"]
    amount = parts.get("amount", 0) + parts.get("extra", 0) + parts.get("rest", 0) / 60
    kept = "sign", "origin", "loose", "only_shift", "unread"
    length = {name: parts[name] for name in kept if name in parts}
    if "relative" in parts and "sign" in parts:
        length["origin"] = Origin.EARLIER
    months = amount * unit / MONTH if unit >= MONTH else 0
    if months % 1:
        length["unread"] = 1
    seconds = 0 if unit >= MONTH else amount * unit
    return length | {"unit": unit, "seconds": seconds, "whole_months": int(months)}


def side_of(length: Mapping[str, Any]) -> str:
    """Which a length moves, the date or the time."""
    return "date" if length["unit"] >= DAY else "time"


def shift_day(day: date, shift: Mapping[str, Any]) -> date:
    """A month after January 31 is the last day of February."""
    year, month = divmod(day.year * 12 + day.month - 1 + shift["sign"] * shift["whole_months"], 12)
    day = date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
    return day + timedelta(shift["sign"] * (shift["seconds"] // DAY))


def shift_moment(moment: datetime, shift: Mapping[str, Any]) -> datetime:
    moment = datetime.combine(shift_day(moment, {**shift, "seconds": 0}), moment.timetz())
    # By the timestamp, so that a change of daylight saving is counted.
    timestamp = moment.timestamp() + shift["sign"] * shift["seconds"]
    return datetime.fromtimestamp(timestamp, moment.tzinfo)
