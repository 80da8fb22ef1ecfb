"""The terms of English values, and those written in digits. `terms.py` explains the notation."""

from dialogue_plugins.entities.dates import LAST, MONTHS, WEEKDAYS, Which
from dialogue_plugins.entities.durations import DAY, MONTH, Origin
from dialogue_plugins.entities.numerals import COUNTERS, THINGS
from dialogue_plugins.entities.periods import Period

_STEPS = {"this|current|this coming": 0, "next|coming": 1, "last|previous": -1}
WORDS: dict[str, dict[str, int]] = {
    "days": {
        "today|todays": 0,
        "tomorrow|tomorrows|tommorow|tomorow|tommorrow|tmr|tmrw": 1,
        "day after tomorrow|day after next": 2,
        "yesterday|yesterdays": -1,
        "day before yesterday": -2,
    },
    "weeks": _STEPS,
    "months": _STEPS,
    "years": _STEPS,
    "month": {f"{name}|{name[:3]}": number for number, name in enumerate(MONTHS, 1)} | {"sept": 9},
    "day": {"second": 2, "20 second|20-second": 22},
    "weekday": {f"{name}|{name[:3]}": number for number, name in enumerate(WEEKDAYS)}
    | {"tues": 1, "weds": 2, "thur|thurs": 3},
    "nth": {"second": 2},
    "which": {
        "this": Which.THIS,
        "coming|this coming|upcoming|this upcoming": Which.COMING,
        "next|this next": Which.NEXT,
        "last|past|this past": Which.LAST,
    },
    "hour": {"noon|noontime|midday|mid day|mid-day": 12, "midnight": 0},
    "period": {
        "morning|mornings|breakfast": Period.MORNING,
        "lunch|lunchtime|lunch time": Period.MIDDAY,
        "afternoon|afternoons": Period.PM,
        "evening|evenings|dinner|dinnertime|supper": Period.EVENING,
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
    "letter": {"s": 1, "m": 60, "h": 3600, "d": DAY},
    "sign": {"after|past|from|on": 1, "before|to|til|till|prior to": -1},
}

SMALL_WORDS = (
    "a|about|actually|after|again|also|am|an|and|any|are|around|as|at|be|because|before|but|by|can"
    "|could|do|does|fine|for|from|i|if|in|instead|is|it|its|it's|just|maybe|me|my|no|not|of|ok|okay"
    "|on|or|our|perhaps|please|should|so|sorry|sounds|suits|thank|thanks|that|the|then|this|though"
    "|through|till|to|too|uh|um|until|was|we|will|with|works|would|yeah|yes|you"
)
"""Words that no number counts and no ordinal describes."""

_MONTH = "|".join(name[:3] for name in MONTHS)
_TH = "(?:st|nd|rd|th)"
_MERIDIEM = r" ?<meridiem>(?: ?\. ?| )?m\b(?:\.(?!$))?"
_OCLOCK = r""" ?o['’" ]? ?clock"""
_BARE = rf"(?![{COUNTERS}つ]){THINGS}"
_NOT_CLOCK = rf"(?!\d|[:.]\d| ?[ap]\.? ?m\b|{_OCLOCK})"
_ORDINAL = rf"(?:<day:\d\d?> ?{_TH}|<day>)"
_DAY = rf"(?:{_ORDINAL}|<day:\d\d?>{_NOT_CLOCK}{THINGS})"
_YEAR = (
    rf"(?:(?: ?, ?| of |[ /-])<year:(?:1[5-9]|20) ?\d\d|(?:19|20) oh? \d>{_NOT_CLOCK}{THINGS}"
    r"|(?:,? '|[/-](?<=\D.)(?=\d\d\b))<year:\d\d>)?"
)
_WEEKDAY = r"(?!(?:sun|sat) (?!\d|the \d|at |next |<month>))<weekday>\b(?:\.(?=,? \w))?"
_HOUR = r"(?:(?=0\d)<padded=1>)?<hour:\d\d?>"
_PARTY = r"(?:(?<=table for |ation for )|(?<=party of |king for ))\d\d? (?:1[0-2]|\d)(?!\d)"
_ABOUT = "(?:(?:about|around|roughly|approximately|exactly|just|another|like) )?"
_AMOUNT = (
    r"(?:<amount:\d{1,9}(?:\.\d{1,15})?|\.\d>(?: (?:more|extra|additional|less|fewer|full|whole))?"
    r"(?: of)?(?: an?)?[ -]?"
    r"|(?:an? )?(?:half<amount=0.5>|quarter<amount=0.25>)(?: of)?(?:[ -]an?)?[ -]"
    r"|(?:a )?couple (?:of )?<amount=2>|(?:(?:a )?few|several|some|many) (?:more )?<unread=1>"
    r"|(?:an?|another|an extra) (?!second (?!from|ago|later)\w)<amount=1>)"
)
_SHIFT = (
    rf"(?:(?: from (?:right )?now| hence|'?s?'? time(?= ?(?:$|\W|at|on)))<sign=1><origin={Origin.NOW}>"
    rf"| (?:ago|back)<sign=-1><origin={Origin.NOW}>| later<sign=1><origin={Origin.EITHER}>"
    rf"| (?:earlier|sooner)<sign=-1><origin={Origin.EARLIER}>"
    rf"| (?=after|before)<sign>(?: that| then|(?= ?(?:$|[^\w ]|(?:at|please|instead|then)\b)))"
    rf"<origin={Origin.EARLIER}>"
    rf"| (?=after|before|prior)<sign><origin={Origin.TERM}>"
    rf"| (?!(?<!week )(?<!weeks )on)<sign><origin={Origin.TERM}><loose=1>)\b"
)

TERMS = [
    # Dates in digits.
    ("date", r"<year:\d{4}>(?:[/.-]<month:\d\d?>[/.-]|[/. -]<month>[/. -])<day:\d\d?>(?:t(?=\d))?"),
    ("date", r"<year:(?:19|20)\d\d> <month:0\d|1[0-2]> <day:[0-3]\d>(?! \d)"),
    (
        "date",
        r"<month:\d\d?>(?:/| / )<day:\d\d?>(?:(?:/|,(?=\d)|, (?=\d{4}))<year:\d{4}|\d\d>)?<swaps=1>",
    ),
    (
        "date",
        r"<month:\d\d?>(?:-<day:\d\d?>-|\.<day:\d\d?>\.)<year:(?:19|20)?\d\d>(?!-\d)<swaps=1>",
    ),
    ("code", rf"(?=(?:[ ()-]{{0,2}}\d){{7}})\d+(?:[ ()-]{{1,2}}\d+){{2,}}+{_NOT_CLOCK}{_BARE}"),
    # Dates in words.
    ("date", rf"(?:the )?(?:\d+{_TH}|second|next)[ -](?:to[ -])?last \w+<unread=1>"),
    (
        "date",
        rf"(?:the )?(?:<nth:[1-5]>{_TH}|<nth>|(?:last|final)(?= \w+ (?:of|in) )<nth={LAST}>) {_WEEKDAY}",
    ),
    ("date", r"<month>,? <year:(?:19|20)\d\d|20 [23]\d(?! ?\d)>"),
    ("date", rf"<month>(?: ?[.,/-] ?| )?(?:the )?{_DAY}(?! of <month>){_YEAR}"),
    (
        "date",
        rf"(?:the )?{_DAY}(?: day)?(?: of |[ /.-]|, )?<month>\b\.?(?! (?:i|we|be|(?:the )?\d\d?{_TH})\b){_YEAR}",
    ),
    (
        "date",
        rf"(?:the )?(?:end|last day)(?= of (?:the |this |next |last )*(?:month|{_MONTH}))<day={LAST}>",
    ),
    ("date", rf"(?:the )?{_ORDINAL} day(?= of )"),
    ("date", r"(?:the )?<days>"),
    ("date", rf"toni(?:ght|te)s?<days=0><period={Period.NIGHT}>"),
    ("date", rf"last night<days=-1><period={Period.NIGHT}>"),
    ("date", r"this (?=morning|afternoon|evening)<period><days=0>"),
    ("date", rf"(?:the )?{_WEEKDAY} after next<which={Which.AFTER_NEXT}>"),
    (
        "date",
        rf"(?:the )?(?:<which> |following <which={Which.COMING}><relative=1>|that <weeks=0><relative=1>)?{_WEEKDAY}",
    ),
    ("date", r"(?:the )?(?:week after next<weeks=2>|month after next<months=2>)"),
    ("date", r"(?:the )?(?:<weeks> week(?:end)?|<months> month|<years> year)(?:'?s)?"),
    ("date", r"(?<=of |in )the month(?! of| after| before)<months=0><implied=1>"),
    ("date", r"(?:the )?following (?:week<weeks=1>|month<months=1>)<relative=1>"),
    (
        "date",
        r"(?:the )?(?:(?:next|following)<days=1>|previous<days=-1>|(?:that same|same|that)<days=0>) (?:day|date|<period>)<relative=1>",
    ),
    ("date", r"(?:(?<=in |of )|(?!ma[ry]\b|march|jan\b|dec\b|sep\b))<month>" + _YEAR),
    ("date", r"(?:\d+ )?(?:<weekday>s|week(?:end|day)s?)(?<!tues)(?<!weds)(?<!thurs)<unread=1>"),
    (
        "date",
        r"(?:christmas|xmas|easter|thanksgiving|halloween|new year'?s?)(?= ?(?:$|[\d,.?!]|eve|day|<weekday>))<unread=1>",
    ),
    ("ordinal", rf"(?:the |(?!20.second.)(?!second)){_ORDINAL}"),
    # Times of day.
    (
        "length",
        rf"(?<!from )(?:an? )?(?:half<amount=30>|quarter<amount=15>|<amount:[12]?[05](?= to| til)|\d\d?(?![ -]t)>)[ -](?!from|on)<sign>(?=[ -](?:(?:1[0-2]|\d)\b{_BARE}|\d\d?[ap]m|noon|mid))<unit=60><origin={Origin.TERM}>",
    ),
    ("time", rf"half {_HOUR}<minute=30>(?:{_MERIDIEM}|[ -]?ish|{_BARE})"),
    (
        "time",
        rf"{_HOUR}(?::|(?<![a-z] \d) ?h ?(?=\d\d ?[ap]m))<minute:\d\d>(?::\d\d)?(?:{_MERIDIEM}|<meridiem>| ?h(?:ou)?rs?|[ -]?ish|{_OCLOCK})?",
    ),
    (
        "time",
        r"(?:(?<=at )|(?<=\d{4} )|(?=(?:1[3-9]|2[0-3])h\d\d\b))<hour:\d\d?>h(?:rs?)?<minute:\d\d>?",
    ),
    (
        "time",
        rf"(?!{_PARTY}){_HOUR}(?:[. ]?<minute:\d\d>|-<minute:1[3-9]|[2-5]\d>| (?:oh?|0) <minute:\d>| <minute:5>| \d<unread=1>)(?:{_OCLOCK})?{_MERIDIEM}",
    ),
    ("time", rf"{_HOUR}(?:(?:{_OCLOCK}|[ -]?ish)?(?: in the)?{_MERIDIEM}|{_OCLOCK}|[ -]?ish)"),
    (
        "time",
        rf"(?=[01]?\d\D|2[0-4]){_HOUR}(?: <minute:[0-5]\d>|-<minute:[1-5]5|[2-5]0>| (?:oh?|0) <minute:\d>|\.(?=\d\d ?(?:ish|in the))<minute:\d\d>)(?: ?-?ish|(?! \d\d+\b(?! ?[a-z])){_BARE})",
    ),
    ("time", r"(?:12 (?:o'?clock )?)?<hour><padded=1>(?:[ -]?ish)?"),
    ("date", rf"<month:0?[1-9]|1[0-2]>-<day:1[3-9]|2\d|3[01]>(?!-){_NOT_CLOCK}{_BARE}"),
    ("time", r"(?:the )?same time<relative=1>"),
    ("period", r"(?<!good )(?:(?:early|late) )?<period>"),
    ("period", r"(?<!\bi )<meridiem>\.? ?m(?! i\b)\.?"),
    # Lengths of time.
    ("length", rf"the (?=(?:day|week|month) (?:after|before))<amount=1><unit>{_SHIFT}"),
    (
        "length",
        rf"(?:in {_ABOUT}<sign=1><origin={Origin.NOW}>)?{_AMOUNT}(?:<unit>|(?<=\d)(?<!\b[23](?=d))<letter>|(?<=\d )(?=[hm]\b)<letter>)(?![a-z])"
        r"(?: and (?:an? )?(?:half<extra=0.5>|quarter<extra=0.25>)\b(?! (?:an? )?(?:hour|min))"
        rf"|(?:(?<=[hmr])|(?<=hours|nutes)|(?<=nute|mins)|(?<=min|hrs))(?: and)? ?<rest:[0-5]\d|5>(?= ?(?:$|[,.!?。](?!\d)|please|timer|from|ago|later)))?"
        rf"(?:{_SHIFT})?",
    ),
    # Numbers, and whatever else holds a digit.
    ("number", r"(?:a )?(?:couple|pair)(?=\W*$)<amount=2>"),
    (
        "number",
        r"<amount:(?:(?<![a-z\d日時分月])-)?\d{1,15}(?:\.\d{1,15})?(?:e[+-]?\d\d?)?|(?<![^ ])\.\d{1,9}>"
        r"(?:k<scale=1000>|kg|km|cm|mm|g|ml|lbs?|oz)?(?![,^]\d|\^|-\d{4}|-\d+-\d)",
    ),
    ("code", r"(?:[a-z]++[-#_]?)?\d[a-z\d]*+(?:[-.,:/^+_]{1,2}\d[a-z\d]*+)*+"),
]
