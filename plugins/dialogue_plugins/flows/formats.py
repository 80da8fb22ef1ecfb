"""Dates, times, durations and lists as a reply says them."""

import datetime
from collections.abc import Callable, Iterable
from typing import Any

from dialogue_plugins.entities.dates import MONTHS, WEEKDAYS, YOUBI
from dialogue_plugins.entities.numerals import plain

_UNITS = [(86400, "day", "日"), (3600, "hour", "時間"), (60, "minute", "分"), (1, "second", "秒")]


def say_date(value: datetime.date | str, lang: str) -> str:
    day = datetime.date.fromisoformat(value[:10]) if isinstance(value, str) else value
    if lang == "ja":
        return f"{day.month}月{day.day}日({YOUBI[day.weekday()]})"
    if lang == "en":
        return f"{WEEKDAYS[day.weekday()]}, {MONTHS[day.month - 1]} {day.day}".title()
    return f"{day:%Y-%m-%d}"


def say_time(value: datetime.datetime | datetime.time | str, lang: str) -> str:
    time = datetime.time.fromisoformat(value) if isinstance(value, str) else value
    afternoon, hour = divmod(time.hour, 12)
    if lang == "ja":
        minutes = f"{time.minute}分" if time.minute else ""
        return f"{'午後' if afternoon else '午前'}{hour}時{minutes}".replace("午後0時", "昼の12時")
    if lang == "en":
        return f"{hour or 12}:{time.minute:02} {'PM' if afternoon else 'AM'}"
    return f"{time:%H:%M}"


def say_duration(seconds: float, lang: str) -> str:
    parts: list[str] = []
    rest = round(seconds, 1) if seconds < 10 else round(seconds)
    for size, english, japanese in _UNITS:
        count, rest = divmod(rest, size) if size > 1 else (rest, 0)
        if count or (size == 1 and not parts):
            unit = japanese if lang == "ja" else f" {english}{'' if count == 1 else 's'}"
            parts.append(f"{plain(count)}{unit}")
    return ("" if lang == "ja" else " ").join(parts)


def say_list(items: Iterable[object], lang: str) -> str:
    words = [str(item) for item in items]
    if lang == "en" and len(words) > 1:
        return f"{', '.join(words[:-1])} and {words[-1]}"
    return ("、" if lang == "ja" else ", ").join(words)


FORMATS: dict[str, Callable[[Any, str], str]] = {
    "date": say_date,
    "time": say_time,
    "duration": say_duration,
    "listed": say_list,
}
