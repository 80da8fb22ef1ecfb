"""Durations in seconds, and the dates and times that they lead to ("in two hours", 3日後)."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.numerals import plain

DAY = 86400
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY, "f": 14 * DAY}
SECONDS |= {"秒": 1, "分": 60, "時": 3600, "日": DAY, "週": 7 * DAY}
"""By the first character of the unit's name."""

_PART = re.compile(
    r"(?:(?<![\d.:/])(?<!\d,)(?P<amount>\d{1,9}(?:\.\d{1,9})?|\.\d)(?: more| of an?)?[ -]?"
    r"|\b(?P<words>(?:an? )?(?:half|quarter)(?: of)?(?: an?)?|[13] quarters? of an?|an?|another)"
    r"[ -](?=\w{3})(?!second (?:timer|one|alarm))|(?P<han>半)(?=日|時間))"
    r"(?P<unit>(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|fortnight|[smh])(?![a-z])"
    r"|秒間?|分間?(?!の\d)|時間|日間?|週間?)"
    r"(?P<half>半| and a half\b(?! (?:hour|min)))?(?P<quarter> and a quarter\b)?",
    re.ASCII,
)
_JOIN = re.compile(r",? ?(?:and )?|と")
_BARE_REST = re.compile(r"(?: and)? ?([0-5]\d)(?=$|[,.!?。]| please| timer)")
_AHEAD = re.compile(r"後|経ったら|たったら| (?:from now|from today|later)\b|'s? time\b")
_AGO = re.compile(r"前| ago\b")


def find_durations(text: str, now: datetime) -> Iterator[Found]:
    for start, end, seconds, unit in _chains(text):
        yield Found("duration", start, end, (plain(round(seconds, 6)),))
        ahead = _AHEAD.match(text, end) or re.search(r"\bin $", text[max(start - 4, 0) : start])
        ago = _AGO.match(text, end)
        if not (ahead or ago):
            continue
        offset = -seconds if ago else seconds
        with suppress(OverflowError, ValueError, OSError):
            if unit >= DAY:
                day = now.date() + timedelta(seconds=offset)
                yield Found("date", start, end, (day.isoformat(),))
            else:  # By the timestamp, so that a change of daylight saving is counted.
                moment = datetime.fromtimestamp(now.timestamp() + offset, now.tzinfo)
                yield Found("time", start, end, (f"{moment:%H:%M}",))


def _chains(text: str) -> list[tuple[int, int, float, int]]:
    """Runs of parts in falling units, each as its span, its seconds and its last unit."""
    chains: list[tuple[int, int, float, int]] = []
    for part in _PART.finditer(text):
        unit = SECONDS[part["unit"][0]]
        (start, end), seconds = part.span(), _amount(part) * unit
        if chains and unit < chains[-1][3] and _JOIN.fullmatch(text, chains[-1][1], start):
            start, _, earlier, _ = chains.pop()
            seconds += earlier
        if unit in (60, 3600) and (rest := _BARE_REST.match(text, end)):  # 1h30.
            end, seconds = rest.end(), seconds + int(rest[1]) * unit / 60
        chains.append((start, end, seconds, unit))
    return chains


def _amount(part: re.Match[str]) -> float:
    words = part["words"] or ""
    if part["han"] or "half" in words:
        return 0.5
    if "quarter" in words:
        return 0.75 if words[0] == "3" else 0.25
    return float(part["amount"] or 1) + 0.5 * bool(part["half"]) + 0.25 * bool(part["quarter"])
