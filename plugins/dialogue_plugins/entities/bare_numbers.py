"""Reading a bare number as the hour, day, year or length that its context makes it."""

from typing import Any

from dialogue_plugins.entities.context import ABOUT, GLUE, LINK, Context
from dialogue_plugins.entities.durations import DAY, Origin, length_of
from dialogue_plugins.entities.english import COUNTS_NOTHING, SMALL_WORDS
from dialogue_plugins.entities.patterns import follows, precedes, regex
from dialogue_plugins.entities.periods import Period

_CLAUSE_ENDS = rf"$|[^\w -]| ?-| (?:{SMALL_WORDS})\b"
_OR_TO = f"(?!,? and |と|、)(?:{LINK})"
_PERIOD_FOLLOWS = (
    r",? (?:(?:in the|at|this|tomorrow|early|late) ){0,2}(?:(?:to)?night|morning|afternoon|evening)"
)
_LESS_USUAL = {
    "time": r"(?=\d{3}|\d+h)(?P<hour>\d\d?)(?:hr?)?(?P<minute>\d\d)?(?: ?h(?:ou)?rs)?",
    "number": r"(?P<amount>\d\d?)[ -]?ish",
}


def reconsider(context: Context) -> None:
    """Take the less usual reading of "14hr" or "5-ish", where that is what was pointed at."""
    kind, term = context.pointed_at_as, context.term
    if kind == "date" and context.words in ("second", "20 second"):
        term.kind, term.parts = kind, {"day": 2 if context.words == "second" else 22}
    elif kind in _LESS_USUAL and term.kind in ("length", "time") and term.kind != kind:
        match = regex(_LESS_USUAL[kind]).fullmatch(context.words)
        if match:
            term.kind, term.parts = kind, {name: int(n) for name, n in match.groupdict(0).items()}


def read_ordinal(context: Context) -> None:
    """An ordinal is a date unless it describes something, as in "the 3rd floor"."""
    text, term = context.text, context.term
    beside = context.after(GLUE)
    ends = beside and (beside.kind != "number" or "weekday" in context.said)
    ends = ends or precedes(_CLAUSE_ENDS, text, term.end)
    introduced = context.words.startswith("the ") or follows(r"^|\bon |, ", text, term.start)
    neighbours = context.before(f"{GLUE}|{LINK}"), context.after(f"{GLUE}|{LINK}")
    accompanied = any(each and each.kind != "number" for each in neighbours)
    if context.pointed_at_as == "date" or (ends and (introduced or accompanied or context.wanted)):
        term.kind = "date"


def read_number(context: Context) -> None:
    term, digits = context.term, context.words
    bare = regex(r"[\d.]+").fullmatch(digits) and precedes(COUNTS_NOTHING, context.text, term.end)
    if not bare or context.pointed_at_as == "number":
        return
    kind = _kind_from_neighbours(context) or _kind_wanted(context)
    if kind == "time" and (clock := regex(r"(\d\d?)(?:\.?(\d\d))?").fullmatch(digits)):
        if int(clock[1]) <= 24:
            term.kind, term.parts = kind, {"hour": int(clock[1]), "minute": int(clock[2] or 0)}
            term.parts |= {"padded": 1} if digits[0] == "0" else {}
    elif kind in ("date", "year") and digits.isdigit():
        term.kind, term.parts = "date", _date_parts(kind, digits)
    elif kind == "unread":
        term.kind, term.parts = "date", {"unread": 1}
    elif kind == "length":
        other = context.before(_OR_TO)
        unit = other.parts.get("unit") if other else None
        unit = unit or (context.expected.unit if context.expected else 60)
        term.kind, term.parts = kind, length_of(term.parts | {"unit": unit})


def _kind_from_neighbours(context: Context) -> str | None:
    text, term = context.text, context.term
    before, listed = context.before(GLUE), context.before(_OR_TO)
    few = term.parts["amount"] <= 4  # "4 tonight" is likelier a party than four in the morning.
    if listed and (listed.kind in ("time", "length") or "day" in listed.parts):
        return listed.kind  # May 3 or 4.
    if before and before.parts.get("origin") == Origin.TERM:
        return "time" if before.parts["unit"] < DAY else None  # Quarter past 6.
    if follows(r"\bat (?:(?:about|around|like) )?|@ ?", text, term.start):
        return "time"
    if before and "hour" not in context.said:  # Evening 7, Friday around 7.
        roughly = before.kind == "date" and regex(ABOUT).search(text, before.end, term.start)
        night = before.parts.get("period") == Period.NIGHT
        if roughly or (
            (before.kind == "period" or "period" in before.parts) and not (night and few)
        ):
            return "time"
    in_period = precedes(_PERIOD_FOLLOWS, text, term.end)
    in_period = in_period and not (few and precedes(",? (?:tomorrow |to)night", text, term.end))
    if in_period and not follows(r"\b(?:for|of|are|be) ", text, term.start):
        return "time"  # 7 tonight, but not a table for 4 tonight.
    return _part_of_a_date(context)


def _part_of_a_date(context: Context) -> str | None:
    text, term, amount = context.text, context.term, context.term.parts["amount"]
    before, after = context.before(",? (?:of |in )?|の?"), context.after(" (?:of )?")
    if before and ("month" in context.said or (amount > 99 and context.said >= {"day", "weekday"})):
        if 1900 <= amount < 2100 or (10 <= amount < 100 and "day" in before.parts):
            return "year" if amount > 100 else "unread"  # May 3 16 may be a year or an hour.
        if before.parts.keys() == {"month"}:
            return "date"  # 10月1.
    if amount not in range(1, 32):
        return None
    if amount > 12 and context.before(" ") and context.said <= {"date", "weekday", "which"}:
        return "date" if "weekday" in context.said else None  # Friday 15.
    if after and after.parts.keys() == {"months"} and not follows(r"\bfor ", text, term.start):
        return "date"  # 20 of next month.
    on_a_day = follows(r"\b(?:on|on the|for the) ", text, term.start)
    return "date" if on_a_day and precedes(r" ?(?:$|[,.?!]|at )", text, term.end) else None


def _kind_wanted(context: Context) -> str | None:
    if context.wanted == "duration":
        return "length"
    # "In ten" is neither ten o'clock nor the tenth, and nor is the start of "10 - 12".
    text, term = context.text, context.term
    other = follows(r"\bin ", text, term.start) or precedes(r" ?- ?\d", text, term.end)
    return None if other else context.wanted


def _date_parts(kind: str, digits: str) -> dict[str, Any]:
    if len(digits) == 8:
        return {"year": int(digits[:4]), "month": int(digits[4:6]), "day": int(digits[6:])}
    return {"day" if kind == "date" else "year": int(digits)}
