"""Dates, times, prices, strings of digits and web addresses, rewritten as they are said."""

import calendar
import re
import unicodedata
from collections.abc import Callable

LINK = re.compile(r"https?://(?:www\.)?([\w.-]*\w)(?:[\w.~:/?#@!$&*+,;=%-]*[\w/=#])?", re.ASCII)
"""A web address, of which only the site's name is worth saying."""

_MONTHS = calendar.month_name[1:]
_MONTH = "|".join([*_MONTHS, *(rf"{month[:3]}\.?" for month in _MONTHS)])
_ISO_DATE = r"(?<![\d-])(\d{4})[-/](0?[1-9]|1[0-2])[-/](0?[1-9]|[12]\d|3[01])(?![\d-])"
_CLOCK = r"(?<![\d:])([01]?\d|2[0-4]):([0-5]\d)(?::00)?(?![\d:])"
_DIGITS = (
    r"(?<![\d,.])(?:"
    r"\+\d[\d -]{6,}\d"  # +81 3 1234 5678
    r"|\(?\d{1,5}\)?(?:[ -]\d{2,6}){1,3}[ -]\d{3,6}"  # (800) 555-0199, 0808 2000 247
    r"|\d{3}-\d{4}|\d{3} \d{3}|0\d+[ -]\d+|0\d{2,}|\d{7,}"
    r")(?![,.]?\d)"
)
_MONEY = {"$": ("dollar", "ドル"), "£": ("pound", "ポンド"), "€": ("euro", "ユーロ")}


def _ordinal(day: str) -> str:
    number = int(day)
    suffix = "th" if 10 < number < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _one_by_one(digits: str) -> str:
    groups = ", ".join(" ".join(group) for group in re.findall(r"\d+", digits))
    return f"plus {groups}" if digits.startswith("+") else groups


def _english_time(match: re.Match[str]) -> str:
    hour, minutes, half = int(match[1]), match[2], match[3]
    if half or not 0 < hour <= 12:
        half = f" {half.upper() if half else 'P' if 12 <= hour < 24 else 'A'}M"
    said = {"00": "" if half else " o'clock"}.get(minutes, f" {re.sub('^0', 'oh ', minutes)}")
    return f"{hour % 12 or 12}{said}{half or ''}"


def _english_money(match: re.Match[str]) -> str:
    sign, whole, cents, scale = match.groups("")
    name = _MONEY[sign][0] + ("" if whole == "1" and not scale else "s")
    if scale or len(cents) != 3:
        return f"{whole}{cents}{scale} {name}"
    return f"{whole} {name} {int(cents[1:]) or ''}".strip()


_AMOUNT = r"(\d(?:[\d,]*\d)?)"
_Rules = list[tuple[str, str | Callable[[re.Match[str]], str]]]
_RULES: dict[str, _Rules] = {
    "en": [
        (_ISO_DATE, lambda m: f"{_MONTHS[int(m[2]) - 1]} {int(m[3])}, {m[1]}"),
        (r"(:\d\d|\d ?[APap][Mm]) ?[-–~] ?(?=\d)", r"\1 to "),
        (rf"{_CLOCK}(?: ?([APap])\.?[Mm]\b)?", _english_time),
        (rf"\b({_MONTH}) (\d\d?)\b(?![,.:]\d)", lambda m: f"{m[1]} {_ordinal(m[2])}"),
        (rf"\b(\d\d?) (?=(?:{_MONTH})\b)", lambda m: f"the {_ordinal(m[1])} of "),
        (rf"([$£€]){_AMOUNT}(\.\d+)?( [mb]illion)?", _english_money),
        (rf"¥{_AMOUNT}", r"\1 yen"),
        (_DIGITS, lambda m: _one_by_one(m[0])),
        # A short number is a quantity, unless it is one to dial or to quote.
        (
            r"(?i)((?:\b(?:call|dial|ring|text|code|number|pin|reference)(?: is)?:?|#) ?)"
            r"(\d{3,}\b(?:,? or \d{3,}\b)*)(?![,.]\d)",
            lambda m: m[1] + re.sub(r"(?<=\d)(?=\d)", " ", m[2]),
        ),
        (r"(?<=\d)[-–~](?=\d)", " to "),
    ],
    # Open JTalk reads counters, telephone numbers and a day's (火) well by itself.
    "ja": [
        (_ISO_DATE, lambda m: f"{m[1]}年{int(m[2])}月{int(m[3])}日"),
        (r"(?<![\d/])(\d\d?)/(\d\d?)(?=\([月火水木金土日])", r"\1月\2日"),
        (r"(?<=:\d\d) ?[-–] ?(?=\d)|(?<=[\d時分日月)]) ?[〜~] ?(?=\d|午[前後])", "から"),
        (_CLOCK, lambda m: f"{int(m[1])}時" + (f"{int(m[2])}分" if int(m[2]) else "")),
        (rf"¥{_AMOUNT}", r"\1円"),
        (rf"([$£€]){_AMOUNT}(\.\d+)?", lambda m: m[0][1:] + _MONEY[m[1]][1]),
    ],
}


def spoken(text: str, lang: str) -> str:
    text = LINK.sub(r"\1", unicodedata.normalize("NFKC", text))
    for pattern, replacement in _RULES.get(lang, ()):
        text = re.sub(pattern, replacement, text)
    return text
