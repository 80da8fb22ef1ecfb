"""Rewriting numbers as digits, so that the grammar need only know digits."""

import re

from dialogue.text import KANJI, Folded
from dialogue_plugins.entities.patterns import by_word, either, follows, precedes, regex, rewrite

COUNTERS = "人名個件枚本台杯冊匹頭羽席泊回度歳才円点階号番部皿箱袋組食着足時分秒日週月年割倍"
COUNTERS += "問両曲缶室晩"
THINGS = (
    r"(?![ -]?(?:%|(?:people|person|guest|adult|kid|child|children|of us|pax|percent|dollar|more"
    r"|sec|second|min|minute|hour|hr|day|night|week|month|year|men|women)\b"
    r"|\w+ (?:street|road|avenue)\b|(?:business|working|calendar) )"
    r"| (?!(?:work|sound|suit|seem|look|thank|cheer|perhap|let|tue|wed|thur|\w+day)s\b)"
    r"[a-z]{2,}[^\Wsiu]s\b)"
)
"""Follows a number that is to be an hour or a day, and so mustn't be counting something."""

_SMALL = re.findall(
    r"\w+",
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""",
)
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORDS = {word: value for value, word in enumerate(_SMALL)}
_WORDS |= {word: 20 + 10 * index for index, word in enumerate(_TENS)}
_TENS += ["fourty", "ninty"]
_WORDS |= {"fourty": 40, "ninty": 90}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= by_word({"trillion": 10**12, "lakh|lac": 10**5, "crore|krore|koti": 10**7})
# "Second" is left as a word: only what surrounds it tells the 22nd from a 20-second timer.
_ORDINALS = {"first": 1, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_ORDINALS |= {f"{word}th".replace("yth", "ieth"): n for word, n in (_WORDS | _SCALES).items()}

DIGIT_WORD = either(_SMALL[1:10])
BELOW_100 = rf"(?:{either(_TENS)}(?:(?:[ -]?| - ){DIGIT_WORD})?|{either(_SMALL)})\b"
_SCALE = rf"{either(_SCALES)}s?\b"
_ENGLISH = (
    rf"\b(?:(?:(?P<tens>{either(_TENS)})[ -])?(?P<ordinal>{either(_ORDINALS)})(?=s?\b)"
    rf"|(?:{BELOW_100}(?: point(?: {DIGIT_WORD}| zero){{1,3}})?"
    rf"|(?:(?:{BELOW_100}|\d\d?) and (?:a )?)?(?:half|(?:a )?quarter)(?: of)?(?: a)?|a"
    rf"|(?<![.,:/])\d{{1,15}}(?:\.\d{{1,9}})?)(?:[ -]{_SCALE}){{1,3}}"
    rf"(?:(?:,| and)? {BELOW_100}(?:[ -]{_SCALE}){{1,2}}|(?: and)? {BELOW_100}(?= )){{0,8}}?"
    rf"(?:(?: and)? {BELOW_100})?(?!(?:(?:,| and)? {BELOW_100})?[ -]{_SCALE})"
    rf"|{BELOW_100}"
    rf"|(?<!\d )(?<!couple )(?<!several )(?<!few )(?<! of )hundred(?: and {BELOW_100})?\b)"
)
# "One" and 一 often count nothing, and 十分 is also "enough".
_IDIOMS = (
    r"\b(?:no|this|that|which|any|every|each|the|the \w+|a \w+|another) one\b"
    r"(?! (?:hour|min|day|week|o.?clock|[ap]\.? ?m\b|thirty|fifteen|forty))"
    r"|\bone (?:moment|more(?! (?:hour|min|day|week))|thing|question|last|of (?:the|my|your)"
    r"|may|might|can|should|must)\b"
    r"|\bone sec(?:ond)?,|\b(?:wait|hold on|hang on|just|give me),? (?:one|a) sec"
    r"|一人(?:っ子|暮らし)"
    r"|もう[一1](?:度|回|つ)|一(?:両日|番|度|部|時[停的中保預期金])|[一1]つ(?:質問|聞)|[一1][日年晩]中"
    r"|(?<=[^月][のない])一日(?![間後前半]|[にと]?\d)"
    r"|六本木|[四五八十]日[市町]|三日(?:月(?!曜)|坊主)|五月[雨晴病]|十二分に|五分五分"
    r"|(?:[不で]|もう)十分(?![間後前])|十分(?:な|すぎ|過ぎる|に(?!セット|設定|し|変)|[気注理満楽伝承あ])"
)

KANJI_DIGITS = {digit: str(value) for value, digit in enumerate("〇一二三四五六七八九")}
KANJI_DIGITS["零"] = "0"
_TO_DIGITS = str.maketrans(KANJI_DIGITS | {"点": ".", "・": "."})
_KANJI_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "億": 10**8, "兆": 10**12}
_JAPANESE = (
    r"(?<![\d.])(?:\d[\d.]*+(?=[十百千万億兆])|[〇零一二三四五六七八九十百千])"
    r"(?:(?<=[十百千万億兆])\d[\d.]*+|[〇零一二三四五六七八九十百千万億兆]"
    r"|[点・](?=[〇零一二三四五六七八九]))*+"
)

_KANA_NUMERALS = by_word(
    {"ぜろ|ゼロ|れい": "〇", "いち|いっ": "一", "に": "二", "さん": "三", "よん|よ": "四"}
    | {"ご": "五", "ろく|ろっ": "六", "なな|しち": "七", "はち|はっ": "八", "きゅう|く": "九"}
    | {"じゅう|じゅっ|じっ": "十", "ひゃく|びゃく|ぴゃく": "百", "せん|ぜん": "千"}
    | {"まん": "万", "おく": "億", "てん": "点"}
)
_KANA_COUNTERS = by_word(
    {"にん": "人", "めい": "名", "ふん|ぷん": "分", "びょう": "秒", "じかん": "時間", "じ": "時"}
    | {"じはん": "時半", "じかんはん": "時間半", "ふんかん|ぷんかん": "分間", "えん": "円"}
    | {"にち": "日", "にちかん": "日間", "しゅうかん": "週間", "かげつ": "ヶ月", "がつ": "月"}
    | {"ねん": "年", "はく|ぱく": "泊", "まい": "枚", "さい": "歳"}
)
_KANA_WORDS = by_word(
    {"ひとり": "一人", "ふたり": "二人", "しがつ": "四月", "ついたち": "一日", "ふつか": "二日"}
    | {"みっか": "三日", "よっか": "四日", "なのか": "七日", "むいか": "六日", "ようか": "八日"}
    | {"ここのか": "九日", "とおか": "十日", "はつか": "二十日", "いつか": "五日", "ひとつ": "一つ"}
    | {"ふたつ": "二つ", "みっつ": "三つ", "よっつ": "四つ", "いつつ": "五つ", "むっつ": "六つ"}
    | {"ななつ": "七つ", "やっつ": "八つ", "ここのつ": "九つ", "ひと月": "一ヶ月"}
)
_KANA_PIECES = _KANA_NUMERALS | _KANA_COUNTERS | _KANA_WORDS
_ORDINARY_WORD = "よ|く|いつか|まん|おく|ぜん|れい|まんえん|れいねん|てん"
_KANA_PIECE = either(_KANA_PIECES)
_UNMISTAKABLE = "(?:ひとり|ふたり|ついたち|ふつか|みっか|はつか|ひとつ|ふたつ|みっつ|よっつ|ひと月)"
_KANA = (
    rf"(?:(?<![ぁ-ゖ{KANJI}])|(?<=[のはでをとがらやゃ時分日月年朝昼夜晩前後人供曜])|(?<=ごご)"
    rf"|(?<=ごぜん)|(?<=あした)|(?<=きょう)|(?<=よる)|(?<=あさ)|(?<=ようび))(?!ごご|ごぜん)"
    rf"{_KANA_PIECE}{{1,24}}(?=[^ぁ-ゖ]|$|[のはでをとがにもか]|だ(?!さ)|くだ|まで|ごろ|[くぐ]らい|ほど|さま|お)"
    rf"|{_UNMISTAKABLE}"
)

# Only everyday fractions are read. The pieces of any other have no value: see `modifiers.py`.
_FRACTION = (
    r"(?<![\d./:])(?:(?P<whole>\d{1,3})(?:[ -]and[ -]|と| (?=\d[⁄/])|(?=\d⁄)))?"
    r"(?:(?P<top>\d)[⁄/](?P<bottom>[2-9]|10)(?![/\d])"
    r"|(?<![時分間])(?P<ja_bottom>[2-9]|10)分の(?P<ja_top>\d)(?![\d.時分秒日人名])"
    r"|(?:(?P<count>an?|\d)[ -]+)?(?P<part>half|quarters?|(?:[3-9]|10)ths?)\b(?![ -](?:past|to)\b))"
)


def with_digits(folded: Folded) -> Folded:
    """The text with 二十五 and twenty-five as 25, and third as 3th, keeping the offsets."""
    if "," in folded.text:
        grouped = r"(?<![\d,.])\d{1,3}(?:,\d{3})++(?!\d)"
        folded = rewrite(folded, grouped, lambda match: match[0].replace(",", ""))
    if not folded.text.isascii():
        folded = rewrite(rewrite(folded, _KANA, _from_kana), _JAPANESE, _from_kanji)
    if regex("[a-z]{3}").search(folded.text):
        folded = rewrite(folded, _ENGLISH, _from_english)
        folded = rewrite(folded, rf"\b{either(_SMALL)}(?=ish\b)", lambda m: str(_WORDS[m[0]]))
        folded = rewrite(folded, r"(?<=\d) point(?: \d\b| oh\b)+|(?<=\d) point \d+", _from_point)
    if regex("[/⁄]|分の|half|quarter|th").search(folded.text):
        folded = rewrite(folded, _FRACTION, _from_fraction)
    return rewrite(folded, r"(?:\b(?:minus|negative) |マイナス|負の|−|^- )(?=\d)", lambda _: "-")


def plain(number: float) -> int | float:
    return int(number) if number == int(number) else number


def is_idiom(text: str, position: int) -> bool:
    """Whether the numeral at `position` is part of a set phrase, as in もう一度."""
    if text[position] not in "ao1一三四五六八十":
        return False
    nearby = regex(_IDIOMS).finditer(text, max(position - 20, 0), position + 16)
    return any(idiom.start() <= position < idiom.end() for idiom in nearby)


def english_number(words: str) -> int | float:
    whole, _, decimals = words.partition(" point ")
    if decimals:
        digits = [str(_WORDS.get(word, f" {word}")) for word in decimals.split()]
        return english_number(f"{english_number(whole)}.{''.join(digits)}")
    groups: list[float] = []
    for word in regex(rf"{either(_TENS)}|[\w.]+").findall(words):
        if scale := _SCALES.get(word.removesuffix("s")):
            # A scale multiplies all that is smaller: the 234 of "one million 234 thousand".
            smaller = [group for group in groups if group < max(scale, 100)] or groups
            groups = [*groups[: len(groups) - len(smaller)], (sum(smaller) or 1) * scale]
        elif word[0].isdigit() or word in _WORDS or word in ("half", "quarter"):
            groups.append(float({"half": 0.5, "quarter": 0.25, **_WORDS}.get(word, word)))
    return plain(round(sum(groups), 6))


def japanese_number(numeral: str) -> str | None:
    """In digits, or None if it isn't one number, as 二三十 (twenty or thirty) isn't."""
    digits = numeral.translate(_TO_DIGITS)
    if regex(r"\d+(?:\.\d+)?").fullmatch(digits):
        return digits
    total = group = 0.0
    if regex(r"(?<![点・])[一二三四五六七八九]{2}").search(numeral) or digits.count(".") > 1:
        return None
    limits = [10**4, 10**16]  # Scales must fall, within a group of four digits and between groups.
    for amount, scale in regex(r"(?=.)(\d*\.?\d+)?\.?([十百千万億兆]?)").findall(digits):
        size = _KANJI_SCALES.get(scale, 1)
        large = size >= 10**4
        if size >= limits[large] or (large and not (group or amount)):
            return None
        if large:
            total, group, limits = total + (group + float(amount or 0)) * size, 0, [10**4, size]
        else:
            group, limits[0] = group + float(amount or bool(scale)) * size, size
    return str(plain(round(total + group, 6)))


def _from_english(match: re.Match[str]) -> str | None:
    if match["ordinal"]:
        return f"{_WORDS.get(match['tens'], 0) + _ORDINALS[match['ordinal']]}th"
    if match[0] == "one" and is_idiom(match.string, match.start()):
        return None
    if match[0].endswith("dozen") and precedes(" and a", match.string, match.end()):
        return None  # The half would be half a dozen.
    return str(_WORDS[match[0]] if match[0] in _WORDS else english_number(match[0]))


def _from_point(match: re.Match[str]) -> str:
    return match[0].replace("point", ".").replace("oh", "0").replace(" ", "")


def _from_kanji(match: re.Match[str]) -> str | None:
    text, (start, end) = match.string, match.span()
    counted = precedes(f"[{COUNTERS}つ]|[ヶかカケ箇]月|.曜", text, end)
    in_a_word = follows(f"(?![時間月])[{KANJI}]", text, start) or precedes(f"[{KANJI}]", text, end)
    if (in_a_word and not counted and match[0][0] not in "0123456789") or len(match[0]) > 32:
        return None  # 健一, 千葉.
    if follows("[数何]", text, start) or is_idiom(text, start):
        return None
    digits = japanese_number(match[0])
    rough = digits and len(match[0]) == 2 and digits in "123456789" and "十" not in match[0]
    return "~".join(digits) if digits and rough else digits  # 二三分 is two or three minutes.


def _from_kana(match: re.Match[str]) -> str | None:
    """These syllables are in every sentence, so a numeral needs a counter, a scale or silence."""
    text, (start, end) = match.string, match.span()
    pieces = regex(_KANA_PIECE).findall(match[0])
    if len(pieces) > 1 and pieces[-1] in ("に", "ご") and pieces[-2] not in _KANA_NUMERALS:
        suffix = {"に": "に", "ご": "後"}[pieces.pop()]  # さんじに, ごふんご.
    else:
        suffix = ""
    kanji = "".join(_KANA_PIECES[piece] for piece in pieces)
    after_digit = follows(r"\d", text, start)
    if after_digit != (pieces[0] in _KANA_COUNTERS) or regex(_ORDINARY_WORD).fullmatch(match[0]):
        return None
    if regex("[一二三四五六七八九]{2}").search(kanji):  # いちご isn't 15.
        return None
    if len(pieces) > 1 or after_digit or regex(_UNMISTAKABLE).match(match[0]):
        return kanji + suffix
    alone = not start and precedes(
        r"(?<!っ)(?:です|で|でお願いします|かな)?[ -/。、!?]*$", text, end
    )
    return kanji if alone or (match[0] in _KANA_WORDS and follows("月の?", text, start)) else None


def _from_fraction(match: re.Match[str]) -> str | None:
    text, whole, count = match.string, match["whole"], match["count"] or ""
    if part := match["part"]:
        top = int(count) if count.isdigit() else 1
        bottom = {"h": 2, "q": 4}.get(part[0]) or int(part.rstrip("ths"))
        # "A third" and "half" are fractions only after "and": a third timer, half seven.
        counted = count.isdigit() or (count and precedes(" of an? ", text, match.end()))
        meant = "and" in match[0] or bool(counted and (top > 1) == part.endswith("s"))
    else:
        top, bottom = map(int, filter(None, match.group("top", "bottom", "ja_top", "ja_bottom")))
        measures = r" ?(?:of |an? |h(?:ou)?r|h\b|min|day\b|cup|時間)"  # Otherwise 1/2 is a date.
        meant = "/" not in match[0] or precedes(measures, text, match.end())
        meant = meant or bool(whole and text.isascii())
    if not meant or top >= bottom:
        return None
    return f"{int(whole or 0) + top / bottom:.15f}".rstrip("0").rstrip(".")
