"""The terms of English values, and those written in digits. `terms.py` explains the notation."""

from dialogue_plugins.entities.dates import LAST, MONTHS, WEEKDAYS, Which
from dialogue_plugins.entities.durations import DAY, MONTH, Origin
from dialogue_plugins.entities.numerals import COUNTERS, THINGS
from dialogue_plugins.entities.periods import Period

_STEPS = {"this|current|this coming": 0, "next|coming": 1, "last|previous": -1}
WORDS: dict[str, dict[str, int]] = {
    "days": {
        "today|todays": 0,
        "tomorrow|tomorrows|tommorow|tomorow|tommorrow|tmr|tmw|tmrw": 1,
        "day after tomorrow|day after next": 2,
        "yesterday|yesterdays": -1,
        "day before yesterday": -2,
    },
    "weeks": _STEPS,
    "months": _STEPS,
    "years": _STEPS,
    "month": {f"{name}|{name[:3]}": number for number, name in enumerate(MONTHS, 1)} | {"sept": 9},
    "era": {"r": 2018, "h": 1988, "s": 1925},
    "day": {"second": 2, "20 second|20-second": 22},
    "weekday": {f"{name}|{name[:3]}": number for number, name in enumerate(WEEKDAYS)}
    | {"tues": 1, "weds": 2, "thur|thurs": 3},
    "nth": {"second": 2},
    "which": {
        "this": Which.THIS,
        "coming|this coming|upcoming|this upcoming": Which.COMING,
        "next|this next": Which.NEXT,
        "past|this past": Which.PAST,
        "last|previous": Which.LAST,
    },
    "hour": {"noon|noontime|midday|mid day|mid-day": 12, "midnight|mid night|mid-night": 0},
    "period": {
        "morning|mornings|morn|breakfast": Period.MORNING,
        "lunch|lunchtime|lunch time": Period.MIDDAY,
        "afternoon|afternoons": Period.PM,
        "evening|evenings|eve|dinner|dinnertime|supper": Period.EVENING,
        "night|nite": Period.NIGHT,
    },
    "meridiem": {"a": Period.AM, "p": Period.PM},
    "unit": {
        "second|seconds|sec|secs": 1,
        "minute|minutes|min|mins": 60,
        "hour|hours|hr|hrs": 3600,
        "day|days": DAY,
        "week|weeks|wk|wks": 7 * DAY,
        "fortnight|fortnights": 14 * DAY,
        "month|months": MONTH,
        "year|years|yr|yrs": 12 * MONTH,
    },
    "letter": {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY},
    "sign": {"after|past|from|on": 1, "before|to|til|till|prior to": -1},
}

SMALL_WORDS = (
    "a|about|actually|after|again|also|am|an|and|any|are|around|as|at|be|because|before|but|by|can"
    "|could|do|does|fine|for|from|i|if|in|instead|is|it|its|it's|just|maybe|me|my|no|not|of|ok|okay"
    "|on|or|our|perhaps|please|should|so|sorry|sounds|suits|thank|thanks|that|the|then|this|though"
    "|through|till|to|too|uh|um|until|was|we|will|with|works|would|yeah|yes|you"
)
"""Words that no number counts and no ordinal describes."""

COUNTS_NOTHING = rf"(?![{COUNTERS}つ]){THINGS}"

_TH = "(?:st|nd|rd|th)"
_MONTH_NAME = "|".join(name[:3] for name in MONTHS)
_OCLOCK = r""" ?o['’" ]? ?clock"""
_ISH = "[ -]?ish"
_NO_CLOCK = rf"(?!\d|[:.]\d| ?[ap]\.? ?m\b|{_OCLOCK})"

_ORDINAL = rf"(?:<day:\d\d?> ?{_TH}|<day>)"
_DAY = rf"(?:{_ORDINAL}|<day:\d\d?>{_NO_CLOCK}{THINGS})"
# "June 20 19 30" may end in a year or in a time.
_YEAR = (
    r"(?:,? (?:19|20) (?:00|15|30|45)<unread=1>"
    r"|(?: ?[,.] ?| of | (?:in|of) the year |[ /-]|(?<=[a-z]))"
    rf"<year:(?:1[5-9]|20) ?\d\d|(?:19|20) oh? \d>{_NO_CLOCK}{THINGS}"
    rf"|(?:,? '|/|(?<=[a-z])-)<year:\d\d>|(?:,| of)? <year:[6-9]\d>{COUNTS_NOTHING})?"
)
# "Sun" and "sat" are ordinary words too.
_WEEKDAY = (
    rf"(?!(?<!next )(?:sun|sat) (?!(?:the )?\d\d?(?!\d){THINGS}|at \d|next |{_MONTH_NAME}"
    r"|morning|afternoon|evening|night))"
    r"<weekday>\b(?:\.(?=,? \w))?"
)
_DATES_IN_DIGITS = [
    r"<era><year:\d\d?>[./年]<month:\d\d?>[./月]<day:\d\d?>日?",
    r"<year:\d{4}>(?:[/.-]<month:\d\d?>[/.-]|(?:[/. -]|, )<month>[/. -])"
    rf"<day:\d\d?>(?:{_TH}|t(?=\d))?",
    r"<year:(?:19|20)\d\d> <month:0\d|1[0-2]> <day:[0-3]\d>(?! \d)",
    r"(?!24/7(?!/))<month:\d\d?>(?:/| / )<day:\d\d?>"
    r"(?:(?:/|,(?=\d)|, (?=\d{4}))<year:\d{4}|\d\d>)?<swaps=1>",
    r"<month:\d\d?>(?:-<day:\d\d?>-|\.<day:\d\d?>\.)<year:(?:19|20)?\d\d>(?!-\d)<swaps=1>",
]
_DATES = [
    # The second to last day.
    rf"(?:the )?(?:\d+{_TH}|second|next)[ -](?:to[ -])?last \w+<unread=1>",
    # The third Tuesday; the last Friday (of March).
    rf"(?:the )?(?:<nth:[1-5]>{_TH}|<nth>|(?:last|final)(?= \w+ (?:of|in) )<nth={LAST}>)"
    rf" {_WEEKDAY}",
    # March 2027; March the 3rd, 2027; the 3rd of March.
    r"<month>,? <year:(?:19|20)\d\d|20 [23]\d(?! ?\d)>",
    rf"<month>(?: ?[.,/-] ?| )?(?:the )?{_DAY}(?! of (?:{_MONTH_NAME})){_YEAR}",
    rf"(?:the )?{_DAY}(?: day)?(?: of |[ /.-]|, )?<month>(?![a-z])\.?"
    rf"(?! (?:i|we|be|(?:the )?\d\d?{_TH})\b){_YEAR}",
    # The end (of next month); the 20th day (of May).
    rf"(?:the )?(?:end|last day)(?= (?:of|in) (?:the |this |next |last )*(?:month|{_MONTH_NAME}))"
    rf"<day={LAST}>",
    rf"(?:the )?{_ORDINAL} day(?= of | in )",
    r"(?:the )?<days>",
    rf"(?:toni(?:ght|te)s?<days=0>|last night<days=-1>)<period={Period.NIGHT}>",
    r"this (?=morning|afternoon|evening)<period><days=0>",
    rf"(?:the )?{_WEEKDAY} after next<which={Which.AFTER_NEXT}>",
    rf"(?:the )?(?:<which> |following <which={Which.COMING}><following=1>"
    rf"|that <weeks=0><relative=1>)?{_WEEKDAY}",
    rf"<count:\d\d?> <weekday>s? (?:from (?:now|today)<which={Which.COMING}>"
    rf"|(?:ago|back)<which={Which.PAST}>)",
    r"(?:the )?(?:week after next<weeks=2>|week before last<weeks=-2>|month after next<months=2>)",
    r"(?:the )?(?:<weeks> week(?:end)?|<months> month|<years> year)(?:'?s)?",
    r"(?<=of |in )the month(?! of| after| before)",
    r"(?:the )?following (?:week<weeks=1>|month<months=1>)<following=1>",
    r"(?:the )?(?:(?:next|following)<days=1><following=1>"
    r"|(?:previous<days=-1>|(?:that same|same|that)<days=0>)<relative=1>) (?:day|date|<period>)",
    # A month alone, unless its name is another word too.
    rf"(?:(?<=in |of )|(?!(?:may|mar|march|jan|dec|sep)\b))<month>{_YEAR}",
    r"(?!tues\b|weds|thurs\b)(?:\d+ )?(?:<weekday>s|week(?:end|day)s?)<unread=1>",
    r"(?:christmas|xmas|easter|thanksgiving|halloween|new year'?s?)"
    r"(?= ?(?:$|[\d,.?!]|eve|day|<weekday>))<unread=1>",
]

_HOUR = r"(?:(?=0\d)<padded=1>)?<hour:\d\d?>"
_MERIDIEM = r" ?<meridiem>(?: ?\. ?| )?m\b(?:\.(?!$))?"
_OH_FIVE = r" (?:oh?|0) <minute:\d>"
_PARTY = r"(?:(?<=table for |ation for )|(?<=party of |king for ))\d\d? (?:1[0-2]|\d)(?!\d)"
_TIMES = [
    # Half seven.
    rf"half {_HOUR}<minute=30>(?:{_MERIDIEM}|{_ISH}|{COUNTS_NOTHING})",
    # 7:30 pm; at 19h30.
    rf"{_HOUR}(?::| : | ?h ?(?=\d\d ?[ap]m))<minute:\d\d>(?::\d\d)?"
    rf"(?:{_MERIDIEM}|<meridiem>| ?h(?:ou)?rs?|{_ISH}|{_OCLOCK})?",
    r"(?:(?<=at )|(?<=\d{4} )|(?=(?:1\d|2[0-3])h\d\d\b))"
    r"<hour:\d\d?>(?:h(?:rs?)?| hrs)<minute:\d\d>?",
    r"<hour:0\d><minute:\d\d> ?h(?:ou)?rs<padded=1>",
    # Seven thirty pm, but not a table for 4 7 pm.
    rf"(?!{_PARTY}){_HOUR}(?:[. ]?<minute:\d\d>|-<minute:1[3-9]|[2-5]\d>|{_OH_FIVE}| <minute:5>"
    rf"| \d<unread=1>)(?:{_OCLOCK})?{_MERIDIEM}",
    # 7 pm; 7 o'clock; 7ish.
    rf"{_HOUR}(?:(?:{_OCLOCK}|{_ISH})?(?: in the)?{_MERIDIEM}|{_OCLOCK}|{_ISH}| sharp)",
    rf"(?<=at ){_HOUR}(?: (?=p))?<meridiem>",
    # Seven thirty.
    rf"(?=[01]?\d\D|2[0-4]){_HOUR}(?: <minute:[0-5]\d>|-<minute:[1-5]5|[2-5]0>|{_OH_FIVE}"
    rf"|\.<minute:\d\d>(?= ?ish| in the))(?:{_ISH}|(?! \d\d+\b(?! ?[a-z])){COUNTS_NOTHING})",
    rf"(?:12 (?:o'?clock )?)?<hour><padded=1>(?:{_ISH})?",
    r"(?:the )?same time<relative=1>",
]
# Quarter past (six); ten to (noon). The hour is the next term.
_PAST_THE_HOUR = (
    r"(?<!from )(?:an? )?(?:half<amount=30>|quarter<amount=15>|<amount:[12]?[05]|\d\d?(?![ -]t)>)"
    rf"[ -](?!from|on)<sign>(?=[ -](?:(?:1[0-2]|\d)\b{COUNTS_NOTHING}|\d\d?[ap]m|noon|mid))"
    rf"<unit=60><origin={Origin.TERM}>"
)

_IN = "(?:in|after) (?:(?:about|around|roughly|approximately|exactly|just|another|like) )?"
_AMOUNT = (
    r"(?:<amount:\d{1,9}(?:\.\d{1,15})?|\.\d>(?: (?:more|extra|additional|less|fewer|full|whole))?"
    r"(?: of)?(?: an?)?[ -]?"
    r"|(?:an? )?(?:half<amount=0.5>|quarter<amount=0.25>)(?: of)?(?:[ -]an?)?[ -]"
    r"|(?:a )?couple (?:of )?<amount=2>|(?:(?:a )?few|several|some|many) (?:more )?<unread=1>"
    r"|(?=(?:hour|minute|day) and a half)<amount=1>"
    r"|(?:an?(?: extra| additional| full| whole| entire| single)?|another) "
    r"(?!second (?!from|ago|later)\w)<amount=1>)"
)
_UNIT = (
    r"(?:<unit>|(?<=\d)(?<!\b[23](?=d))(?<!\.\d(?=m))<letter>|(?<=\d )(?=[hm]\b)<letter>)(?![a-z])"
)
_AND_A_HALF = (
    r" and (?:an? )?(?:half<extra=0.5>|quarter<extra=0.25>|<extra:0\.\d+>)\b"
    r"(?! (?:of )?(?:an? )?(?:hour|min))"
)
# The 30 of "an hour thirty" and 1h30.
_SIXTIETHS = (
    r"(?:(?<=[hmr])|(?<=hours|nutes)|(?<=nute|mins)|(?<=min|hrs))"
    r"(?: and)? ?<rest:[0-5]\d|5|(?<=and )\d>"
    r"(?= ?(?:$|[,.!?。](?!\d)|please|timer|from|ago|later))"
)
_SHIFT = (
    r"(?:(?: from (?:right )?now| hence|'?s?'? time(?= ?(?:$|\W|at|on)))"
    rf"<sign=1><origin={Origin.NOW}>"
    rf"| (?:ago|back)<sign=-1><origin={Origin.NOW}>"
    rf"| (?=after|before)<sign> now<origin={Origin.NOW}>"
    rf"| later<sign=1><origin={Origin.EITHER}>"
    rf"| (?:earlier|sooner)<sign=-1><origin={Origin.EARLIER}>"
    r"| (?=after|before)<sign>(?: that| then|(?= ?(?:$|[^\w ]|(?:at|please|instead)\b)))"
    rf"<origin={Origin.EARLIER}>"
    rf"| (?=after|before|prior)<sign><origin={Origin.TERM}>"
    rf"| (?!(?<!week )(?<!weeks )on)<sign><origin={Origin.TERM}><loose=1>)\b"
)
_LENGTHS = [
    rf"the (?=(?:day|week|month) (?:after|before))<amount=1><unit>{_SHIFT}<only_shift=1>",
    rf"(?:{_IN}<sign=1><origin={Origin.NOW}>)?{_AMOUNT}{_UNIT}"
    rf"(?:{_AND_A_HALF}|{_SIXTIETHS})?(?:{_SHIFT})?",
]

_NUMBERS = [
    r"(?:a )?(?:couple|pair)(?=\W*$)<amount=2>",
    r"<amount:(?:(?<![a-z\d日時分月])-)?\d{1,15}(?:\.\d{1,15})?(?:e[+-]?\d\d?)?"
    r"|(?<![^ ])-?\.\d{1,9}>"
    r"(?: ?k<scale=1000>|kg|km|cm|mm|g|ml|lbs?|oz)?(?![,^]\d|\^|-\d{4}|-\d+-\d)",
]
_PHONE = rf"(?=(?:[ ()-]{{0,2}}\d){{7}})\d+(?:[ ()-]{{1,2}}\d+){{2,}}+{_NO_CLOCK}{COUNTS_NOTHING}"
_CODE = r"(?:[a-z]++[-#_]?)?\d[a-z\d]*+(?:[-.,:/^+_]{1,2}\d[a-z\d]*+)*+"

TERMS = [
    ("date", _DATES_IN_DIGITS),
    ("code", [_PHONE]),
    ("date", _DATES),
    ("ordinal", [rf"(?:the |(?!20.second|second)){_ORDINAL}"]),
    ("length", [_PAST_THE_HOUR]),
    ("time", _TIMES),
    ("date", [rf"<month:0?[1-9]|1[0-2]>-<day:1[3-9]|2\d|3[01]>(?!-){_NO_CLOCK}{COUNTS_NOTHING}"]),
    (
        "period",
        [
            r"(?<!good )(?:(?:early|late) (?:in the |at )?)?<period>",
            r"(?<!\bi )<meridiem>\.? ?m(?! i\b)\.?",
        ],
    ),
    ("length", _LENGTHS),
    ("number", _NUMBERS),
    ("code", [_CODE]),  # Whatever else holds a digit, so that no piece of it is read.
]
