"""Dates, as YYYY-MM-DD. Weeks start on Monday, and a date without a year is the next such date."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import islice

from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.numerals import THINGS

MONTHS = re.findall(
    r"\w+",
    "january february march april may june july august september october november december",
)
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
YOUBI = "月火水木金土日"

_DAYS_AWAY = {
    r"(?:the )?day after tomorrow|明後日|あさって|みょうごにち": 2,
    r"(?:the )?day before yesterday|一昨日|おととい|おとつい": -2,
    r"明[々明]後日|しあさって": 3,
    r"tomm?orr?ow|tmrw?|明日|あした|あす(?=$|[のにはで\W])|明[朝晩]": 1,
    r"yesterday|last night|昨[日夜晩]|きのう": -1,
    r"today|tonight|this (?:morning|afternoon|evening)|[今本]日(?!から\d+[日週]間?後)|今[夜晩朝]"
    r"|きょう(?![とみだりしか])": 0,
}
_STEPS = {"this": 0, "今": 0, "next": 1, "来": 1, "再来": 2, "last": -1, "先": -1, "先々": -2}
_STEPS |= {"去": -1, "昨": -1}

_MONTH = rf"\b(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|sept)\b\.?"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)|(?:20[ -])?second"
_DAY = rf"(?<![\d:./])\b(?P<day>{_ORDINAL}|\d\d?(?![:.]\d| ?[ap]\.? ?m\b| o.?clock){THINGS})\b"
_YEAR = r"(?:,? (?:of )?(?P<year>(?:19|20) ?\d\d)\b|,? (?:of )?(?P<years>this|next|last) year)?"
_WEEKDAY = rf"\b(?P<weekday>{'|'.join(WEEKDAYS)}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun(?! ))\b"
_JA_YEAR = r"(?:(?:(?P<year>\d{4})|令和(?P<reiwa>\d\d?|元)|(?P<years>再来|[今来去昨]))年の?)?"
_JA_DAY = r"(?:(?<![\d.])(?P<day>\d\d?)日(?![間後前目半])|(?P<end>末日?))"
_VAGUE = re.compile(
    r"\b(?:(?:next|last|this) (?:week(?:end)?|month|year)|weekend|after next"
    r"|\w+(?:day|row) week|day (?:before|after)"
    rf"|(?:every|each|other|{_ORDINAL}) \w+day|(?:in|of) (?:{'|'.join(MONTHS)})"
    r"|\d+ (?:months?|years?)|(?:days?|weeks?) (?:before|after|from(?! now| today)))\b"
    r"|[今来先毎隔翌][週月]|[来去]年|週末|[前翌]日|[前次]の[日週月]|(?:第\d|最[後終]の?).曜|\d+[かヶカケ]?月",
    re.ASCII,
)
_BESIDE = re.compile(r"[ ,、の(]*(?:the |on )?")
_MOST_WEEKDAYS = 7
"""Each is compared with every date, and an utterance with more names no single day."""

Parts = dict[str, str]


def find_dates(text: str, today: date) -> Iterator[Found]:
    dates: list[Found] = []
    for pattern, resolve in _PATTERNS:
        for match in pattern.finditer(text):
            days: list[date] = []
            with suppress(ValueError, OverflowError):
                days = resolve(match.groupdict("") | {"text": text}, today)
            dates.append(Found("date", *match.span(), tuple(day.isoformat() for day in days)))
    yield from dates
    # "Friday the 8th" is one date if the two agree, and otherwise stays two that conflict.
    for match in islice(_ANY_WEEKDAY.finditer(text), _MOST_WEEKDAYS):
        for found in dates:
            gap = min(found.end, match.end()), max(found.start, match.start())
            if gap[0] <= gap[1] and _BESIDE.fullmatch(text, *gap):
                weekday = _weekday(match["weekday"] or match["youbi"])
                agreed = [
                    day
                    for day in found.options
                    if date.fromisoformat(str(day)).weekday() == weekday
                ]
                span = min(found.start, match.start()), max(found.end, match.end())
                yield Found("date", *span, tuple(agreed))
    for match in _VAGUE.finditer(text):
        yield Found("date", *match.span(), ())


def days_of_month(day: int, today: date) -> list[date]:
    """The next date with that number, today included."""
    for months in range(3):
        with suppress(ValueError):
            if (found := _month_start(today, months).replace(day=day)) >= today:
                return [found]
    return []


def _month_start(today: date, months: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 + months, 12)
    return date(year, month + 1, 1)


def _weekday(name: str) -> int:
    return YOUBI.index(name) if name in YOUBI else [day[:3] for day in WEEKDAYS].index(name[:3])


def _day_number(words: str) -> int:
    return int(re.sub(r"\D", "", words) or 0) + 2 * words.endswith("second")


def _named(parts: Parts, today: date) -> list[date]:
    [away] = [away for index, away in enumerate(_DAYS_AWAY.values()) if parts[f"day{index}"]]
    return [today + timedelta(away + 7 * _weeks_on(parts))]


def _weeks_on(parts: Parts) -> int:
    return int(parts["weeks"].replace("a", "1")) if parts.get("weeks") else 0


def _by_weekday(parts: Parts, today: date) -> list[date]:
    offset = _weekday(parts["weekday"]) - today.weekday()
    if week := parts.get("week") or parts.get("week_after"):
        return [today + timedelta(offset + 7 * _STEPS[week])]
    coming = today + timedelta(offset % 7 + 7 * _weeks_on(parts))
    following = coming + timedelta(7)
    match parts["which"]:
        case "last" | "この前":
            return [coming - timedelta(7)]
        case "next" if offset > 0:  # Speakers disagree on whether it skips this week's.
            return [following, coming]
        case "next" | "coming" | "次" | "今度" if coming == today:
            return [following]
    return [coming, following] if coming == today and not parts["which"] else [coming]


def _by_month(parts: Parts, today: date) -> list[date]:
    name = parts["month"]
    month = int(name) if name.isdigit() else [each[:3] for each in MONTHS].index(name[:3]) + 1
    if parts.get("reiwa"):
        years = [2018 + int(parts["reiwa"].replace("元", "1"))]
    elif year := parts["year"].replace(" ", ""):
        years = [int(year) + 2000 * (len(year) == 2)]
    elif parts.get("years"):
        years = [today.year + _STEPS[parts["years"]]]
    else:
        years = list(range(today.year, today.year + 5))  # As far as the next February 29.
    for candidate in years:
        with suppress(ValueError):
            found = _in_month(date(candidate, month, 1), parts)
            if len(years) == 1 or found >= today:
                return [found]
    return []


def _in_month(first: date, parts: Parts) -> date:
    if parts.get("end"):
        return _month_start(first, 1) - timedelta(1)
    return first.replace(day=_day_number(parts["day"]))


def _by_day(parts: Parts, today: date) -> list[date]:
    if parts["months"] or parts.get("end"):
        return [_in_month(_month_start(today, _STEPS.get(parts["months"], 0)), parts)]
    return days_of_month(_day_number(parts["day"]), today)


def _by_slashes(parts: Parts, today: date) -> list[date]:
    """3/4 is March 4 in Japanese, but either that or April 3 in English."""
    days = _by_month(parts, today)
    if not re.search("[ぁ-鿿]", parts["text"]):
        days += _by_month(parts | {"month": parts["day"], "day": parts["month"]}, today)
    return list(dict.fromkeys(days))


_WEEKS_ON = r"(?:\b(?P<weeks>a|\d\d?) weeks? (?:from|on) )?"
_NAMED = "|".join(f"(?P<day{index}>{words})" for index, words in enumerate(_DAYS_AWAY))
_RESOLVERS: dict[str, Callable[[Parts, date], list[date]]] = {
    rf"{_WEEKS_ON}(?<![a-z])(?:{_NAMED})(?!(?!s\b)[a-z])": _named,
    rf"{_WEEKS_ON}(?:\b(?P<week>this|next|last) week(?:'s)?,? (?:on )?"
    rf"|\b(?:this (?=coming))?(?P<which>this|next|last|coming) )?{_WEEKDAY}"
    r"(?:,? (?:of )?(?P<week_after>this|next|last) week\b)?": _by_weekday,
    r"(?:(?P<week>再来|先々|[今来先])週末?の?|(?P<which>この前|この|次|今度)の?)?"
    rf"(?P<weekday>[{YOUBI}])(?:曜日?|よう[び日])": _by_weekday,
    rf"{_MONTH} (?:the )?{_DAY}{_YEAR}": _by_month,
    rf"(?:\bthe )?{_DAY}[ -](?:of )?{_MONTH}(?! (?:i|we|be|{_ORDINAL})\b){_YEAR}": _by_month,
    rf"{_JA_YEAR}(?<!\d)(?P<month>\d\d?)月の?{_JA_DAY}": _by_month,
    r"(?<![\d/.-])(?P<year>\d{4})[/.-](?P<month>\d\d?)[/.-](?P<day>\d\d?)(?!\d)": _by_month,
    r"(?<![\d/])(?P<month>\d\d?)/(?P<day>\d\d?)(?:/(?P<year>\d{4}|\d\d))?(?![\d/])": _by_slashes,
    rf"(?:\bthe |\bon |^|(?<=day )|(?<=, ))(?P<day>{_ORDINAL})"
    r"(?: (?:of )?(?P<months>this|next|last) month\b"
    r"|(?=$|[,.!?]| (?:at|for|in|around|or|and|with|from|by|as|if|to|i|we|is|was|would|will"
    r"|please|thanks|instead|then|works|sounds|suits)\b))": _by_day,
    r"\b(?:end|last day) of (?:the|(?P<months>this|next|last)) (?P<end>month)\b": _by_day,
    rf"(?:(?P<months>再来|[今来先])月の?|月(?=末)|(?!末)){_JA_DAY}": _by_day,
}
_PATTERNS = [(re.compile(pattern, re.ASCII), resolve) for pattern, resolve in _RESOLVERS.items()]
_ANY_WEEKDAY = re.compile(
    rf"(?:\b(?:this|next) )?{_WEEKDAY}|(?P<youbi>[{YOUBI}])(?:曜日?\)?|(?<=\(.)\))", re.ASCII
)
