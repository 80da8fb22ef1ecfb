"""A cell's value under its number format. xlfmt does this, but for what is Japanese."""

import re
from datetime import date, timedelta

BUILT_IN = {
    # These two follow the reader's system settings. Year first is the order nobody misreads.
    14: "yyyy/m/d",
    22: "yyyy/m/d h:mm",
    # Japanese Excel stores only the numbers of these (ECMA-376 part 1, 18.8.30).
    **dict.fromkeys([27, 36, 50, 57], "ge.m.d"),
    **dict.fromkeys([28, 29, 51, 54, 58], 'ggge"年"m"月"d"日"'),
    30: "m/d/yy",
    31: 'yyyy"年"m"月"d"日"',
    32: 'h"時"mm"分"',
    33: 'h"時"mm"分"ss"秒"',
    **dict.fromkeys([34, 52, 55], 'yyyy"年"m"月"'),
    **dict.fromkeys([35, 53, 56], 'm"月"d"日"'),
}
_ERAS = [
    (date(2019, 5, 1), "R", "令和"),
    (date(1989, 1, 8), "H", "平成"),
    (date(1926, 12, 25), "S", "昭和"),
    (date(1912, 7, 30), "T", "大正"),
    (date(1868, 1, 1), "M", "明治"),
]
_JAPANESE_CODE = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|(g{1,3})(e{0,2})|(a{3,4})')
_LAST_DAY = 2_957_000


def as_shown(value: str | float, code: str, date1904: bool) -> str:
    if isinstance(value, str) and (not value or "@" not in code or code == "@"):
        return value.strip()
    if code in ("General", "@") and not isinstance(value, bool):
        return f"{value:.15g}"  # In full, where a narrow column would show 4.9E+12.
    from xlfmt import format_value

    if not isinstance(value, str) and 0 <= value < _LAST_DAY:
        code = _in_japanese(code, date(1899, 12, 30) + timedelta(int(value) + 1462 * date1904))
    return str(format_value(value, code, date1904)).strip()


def _in_japanese(code: str, day: date) -> str:
    """The format with its era and its day of the week written out."""
    start, initial, era = next(one for one in _ERAS if one[0] <= day)
    year, weekday = day.year - start.year + 1, "月火水木金土日"[day.weekday()]

    def written(match: re.Match[str]) -> str:
        if match[3]:
            return f'"{weekday}曜日"' if match[3] == "aaaa" else f'"{weekday}"'
        if not match[1]:
            return match[0]
        number = "元" if year == 1 and "gannen" in code else str(year).zfill(len(match[2]))
        return f'"{(initial, era[0], era)[len(match[1]) - 1]}{number if match[2] else ""}"'

    return _JAPANESE_CODE.sub(written, code)
