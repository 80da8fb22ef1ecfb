"""Times of day, as HH:MM. One that could be morning or evening has both as options."""

import re
from collections.abc import Iterator

from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.numerals import COUNTERS, THINGS

_PERIODS = {
    "am": r"(?<![a-z])a\.? ?m(?![a-z])\.?|午前中?|ごぜん",
    "pm": r"(?<![a-z])p\.? ?m(?![a-z])\.?|午後|ごご"
    r"|\b(?:afternoon|evening|dinner)|夕方|夕食|ディナー",
    "morning": r"\b(?:morning|breakfast)|[早今明毎]?朝|明け方|未明",
    "midday": r"\blunch|お?昼間?|ランチ",
    "night": r"\b(?:to)?night\b|真?夜中|[深今]?夜|今?晩",
}
_PERIOD = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _PERIODS.items()), re.ASCII)
_NOT_A_PERIOD = re.compile(r"good \w+|\bi am\b|今晩は(?=\W|$)")

_HOUR = r"(?<![\d:./-])(?P<hour>\d{1,2})"
_NAMED = r"(?P<hour>\d{1,2}|noon|midday|midnight)"
_SUFFIX = r"(?P<period> ?[ap]\.? ?m\b\.?| in the (?:morning|afternoon|evening)| at night)"
_END = rf"(?![:/.]?\d|[a-z{COUNTERS}]){THINGS}"
_CLOCK = r" ?o['’ ]?clock"
_PREFIX = r"(?:(?P<period>午[前後]|ごぜん|ごご|[早]?朝|お?昼|夕方|真?夜中|深?夜|晩)の?)?"
_PATTERNS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?<!from )\b(?:a )?(?P<offset>half|quarter|\d\d?(?: min(?:ute)?s?|(?= past))|5|10|2[05])"
        rf"[ -](?:past|after|(?P<before>to|till?|before))[ -]{_NAMED}(?:{_CLOCK})?"
        rf"(?:{_SUFFIX}|{_END})",
        rf"\b(?P<offset>half) {_HOUR}(?:{_SUFFIX}|{_END})",
        rf"{_PREFIX}(?<![\d:])(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d)?(?![\d:])",
        rf"(?<![\d:./])(?<!table for )(?<!party of )(?P<hour>\d\d?)"
        rf"(?:(?:[:. -]| oh? |)(?P<minute>\d\d|(?<=[oh] )\d))?(?:{_CLOCK})?{_SUFFIX}",
        rf"{_HOUR}(?:[ -]| oh? )(?P<minute>[0-5]\d|(?<=[oh] )\d){_END}",
        rf"(?<=\bat )(?P<hour>\d\d?)(?:\.?(?P<minute>\d\d))?{_END}",
        rf"{_HOUR}(?:{_CLOCK}|[ -]?ish\b)",
        r"(?:\b12 )?(?P<hour>\b(?:noon|midday|midnight)\b|正午)",
        rf"{_PREFIX}(?<![\d.])(?P<hour>\d\d?)時(?!間)(?:(?P<offset>半|\d\d?分(?=前))"
        rf"(?P<before>(?<=分)前)?|(?P<minute>\d\d?)(?:分|(?![\d{COUNTERS}つ])))?",
    )
]
_HINT = re.compile(r"\d|noon|mid|正午")
_NAMED_HOURS = {"noon": 12, "midday": 12, "正午": 12, "midnight": 0}
_OFFSETS = {"half": 30, "半": 30, "quarter": 15}


def find_times(text: str) -> Iterator[Found]:
    for pattern in _PATTERNS if _HINT.search(text) else ():
        for match in pattern.finditer(text):
            parts = match.groupdict("")
            offset = parts.get("offset", "")
            minutes = _OFFSETS.get(offset) or int(re.sub(r"\D", "", offset) or 0)
            minutes = -minutes if parts.get("before") else minutes + int(parts.get("minute") or 0)
            period = period_in(parts.get("period") or text)
            if period == "am" and not parts.get("period"):  # 午前10時から12時 ends at noon.
                period = "morning"
            yield Found("time", *match.span(), clock_times(parts["hour"], minutes, period))


def period_in(text: str) -> str | None:
    """The part of the day that the text names, if it names only one."""
    names = {match.lastgroup for match in _PERIOD.finditer(_NOT_A_PERIOD.sub("", text))}
    if names in ({"pm", "night"}, {"am", "morning"}):
        names -= {"night", "morning"}
    return names.pop() if len(names) == 1 else None


def clock_times(hour: str, minutes: int, period: str | None) -> tuple[str, ...]:
    if hour in _NAMED_HOURS:
        hours = [_NAMED_HOURS[hour]]
    else:
        hours = _hours(int(hour), period, padded=hour[0] == "0")
    totals = [(hour * 60 + minutes) % 1440 for hour in hours if abs(minutes) < 60]
    return tuple(f"{total // 60:02}:{total % 60:02}" for total in totals)


def _hours(hour: int, period: str | None, *, padded: bool) -> list[int]:
    if hour > 12:
        return [hour] if hour <= 24 else []
    match period:
        case "am":
            return [hour % 12]
        case "morning":
            return [hour]
        case "pm":
            return [hour % 12 + 12]
        case "midday" if hour % 12 <= 5 or hour >= 10:
            return [hour if hour >= 10 else hour + 12]
        case "night":
            return [hour % 12 if hour % 12 <= 4 else hour + 12]
    return [hour] if padded or hour == 12 else [hour, hour + 12]
