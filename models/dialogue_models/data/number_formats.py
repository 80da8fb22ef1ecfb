"""A cell's value as its number format shows it (ECMA-376 part 1, 18.8.31)."""

import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import lru_cache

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
    (datetime(2019, 5, 1), "R", "令和"),
    (datetime(1989, 1, 8), "H", "平成"),
    (datetime(1926, 12, 25), "S", "昭和"),
    (datetime(1912, 7, 30), "T", "大正"),
    (datetime(1868, 1, 1), "M", "明治"),
]
_DATE_PART = r"am/pm|y+|m+|d+|h+|s+|g+|e+|a{3,4}|\[[hms]+\]"
_TOKEN = re.compile(rf'"[^"]*"|[\\_*].|general|g/標準|e[+-]|{_DATE_PART}|\[[^\]]*\]|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)\]")
_COMPARE = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "<>": "ne"}
_SYSTEM_DATE = re.compile(r"\[\$-(F800|x-sysdate)\]")
# Fractions, exponents, parts of a second, kanji numerals, and A/P.
_UNSUPPORTED = re.compile(r"[0#?]/[\d#?]|[0#?.]e[+-]|s\]?\.0|\[dbnum|a/p")
_DIGITS = ("0", "#", "?")
_GENERAL = ("general", "g/標準", "@")


def as_shown(value: str | float, code: str, epoch: datetime) -> str:
    """Dates are days since `epoch`. Raises ValueError for a format that isn't supported."""
    if isinstance(value, bool):
        return str(value).upper()
    sections = _sections(BUILT_IN[14] if _SYSTEM_DATE.match(code) else code)
    if isinstance(value, str):
        tokens = sections[-1] if value and "@" in sections[-1] else ["@"]
        return "".join(value if token == "@" else _literal(token) for token in tokens).strip()
    tokens, value = _section_for(value, sections)
    if _UNSUPPORTED.search("".join(t if t[0] not in '"\\' else " " for t in tokens).lower()):
        raise ValueError(f"its number format {code} isn't supported")
    if not any(re.fullmatch(_DATE_PART, token, re.I) for token in tokens):
        return _number(value, tokens).strip()
    if not 0 <= value < 2_900_000:
        raise ValueError(f"its format is a date's, but it holds {value:.15g}")
    return _date(round(value * 86400), tokens, epoch).strip()


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _section_for(value: float, sections: list[list[str]]) -> tuple[list[str], float]:
    """Sections are for positive, negative and zero, unless they have conditions."""
    sections = [one for one in sections[:3] if "@" not in one] or [["@"]]
    tests = [next(filter(None, map(_CONDITION.fullmatch, one)), None) for one in sections]
    if not any(tests):
        if value < 0 and sections[1:]:
            return sections[1], -value  # That section has its own sign.
        return sections[2 if value == 0 and sections[2:] else 0], value
    for section, test in zip(sections, tests, strict=True):
        if value >= 0 and (not test or getattr(operator, _COMPARE[test[1]])(value, float(test[2]))):
            return section, value
    raise ValueError(f"the conditions of its number format aren't supported for {value:.15g}")


def _literal(token: str) -> str:
    if token[0] == "[":  # A colour, a condition, a locale, or a currency as in [$¥-411].
        return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
    if token[0] in '"\\':
        return token[1:].removesuffix('"') if token[0] == '"' else token[1:]
    return "" if token[0] in "_*" else token  # These two only pad the cell.


def _number(value: float, tokens: list[str]) -> str:
    # General is written in full, where a narrow column would show 4.9E+12.
    exact = f"{abs(value):.15g}"
    parts = [exact if token.lower() in _GENERAL else _literal(token) for token in tokens]
    places = [i for i, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "-" * (value < 0) + "".join(parts)
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = [i for i in places if i < point], [i for i in places if i > point]
    commas = [i for i, token in enumerate(tokens) if token == "," and i > places[0]]
    thousands = sum(i > places[-1] for i in commas)  # Each comma at the end divides by 1,000.
    with localcontext(rounding=ROUND_HALF_UP):
        scaled = Decimal(exact).scaleb(2 * tokens.count("%") - 3 * thousands)
        whole, _, fraction = f"{scaled:.{len(after)}f}".partition(".")
    for index in (*commas, *places):
        parts[index] = ""
    fraction = fraction.rstrip("0").ljust(sum(tokens[i] == "0" for i in after), "0")
    for index, digit in zip(after, fraction, strict=False):
        parts[index] = digit
    sign = "-" if value < 0 and (whole + fraction).strip("0") else ""
    whole = whole.lstrip("0").zfill(sum(tokens[i] == "0" for i in before))
    if len(commas) > thousands:
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    else:  # Digits fill their places from the right, around such literals as a postcode's hyphen.
        for index in reversed(before[1:]):
            whole, parts[index] = whole[:-1], whole[-1:]
    first = before[0] if before else point
    parts[first] = whole + parts[first]
    return sign + "".join(parts)


def _date(seconds: int, tokens: list[str], epoch: datetime) -> str:
    moment = epoch + timedelta(seconds=seconds)
    codes = {i: t.lower() for i, t in enumerate(tokens) if re.fullmatch(_DATE_PART, t, re.I)}
    letters = "".join(code.strip("[")[0] for code in codes.values())
    start, initial, era = next(one for one in _ERAS if one[0] <= moment)
    era_year, weekday = moment.year - start.year + 1, "月火水木金土日"[moment.weekday()]
    numbers = {
        "m": moment.month,
        "d": moment.day,
        "h": (moment.hour % 12 or 12) if "am/pm" in codes.values() else moment.hour,
        "s": moment.second,
        "e": era_year if re.search(r"g|-411|-ja", "".join(tokens)) else moment.year,
        "[h": seconds // 3600,
        "[m": seconds // 60,
        "[s": seconds,
    }
    words = {
        **dict.fromkeys(["y", "yy"], f"{moment:%y}"),
        **dict.fromkeys(["yyy", "yyyy"], str(moment.year)),
        **{"mmm": f"{moment:%b}", "mmmm": f"{moment:%B}", "mmmmm": f"{moment:%b}"[0]},
        **{"ddd": f"{moment:%a}", "dddd": f"{moment:%A}", "am/pm": f"{moment:%p}"},
        **{"g": initial, "gg": era[0], "ggg": era, "aaa": weekday, "aaaa": f"{weekday}曜日"},
    }
    if era_year == 1 and any("gannen" in token for token in tokens):
        words |= dict.fromkeys(["e", "ee"], "元")
    parts = list(map(_literal, tokens))
    for position, (index, code) in enumerate(codes.items()):
        width = len(code.strip("[]"))
        if code in words:
            parts[index] = words[code]
        elif code[0] == "m" and (letters[:position][-1:] == "h" or letters[position:][:2] == "ms"):
            parts[index] = str(moment.minute).zfill(width)
        elif width <= 2:
            parts[index] = str(numbers[code[: 2 if code[0] == "[" else 1]]).zfill(width)
        else:
            raise ValueError(f"{code} in its number format isn't supported")
    return "".join(parts)
