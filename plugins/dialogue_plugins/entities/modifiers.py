"""Words that change the meaning of what they stand beside, and that no term has taken in."""

from dialogue_plugins.entities.context import LINK, Context
from dialogue_plugins.entities.english import COUNTS_NOTHING
from dialogue_plugins.entities.numerals import COUNTERS
from dialogue_plugins.entities.patterns import follows, precedes
from dialogue_plugins.entities.terms import Term

_EXCLUDES = r"\b(?:(?:more|less|fewer|longer|shorter) than|every|each) "
# Whatever could belong to the same numeral: a fraction, a power, a scale or another digit group.
_NUMERAL_BEFORE = (
    r"\b(?:half|quarters?|point|power of|root|\d+ths?)(?: of)? |\d[,/⁄割]|(?:\^|\*\*)[ (+-]*"
)
_NUMERAL_AFTER = (
    r"(?: and (?:an? |\d+[ -])?|[ -]+)(?:half|halves|quarters?|\d+ths|\d{3,}th|\d+/\d)\b"
    r"| (?:point|squared|cubed|grand|\w+illion\w*|(?:m|b|tr)ill?|[mbt][lr]?n|cr)\b"
    r"| [blt](?![\w'&-]| of| and)|[ -](?:\d+th\W*$|something|odd\b)| to the (?:power|\d+th p)"
    r"| ?(?:\^|\*\*|⁄|e-?\d)|[数余万億兆京半割乗]|分の|の-?\d+乗"
)
_BEFORE = {
    "date": r"\b(?:other|alternate|next|last|previous|before|after|following|good|black|eve of"
    r"|week(?:end)? of|weeks?|fortnight) (?:the )?|(?<!新)年の?|[毎隔翌第]|[同正前当]月|去る",
    "time": r"\b(?:before|past|half|quarter (?:to|of)) |\d[.:]",
    "length": rf"{_NUMERAL_BEFORE}|毎|(?<![最縮])小|(?<![^ ])-",
    "number": rf"{_NUMERAL_BEFORE}|[数何第]|分の",
}
_AFTER = {
    "date": r" (?:week|fortnight|after next|before last)\b"
    r"|の?(?:[前後](?![後半])|以外|以前|ごと|おき)|の(?:週|次|翌)",
    "time": r" (?:utc|gmt|[ecmp][sd]?t|[jibk]st|ces?t|aest|pacific|eastern|central)\b"
    r"| past\b| to\W*$|を\d+分|の?(?:少し|ちょっと)?前(?!後)|以外",
    "length": r" and (?:a bit|a \w+th|\d+ \w+ths?)\b|[弱強目毎余]|未満|ごと|おき|置き"
    "|と(?:少し|ちょっと)|少々"
    rf"|(?:(?<=分)の|(?<=[分間]))[\d.]++(?![{COUNTERS}つ/:]|コ)|(?<=分)の\d{{3}}",
    "number": rf"{_NUMERAL_AFTER}| past\b|.?(?:未満|[弱強目])",
}
_PLACED_BY = "(?:[日週月末旬頭前後]|明け|休み|初め|終わり)の"
_ARITHMETIC = r" (?:over|out of|times|x|point|divided by) | ?[x×*/÷] ?|[点対']|[掛か]ける"


def is_modified_before(text: str, side: Term) -> bool:
    if _is_unplaced(side) and follows(_PLACED_BY, text, side.start):
        return True  # 連休明けの月曜.
    if "following" in side.parts and follows("の", text, side.start):
        return True  # 退院の翌週の月曜.
    excluded = side.kind != "time" or "shift" in side.parts  # "Every morning at 7" is at 7.
    return follows(_BEFORE[side.kind] + f"|{_EXCLUDES}" * excluded, text, side.start)


def is_modified_after(text: str, side: Term) -> bool:
    definite = _is_unplaced(side) and (text.startswith("the ", side.start) or "nth" in side.parts)
    definite = definite or "following" in side.parts
    if definite and precedes(r" (?:of|before|after|following)\b(?! \d\d?\b)", text, side.end):
        return True  # The first Monday of term, the Friday before Easter.
    if "shift" in side.parts and precedes(" since ", text, side.end):
        return True
    return precedes(_AFTER[side.kind], text, side.end)


def is_range(context: Context) -> bool:
    """Whether a term and the bare number before it are one vague value: 5 or 10 minutes, 2、3日."""
    text, term, number = context.text, context.term, context.previous
    if not number or number.kind != "number" or context.words[0] not in "-0123456789":
        return False
    both_bare, first = term.kind == "number", number.parts["amount"]
    if context.before("、"):
        return context.words[0] == str(first + 1)
    if context.before(",? and |と"):
        return follows("between ", text, number.start) or (
            first >= 20 and term.kind in ("number", "length")
        )
    if context.before(" to |から"):  # Also how a value is changed: from 7 to 8 pm.
        span = context.expected
        changed = span and context.pointed_at_as and span.start >= number.end
        return not both_bare and not changed
    if 0 < first < 1 and context.before(" of "):  # Two thirds of twelve.
        return True
    if both_bare and context.before(" "):  # One twenty two, 1 234 567.
        return term.parts["amount"] > 9 or precedes(COUNTS_NOTHING, text, term.end)
    return bool(context.before(f"(?!と)(?:{LINK}|{_ARITHMETIC})"))


def _is_unplaced(side: Term) -> bool:
    """Whether a date is only a weekday or a day of some month, which other words may place."""
    return side.kind == "date" and not side.parts.keys() & {"days", "month"}
