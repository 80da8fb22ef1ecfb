"""The terms of Japanese values. `terms.py` explains the notation."""

from dialogue_plugins.entities.dates import LAST, YOUBI, Which
from dialogue_plugins.entities.durations import DAY, MONTH, Origin
from dialogue_plugins.entities.numerals import COUNTERS
from dialogue_plugins.entities.periods import Period

_STEPS = {"今|こん": 0, "来|らい": 1, "再来|さらい|来々": 2, "先|せん": -1, "先々": -2}
_YOUBI_KANA = ["げつ", "か", "すい", "もく", "きん", "ど", "にち"]
WORDS: dict[str, dict[str, int]] = {
    "days": {
        "今日|本日|きょう|ほんじつ": 0,
        "明日|あした|あす|みょうにち": 1,
        "明後日|あさって|みょうごにち": 2,
        "明々後日|明明後日|しあさって": 3,
        "昨日|きのう|さくじつ": -1,
        "一昨日|おととい|おとつい|いっさくじつ": -2,
        "一昨昨日|一昨々日|さきおととい": -3,
    },
    "weeks": _STEPS | {"この": 0, "次": 1},
    "months": _STEPS | {"この": 0},
    "years": {"今|本": 0, "来|明": 1, "再来": 2, "去|昨": -1, "一昨": -2},
    "era": {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867},
    "weekday": {f"{kanji}|{_YOUBI_KANA[number]}": number for number, kanji in enumerate(YOUBI)},
    "which": {
        "この": Which.THIS,
        "次|つぎ|今度|こんど": Which.COMING,
        "次の次": Which.AFTER_NEXT,
        "この前|この間|前|先日|去る": Which.PAST,
    },
    "meridiem": {"午前|午前中|ごぜん": Period.AM, "午後|ごご": Period.PM},
    "period": {
        "朝|早朝|毎朝|朝方|明け方|夜明け|未明|朝食|あさ": Period.MORNING,
        "昼|お昼|昼間|日中|昼過ぎ|昼食|ランチ|ひる|おひる": Period.MIDDAY,
        "夕方|夕刻|夕食|夕飯|ディナー|ゆうがた": Period.EVENING,
        "夜|晩|夜間|夜中|真夜中|深夜|よる|よなか|しんや": Period.NIGHT,
    },
    "unit": {
        "秒|秒間": 1,
        "分|分間": 60,
        "時間": 3600,
        "日|日間": DAY,
        "週|週間": 7 * DAY,
        "ヶ月|か月|カ月|ケ月|ヵ月|箇月|ヶ月間|か月間|カ月間|ケ月間|ヵ月間": MONTH,
        "年|年間": 12 * MONTH,
    },
}

# 10分で is a time only before a verb of arriving: 2時間でお願いします asks for two hours.
_LATER = (
    "(?:経過)?後(?!半)|先|あと|のち|も?(?:経っ|たっ|経過し|過ぎ|し)(?:たら|てから)"
    "|(?:(?<=[月年])|(?<=[月年]間))で|で(?=戻|帰|着|到着|出発|伺|でき(?:ます|る|あが)(?!か))"
)
# 3日 is a day of the month or three days, unless its neighbours leave only the second.
_DAY = (
    r"(?<!この|ここ|直近|過去|あと|今後|合計|間と|週間)(?<![丸約泊])<day:\d\d?>日<or_length=1>"
    rf"(?![間目半経]|(?:ほど|[くぐ]らい)?(?:前(?!後)|まえ|(?!先|で[伺到出])(?:{_LATER}))"
    r"|[にと]?\d+(?:時間|[分秒回度])"
    r"|以[内上]|おき|ごと|ぶり|連続)"
)
_DATES = [
    # 令和9年; 2027年; 5月3日; 来月末.
    r"(?:<era>(?:元<year=1>|<year:\d\d?>)|(?:西暦)?<year:\d{4}|\d\d(?=年の?\d\d?月)>)年(?![間後前])",
    rf"<month:\d\d?>月(?!曜)(?:の?(?:<day:\d\d?>日(?![間後目])|末日?<day={LAST}>))?",
    rf"(?<=月の|\d月)(?:(?:最終|最後の)日<day={LAST}>|(?:初|最初の)日<day=1>)(?!曜)",
    r"<era><year:\d\d?>\.<month:\d\d?>\.<day:\d\d?>",
    _DAY,
    rf"(?:(?:<months>(?:月|げつ)の?|月)(?:末日?|最終日|最後の日|終わり)|末日)<day={LAST}>",
    # 第3火曜日; 次の金曜; げつようび; (金).
    rf"(?:(?:第<nth:\d>|<nth:\d>[番回つ]目|最初<nth=1>|最[後終]<nth={LAST}>|<which>)の?)?"
    r"<weekday>(?:曜日?|よう[び日]|(?:(?<=げつ|すい|もく|きん|にち)|(?<![ぁ-ん].))よう(?=[のにはで]|$))",
    r"\(<weekday>(?:曜日?)?(?:[・、]?祝)?\)",
    # 来週の水; 1月8日金.
    r"(?:(?<=週の)|(?<=\d日|.週))(?![ぁ-ん])<weekday>(?=$|[、。?!\dでに])",
    r"(?:元[日旦]<month=1><day=1>|大(?:晦日|みそか)<month=12><day=31>)",
    r"<weeks>(?:週末?|しゅう)|<months>(?:月|げつ)|<years>年|ことし<years=0>|らいねん<years=1>",
    # 明日, but not きょうと.
    r"(?!きょう[とみだりしかういゆよ](?!ら)|あす[^のにはでかま、。\d])<days>",
    r"(?:今<days=0>|明<days=1>|昨<days=-1>)(?=[朝晩夜])(?!晩は(?:$|[、。!]))<period>",
    rf"(?:こんや<period={Period.NIGHT}>|けさ<period={Period.MORNING}>)<days=0>",
    rf"(?:(?:今宵|こよい|こんばん(?![はわ]))<days=0>|(?:ゆうべ|さくばん)<days=-1>)<period={Period.NIGHT}>",
    # その日; 翌朝; 翌週.
    r"(?:同じ|その|この)日(?![程時本])<days=0><relative=1>",
    r"(?:その<relative=1>)?(?:翌(?=[朝晩])<period><days=1>|翌々週<weeks=2>"
    r"|前の?(?:週<weeks=-1>|月<months=-1>)|(?:翌|次の)(?:週<weeks=1>|月<months=1>))(?!曜)<following=1>",
    r"(?:[毎隔][週月年]|週末|[上中下初]旬|旧暦|第\d週|\d週目|[年月週](?:[初始末]|明け)|連休)<unread=1>",
]

_MINUTES = rf"(?:半<minute=30>|<minute:\d\d?>(?:分(?!間|前(?!後))|(?![\d{COUNTERS}つ/:])))"
_TIMES = [
    rf"(?:(?=0\d)<padded=1>)?<hour:\d\d?>時(?!間|限){_MINUTES}?(?:\d\d?秒)?",
    "正午<hour=12><padded=1>",
    "同じ時[間刻]<relative=1>",
]

_FROM = "(?:(?:今|いま)から|(?:その|それの|そこから)<relative=1>)"
_AMOUNT = (
    r"(?:<amount:\d{1,9}(?:\.\d{1,15})?>|半(?=日|時間|年)<amount=0.5>"
    r"|\d*[数何]十?(?=[秒分日週ヶかカ年]|時間)<unread=1>)"
)
_SHIFT = (
    rf"(?:ほど|[くぐ]らい|程度)?(?:(?:(?:{_LATER})<sign=1>|(?:前(?![後半倒])|まえ)<sign=-1>)"
    rf"<origin={Origin.NOW}>"
    rf"|(?:(?:遅[くらめ]|後ろ)<sign=1>|(?:早[くめ]|前倒し)<sign=-1>)<origin={Origin.EARLIER}>)"
)

_LENGTHS = [
    rf"(?:あと|後(?<![午前最]後)){_AMOUNT}<unit>(?:ほど|[くぐ]らい)?で<sign=1><origin={Origin.NOW}>",
    rf"{_FROM}?{_AMOUNT}<unit>(?:半<extra=0.5>)?(?:{_SHIFT})?",
]
# その翌日; (5月3日の)前日.
_DAY_AWAY = (
    rf"(?:その<relative=1>)?(?:(?:翌々<amount=2>|(?:翌|次の|つぎの|あくる)<amount=1>)<sign=1>"
    rf"|(?:前々<amount=2>|前の?<amount=1>)<sign=-1><relative=1>)日(?![程曜])"
    rf"<unit={DAY}><origin={Origin.EITHER}><only_shift=1>"
)

TERMS = [
    ("length", [_DAY_AWAY]),
    ("date", _DATES),
    ("time", _TIMES),
    ("period", ["<meridiem>", r"(?!(?:あさ|ひる|よる)[^\dので])<period>(?:時(?=の))?"]),
    ("length", _LENGTHS),
    ("number", [r"(?:<amount:\d{1,9}>|半<amount=0.5>)ダース<scale=12>"]),
]
