"""The words that a recogniser is told to expect."""

from dialogue import Expectation

_MOST = 30
_NUMBERS = {
    "en": "two|three|four|five|six|seven|eight|nine|ten",
    "ja": "1人|2人|3名|4人|5名|6人|7名|8人|9名|10人|1つ|2個です",
}
# A kind of value has too many to list. Some examples still show a recogniser the words around
# them and how to spell them, which matters most in Japanese.
_EXAMPLES = {
    "integer": _NUMBERS,
    "number": _NUMBERS,
    "date": {
        "en": "today|tomorrow|Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday|March 3rd",
        "ja": "今日|明日|月曜日|火曜日|水曜日|木曜日|金曜日|土曜日|日曜日|3月3日です",
    },
    "time": {
        "en": "at 10:15 AM|11:30 AM|noon|1 PM|2:45 PM|4:30 PM",
        "ja": "午前10時|午前11時半|午後1時|午後2時15分|午後4時半です",
    },
    "duration": {"en": "30 seconds|5 minutes|2 hours", "ja": "30秒|5分|1時間半です"},
    # For corrections. A recogniser may repeat a hint that nobody said, so "yes" is never one.
    "confirmation": {
        "en": "the name|2 people|Monday|11:30 AM|1 PM",
        "ja": "名前は|人数は2人|月曜日|午前10時|午後1時半でお願いします",
    },
}


def hints_for(expects: Expectation | None, lang: str | None) -> list[str]:
    if not expects:
        return []
    examples = _EXAMPLES.get(expects.type, {}).get(lang or "")
    return [*expects.hints[:_MOST], *(examples.split("|") if examples else ())]
