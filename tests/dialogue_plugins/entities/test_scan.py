from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogue import fold
from dialogue_plugins.entities.scan import scan
from dialogue_plugins.flows.formats import say_date, say_duration, say_time
from tests.dialogue_plugins.entities.cases import MONDAY, cases, seeded


def readings(text, kind, now=MONDAY, earlier=None):
    """The options of each distinct value of that kind."""
    found = scan(fold(text, punctuation=True), now, earlier)
    return list(dict.fromkeys(each.options for each in found if each.kind == kind))


NUMBERS = {
    25: "二十五|25|２５|twenty five|Twenty-Five|twentyfive|二 十 五|にじゅうご|25人です"
    "|二十五名様で",
    1: "one|ひとり|一人です|一つ|just one person|one of us|ひとつください|one, please",
    2: "ふたり|二人|two of us|ふたつ|大人二名|a table for two tonight|2.",
    3: "さんにん|三|さん|3つ|みっつ|we are three",
    4: "いや、4人で|よにん|四名|a table for 4 in the evening|party of four at night",
    6: "half a dozen",
    24: "two dozen",
    105: "百五|a hundred and five|one hundred five",
    1500: "千五百|1,500|fifteen hundred|one thousand five hundred|1千5百|1.5千",
    2027: "二〇二七|二千二十七|two thousand and twenty seven",
    35000: "3万5千|三万五千|3万5000円|3.5万|thirty five thousand|35 thousand",
    120_300_000: "一億二千三十万|one hundred twenty million three hundred thousand",
    234_567: "two hundred and thirty four thousand five hundred and sixty seven",
    2.5: "2.5|two point five|two and a half|二点五|2½",
    -5: "-5|minus five|マイナス五度",
    300: "さんびゃく|さんびゃくえん|three hundred|0.3k",
    10**12: "1兆|一兆円|a trillion|one million million",
    0.75: "three quarters|4分の3|四分の三|¾|.75",
    3.2: "三と五分の一|three and one fifth|三・二",
    1_500_000: "one and a half million|1.5 million|15 lakh|百五十万",
    0: "zero|零|ゼロ",
}
DURATIONS = {
    300: "5分|五分間|５分のタイマー|ごふん|5 minutes|five mins|a 5-minute timer|5m|5min"
    "|in five minutes",
    5400: "1時間半|一時間三十分|1.5時間|90分|an hour and a half|one and a half hours|1h30|1h 30m"
    "|1 hour and 30 minutes|1 hour, 30 minutes|1½ hours|1 1/2 hours|1時間と30分|an hour thirty"
    "|hour and a half",
    1800: "half an hour|a half hour|half hour|1/2 an hour"
    "|30分|半時間|1/2 hour|さんじゅっぷん|0.5 hours",
    900: "a quarter of an hour|quarter of an hour|quarter hour|十五分",
    2700: "three quarters of an hour|forty-five minutes",
    150: "2分半|2分30秒|two and a half minutes|2 minutes 30|2 min 30 sec|two minutes and a half",
    30: "a thirty second timer|三十秒|half a minute|30s",
    4200: "an hour and ten|70ぷん|a second timer for 70 minutes",
    6300: "one-and-three-quarter hours|an hour and three quarters|1 3/4h",
    22: "twenty two seconds",
    4500: "one and a quarter hours|an hour and a quarter|1¼ hours|1 hour fifteen",
    172800: "a couple of days|丸2日|2日以内|3泊2日",
    60: "a minute|one minute|一分|いっぷん|one more minute",
    600: "十分|じゅっぷん|10分後に",
    43200: "半日|half a day|1/2 day",
    259200: "3日間|three days",
    777600: "1週間と2日|2 days 1 week",
    1209600: "2週間|two weeks|a fortnight",
}
TIMES = {
    "19:30": "19:30|19時半|明後日の夜7時半|午後七時三十分|7:30 pm|7.30pm|730pm|seven thirty p. m."
    "|half past seven in the evening|tonight at 7:30|今晩7時半から|１９：３０|午後7:30|夜7時三十"
    "|half seven tonight|nineteen thirty|tomorrow evening at seven thirty|at 1930|7-30 pm",
    "18:15": "quarter past six pm|a quarter after 6 in the evening|夕方6時15分|fifteen past six pm",
    "17:45": "quarter to six pm|夕方6時15分前|15 minutes to 6 in the evening|five forty five pm",
    "07:05": "07:05|seven oh five am|朝7時5分|five past seven in the morning|7:05 A.M.",
    "07:00": "7am|7 a.m.|朝の七時|seven o'clock in the morning|明日の朝7時に4人"
    "|7 o’clock tomorrow morning|sevenish in the morning",
    "12:00": "noon|12 noon|正午|昼の12時|12pm|午後12時|12時|midday|午後0時",
    "00:00": "midnight|12am|夜12時|深夜0時|24時|午前零時",
    "11:50": "ten to noon|ten to twelve",
    "13:00": "PM1時|ごご1じ|昼の1時|1 in the afternoon|lunch at one|13時",
    "19:00": "tonight around 7|7ish this evening|evening 7|7 tonight|よるしちじ|at 19h"
    "|7 in the early evening|every evening at 7|こんばん7時",
    "05:00": "夜明けの5時|at 5a",
    "08:00": "8 tomorrow morning|0800 hours",
    "21:05": "nine five pm|five past nine at night",
    "01:00": "25時|tonight at 1am",
    "18:30": "half an hour before 7 pm|19時の30分前",
    "02:00": "夜中の2時|深夜2時|2 at night",
    "11:00": "in two hours|2時間後|two hours from now",
    "08:30": "half an hour ago|30分前",
}
DATES = {
    "2027-01-04": "today|今日|本日|tonight|きょう|this monday|今夜|the fourth|1月4日",
    "2027-01-05": "tomorrow|明日|あした|あすの朝|Tuesday|火曜|tomorrow's|明日の火曜日"
    "|tomorrow, Tuesday",
    "2027-01-06": "明後日の夜7時半|the day after tomorrow|あさって|in two days|2日後|wed",
    "2027-01-09": "今週末の土曜|on sat morning",
    "2027-01-07": "しあさって|three days from now|明日より2日後|3日のち|3 days after now",
    "2027-01-03": "yesterday|昨日|last sunday|先週の日曜日|ゆうべ",
    "2027-01-08": "Friday|this Friday|金曜日|今週の金曜|今度の金曜|the 8th|8日|Friday the 8th"
    "|1月8日(金)|1月8日金|今週の金で"
    "|Friday, January 8|this coming Friday|1月8日金曜日|on the eighth at seven",
    "2027-01-11": "next Monday|来週の月曜|a week from today|in a week|一週間後|次の月曜日",
    "2027-01-15": "来週の金曜|来週金曜日|Friday next week|next week on Friday|a week from Friday"
    "|Fri 15th|a week on Friday|らいしゅうのきんようび|翌週の金曜"
    "|Friday the 15th|next Friday the 15th|今月の15日|Friday the 15th 2027|次週の金曜",
    "2027-01-22": "再来週の金曜|the twenty second|二十二日|january twenty-second",
    "2027-01-31": "月末|今月末|the end of the month",
    "2027-02-01": "来月の1日|ついたち|the first of next month|2月1日|feb 1|the 1st"
    "|the first of the month",
    "2027-02-02": "the second|February second|the second of February",
    "2027-05-03": "the 3rd of May|May 3|May 3rd, 2027|3 May|may the third|五月三日|2027-05-03"
    "|2027/5/3"
    "|5/3に|令和9年5月3日|2027年5月3日|for 4 May 3rd|third of may twenty twenty seven",
    "2027-12-25": "12/25|25/12|Dec. 25|25 December|25/12/2027|12/25/27",
    "2028-01-02": "January 2|来年の1月2日|jan 2 next year",
    "2027-12-31": "大晦日",
    "2028-01-01": "元日|来年の元旦",
    "1993-03-02": "平成5年3月2日|H5年3月2日|1993年3月2日"
    "|march second nineteen ninety three|2 Mar 1993",
    "2027-01-19": "第三火曜日|the third Tuesday|Tuesday of the week after next|2週間後の火曜",
    "2027-03-04": "2ヶ月後|in two months|さんがつよっか|3月3日の翌日|the day after March 3"
    "|3月の第1木曜|the first Thursday in March|3月3日の25時",
    "2027-01-29": "the last Friday of this month|今月の最終金曜日|two days before January 31",
    "2027-01-20": "Wednesday 20|20 of this month|1月20|R9.1.20|令和9.1.20|3 Wednesdays from now"
    "|16日たったら|あと16日で|after 16 days|Wednesday from the week after next",
    "2026-12-31": "Thursday the 31st|31日の木曜|Thursday, December 31|この前の木曜",
    "1987-04-15": "15 April of 87|April 15, 87|15apr1987|1987, April 15th|apr/15/87",
    "2025-01-04": "2年前の今日|two years ago today|4 January in the year 2025",
    "2028-02-29": "February 29",
}


@pytest.mark.parametrize(
    ("kind", "table"),
    [("number", NUMBERS), ("duration", DURATIONS), ("time", TIMES), ("date", DATES)],
)
def test_a_value_is_read_however_it_is_said(kind, table):
    wrong = {
        text: readings(text, kind)
        for text, value in cases(table)
        if readings(text, kind) != [(value,)]
    }
    assert not wrong, wrong


@pytest.mark.parametrize(
    ("text", "kind", "options"),
    [
        ("quarter past six", "time", ("06:15", "18:15")),
        ("7時半", "time", ("07:30", "19:30")),
        ("good morning, I am coming at 7", "time", ("07:00", "19:00")),
        ("next Friday", "date", ("2027-01-15", "2027-01-08")),
        ("Monday", "date", ("2027-01-04", "2027-01-11")),
        ("27/05/03に", "date", ("2027-05-03", "2003-05-27")),
        ("3/4", "date", ("2027-03-04", "2027-04-03")),
    ],
)
def test_an_ambiguous_value_keeps_both_readings(text, kind, options):
    assert readings(text, kind) == [options]


UNUSABLE = {
    "number": "千葉|一緒に|健一です|もう一度|もう1回|one moment|no one|the red one|六本木"
    "|一番近い|数十人"
    "|3 or 4|3-4|3、4人|二三人|五十嵐|7時|5分|3rd|B12|090-1234-5678|someone|よ|いちご|たくさん"
    "|二三十|one over three|3 million and a half|1 234 567|more than 4|3番目|田中さんに"
    "|a dozen and a half|二ダース半|5 bln|one twenty-fifth"
    "|seven billionths|one sixtieth|three quarters of a dozen|4^-2|2の8乗|3割|a few hundred|8 trn"
    "|thirty-something|七百分の九",
    "duration": "1,5 hours|7時30分|5 or 10 minutes|2、3分|二三分|5-10 minutes|数分"
    "|a few minutes|1月3日"
    "|十数分|一日中|十分な時間|これで十分です|2ヶ月|every 5 minutes|1時間弱|wait a second"
    "|twenty and four hours|1時間余り|二割五分|百分の七|2時間45|2.4m"
    "|小一時間|一時間と少し",
    "time": "35時|7:75|1時間|4 people|at 4 people|from 5 to 6 pm|3時から5時|一時停止|13 or 14時"
    "|03 1234 5678|7時前|before 7 pm|9 pm EST|会議の10分前|an hour after the show|at 2 locations"
    "|2晩|3時を5分過ぎ|2 tonight|tonight, 4|6 on Friday night"
    "|stir after 5 minutes",
    "date": "Friday week|"
    "2月30日|February 30|next week|来週|this weekend|every Friday|毎週金曜|Friday the 9th"
    "|32日"
    "|Friday next month|3日間|may I|3月"
    "|the 3rd floor|Tuesday or Wednesday|きょうと|the sun is up"
    "|一日中|1日3回|090-1234-5678|24/7|good Friday|the Friday before Easter|連休明けの月曜"
    "|退院の翌日|3 days after my birthday|the first Monday of term|the day after|その日"
    "|去年の今日|a week tomorrow|I sat 3 hours|May 3 16|Friday 16"
    "|june 20 19 30|March 3rd 11|in 3 years since 2020|素敵な一日でした|同月5日|翌年5月3日"
    "|more than 2 weeks ago|a third of an hour|去る5月3日"
    "|1月9日金|今週の金の価格|こんばんは",
}


def test_what_is_vague_impossible_or_no_value_is_not_guessed():
    guessed = {
        text: found
        for text, kind in cases(UNUSABLE)
        if len(found := readings(text, kind)) == 1 and found[0]
    }
    assert not guessed, guessed


@pytest.mark.parametrize(
    ("text", "kind", "values"),
    [
        ("5月3日から5日", "date", [("2027-05-03",), ("2027-05-05",)]),
        ("5月30日から2日まで", "date", [("2027-05-30",), ("2027-06-02",)]),
        ("the 3rd to the 5th of May", "date", [("2027-05-03",), ("2027-05-05",)]),
        ("来週の金曜じゃなくて土曜", "date", [("2027-01-15",), ("2027-01-16",)]),
        ("not tomorrow, Thursday", "date", [("2027-01-05",), ("2027-01-07",)]),
        ("arrive May 3 and leave two days later", "date", [("2027-05-03",), ("2027-05-05",)]),
        ("7 pm or 8", "time", [("19:00",), ("20:00",)]),
        ("午前9時から5時", "time", [("09:00",), ("05:00", "17:00")]),
    ],
)
def test_a_second_value_keeps_what_was_said_only_once(text, kind, values):
    assert readings(text, kind) == values


AFTER_AN_EARLIER_VALUE = {
    ("date", "2027-05-04"): "and the day after?|その翌日|次の日|the next day|a day later",
    ("date", "2027-05-02"): "the day before|前日",
    ("date", "2027-05-10"): "the following Monday|a week after that|その1週間後|翌週の月曜",
    ("date", "2027-01-07"): "3日後|in three days",
    ("time", "20:00"): "an hour later|1時間遅くして",
    ("time", "18:30"): "half an hour earlier|30分早めて",
    ("time", "19:00"): "same time|同じ時間で",
}


@pytest.mark.parametrize(("text", "value"), cases(AFTER_AN_EARLIER_VALUE))
def test_a_relative_value_counts_from_the_earlier_one(text, value):
    assert readings(text, value[0], earlier=datetime(2027, 5, 3, 19)) == [(value[1],)]


def test_last_monday_may_be_this_weeks_or_last_weeks():
    assert readings("last Monday", "date", MONDAY + timedelta(3)) == [("2026-12-28", "2027-01-04")]


def test_a_bare_day_after_an_earlier_date_may_be_in_either_month():
    assert readings("the 6th", "date", earlier=date(2027, 5, 3)) == [("2027-05-06", "2027-01-06")]


def test_several_values_keep_their_own_spans_in_the_original_text():
    text = "ｱｼﾀ…明後日の 夜７時半 に 二十五 名"
    found = scan(fold(text, punctuation=True), MONDAY)
    assert [text[each.start : each.end] for each in found] == ["明後日", "夜７時半", "二十五 名"]


def test_a_relative_time_counts_a_change_of_daylight_saving():
    eve = datetime(2027, 3, 14, 1, tzinfo=ZoneInfo("America/New_York"))
    assert readings("in two hours", "time", eve) == [("04:00",)]


def kanji(number):
    for size, name in (10**8, "億"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十"):
        if number >= size:
            count, rest = divmod(number, size)
            return ("" if count == 1 and size < 10**4 else kanji(count)) + name + kanji(rest)
    return " 一二三四五六七八九"[number].strip()


@seeded
@given(st.integers(1, 10**12 - 1))
def test_every_number_in_kanji_is_read(number):
    assert readings(f"{kanji(number)}個", "number") == [(number,)]


ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
ONES += " sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


def english(number):
    for size, name in (10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"):
        if number >= size:
            count, rest = divmod(number, size)
            return f"{english(count)} {name} {'and ' * (0 < rest < 100)}{english(rest)}".strip()
    if number >= 20:
        return f"{TENS.split()[number // 10 - 2]} {english(number % 10)}".strip()
    return ["", *ONES.split()][number]


@seeded
@given(st.integers(1, 10**12 - 1))
def test_every_number_in_english_is_read(number):
    assert readings(f"{english(number)} boxes", "number") == [(number,)]


@seeded
@given(st.integers(1, 10**6), st.integers(0, 364), st.times(), st.sampled_from(["ja", "en"]))
def test_what_the_bot_says_it_reads_back(seconds, days, time, lang):
    day = MONDAY.date() + timedelta(days)
    assert readings(say_duration(seconds, lang), "duration") == [(seconds,)]
    assert readings(say_date(day, lang), "date") == [(day.isoformat(),)]
    assert readings(say_time(time, lang), "time") == [(f"{time:%H:%M}",)]
