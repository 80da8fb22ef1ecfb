"""Rewriting numbers as digits, so that the other finders need only know digits."""

import re
from collections.abc import Callable, Iterator

from dialogue.text import KANJI, Folded
from dialogue_plugins.entities.found import Found

NUMBER = r"(?<![\d.,:/])\d{1,15}(?:\.\d{1,9})?(?![.:/]?\d)"
COUNTERS = "人名個件枚本台杯冊匹頭羽席泊回度歳才円点階号番部皿箱袋組食着足時分秒日週月年割倍"
THINGS = (
    r"(?! ?(?:people|persons?|guests?|adults?|kids?|child|of us|pax|percent|%|dollars?|degrees?"
    r"|sec|min|hours?|hrs?|days?|nights?|weeks?|months?|years?))"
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
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
# "Second" is left as a word: only what surrounds it tells the 22nd from a 20-second timer.
_ORDINALS = {"first": 1, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_ORDINALS |= {f"{_SMALL[value]}th": value for value in (4, 6, 7, 10, 11, *range(13, 20))}
_ORDINALS |= {"twentieth": 20, "thirtieth": 30}

_DIGIT = "|".join(_SMALL[1:10])
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -]?(?:{_DIGIT}))?|{'|'.join(_SMALL)})\b"
_SCALE = f"(?:{'|'.join(_SCALES)})"
_ENGLISH = re.compile(
    rf"\b(?:(?:(twenty|thirty)[ -])?({'|'.join(_ORDINALS)})"
    rf"|(?:(?:{_BELOW_100}|(?:half )?a|{NUMBER})[ -]{_SCALE}(?: {_SCALE})?"
    rf"(?:(?: and)? {_BELOW_100}(?: {_SCALE}){{0,2}}(?<=[dn])){{0,6}}(?:(?: and)? {_BELOW_100})?"
    rf"|{_BELOW_100}))\b",
    re.ASCII,
)
# "One" and 一 often count nothing.
_NOT_A_COUNT = re.compile(
    r"\b(?:no|this|that|which|any|every|each|the|the \w+|a \w+|another) one\b(?! (?:hour|min|day))"
    r"|\bone (?:moment|more(?! (?:hour|min))|sec|thing|question|last|of (?:the|my|your))\b"
    r"|\bone second,|一人(?:っ子|暮らし)|もう[一1](?:度|回|つ)"
    r"|一(?:番|度|部|時停止|時的)|[一1]つ(?:質問|聞)"
    r"|六本木|[四五八十]日[市町]",
    re.ASCII,
)

_KANJI_DIGITS = {digit: str(value) for value, digit in enumerate("〇一二三四五六七八九")}
_TO_DIGITS = str.maketrans(_KANJI_DIGITS | {"零": "0", "点": "."})
_KANJI_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "億": 10**8}
_JAPANESE = re.compile(
    r"(?<![\d.])(?:\d[\d.]*+(?=[十百千万億])|[〇零一二三四五六七八九十百千])"
    r"(?:(?<=[十百千万億])\d++|[〇零一二三四五六七八九十百千万億]|点(?=[〇一二三四五六七八九]))*+"
)
_KANJI = re.compile(f"[{KANJI}]")
_KANA_WORDS = {"ひとり": "1人", "ふたり": "2人", "ついたち": "1日", "はつか": "20日"}
_KANA_WORDS |= {"ふつか": "2日", "みっか": "3日", "よっか": "4日"}
_KANA_WORDS |= {
    f"{stem}つ": f"{value}つ"
    for value, stem in enumerate(re.findall(r"\w+", "ひと ふた みっ よっ いつ むっ なな やっ"), 1)
    if stem != "いつ"
}
_KANA_DIGITS = {"いち": "一", "いっ": "一", "に": "二", "さん": "三", "よん": "四", "よ": "四"}
_KANA_DIGITS |= {"ご": "五", "ろく": "六", "ろっ": "六", "なな": "七", "しち": "七", "はち": "八"}
_KANA_DIGITS |= {"はっ": "八", "きゅう": "九", "く": "九", "じゅう": "十", "じゅっ": "十"}
_KANA_COUNTERS = {"にん": "人", "ふん": "分", "ぷん": "分", "びょう": "秒", "じかん": "時間"}
_KANA_COUNTERS |= {"じはん": "時半", "じ": "時", "ぜろ": "〇", "ゼロ": "〇"}
_KANA_PIECE = re.compile("|".join(sorted(_KANA_DIGITS | _KANA_COUNTERS, key=len, reverse=True)))
# These syllables are in every sentence, so they count only as the whole of a short answer.
_KANA = re.compile(
    rf"{'|'.join(_KANA_WORDS)}|(?<=\d)(?:にん|[ふぷ]ん|びょう|じかん|じはん|じ(?!ゃ))"
    rf"|^(?![よく]\W*$)(?:{_KANA_PIECE.pattern})+(?=(?:です|で|でお願いします)?\W*$)"
)

_TIDYING = re.compile(
    r"(?P<grouped>(?<![\d,.])\d{1,3}(?:,\d{3})+(?!\d))"
    r"|(?P<point>(?<=\d) point(?: \d\b)+)"
    r"|(?P<half>(?<=\d) and (?:a|1) half\b)"
    r"|(?P<fraction>(?:(?<=\d) ?)?(?:1[⁄/][24]|3[⁄/]4)(?:(?<=⁄.)|(?= ?(?:h|min|時間))))"
    r"|(?P<minus>(?:\b(?:minus|negative) |マイナス|−)(?=\d))",
    re.ASCII,
)
_COUNT = re.compile(
    rf"(?<![a-z\d.:/#-])(?<!\d[,~〜])(-?\d{{1,15}}(?:\.\d{{1,9}})?)"
    rf"(?![.:/,~〜-]?\d|(?!kg|km|cm|g\b|ml)[a-z])(?:[{COUNTERS}]|つ)?"
)


def with_digits(folded: Folded) -> Folded:
    """The text with 二十五 and twenty-five as 25, and third as 3th, keeping the offsets."""
    if not folded.text.isascii():
        folded = _rewrite(folded, _KANA, _from_kana)
    for pattern, convert in (_ENGLISH, _from_english), (_JAPANESE, _from_kanji):
        folded = _rewrite(folded, pattern, convert)
    return _rewrite(folded, _TIDYING, _tidied)


def find_numbers(text: str) -> Iterator[Found]:
    for match in _COUNT.finditer(text):
        if not _is_idiom(match):
            yield Found("number", *match.span(), (plain(float(match[1])),))


def plain(number: float) -> int | float:
    return int(number) if number == int(number) else number


def _rewrite(
    folded: Folded, pattern: re.Pattern[str], convert: Callable[[re.Match[str]], str | None]
) -> Folded:
    text, starts, ends = folded
    for match in reversed(list(pattern.finditer(text))):
        if (new := convert(match)) is not None:
            start, end = match.span()
            text = text[:start] + new + text[end:]
            starts = starts[:start] + [starts[start]] * len(new) + starts[end:]
            ends = ends[:start] + [ends[end - 1]] * len(new) + ends[end:]
    return Folded(text, starts, ends)


def _is_idiom(match: re.Match[str]) -> bool:
    if match[0][0] not in "o1一四五六八十":
        return False
    nearby = _NOT_A_COUNT.finditer(match.string, max(match.start() - 20, 0), match.end() + 12)
    return any(idiom.start() <= match.start() < idiom.end() for idiom in nearby)


def _from_english(match: re.Match[str]) -> str | None:
    if match[2]:
        return f"{_WORDS.get(match[1], 0) + _ORDINALS[match[2]]}th"
    if match[0] == "one" and _is_idiom(match):
        return None
    total = group = 0.0
    for word in re.findall(rf"{'|'.join(_TENS)}|[\w.]+", match[0]):
        if word not in _SCALES:
            group += float(word) if word[0].isdigit() else _WORDS.get(word, 0)
        elif _SCALES[word] < 1000:
            group = (group or 1) * _SCALES[word]
        else:
            total, group = total + (group or 1) * _SCALES[word], 0
    return str(plain((total + group) / (2 if match[0].startswith("half") else 1)))


def _from_kanji(match: re.Match[str]) -> str | None:
    before = match.string[match.start() - 1 : match.start()]
    after = match.string[match.end() : match.end() + 1]
    counted = bool(after) and after in COUNTERS + "つ"
    in_a_word = not counted and (_KANJI.match(before) or _KANJI.match(after))  # 健一, 千葉.
    if in_a_word or before in ("数", "何") or len(match[0]) > 24 or _is_idiom(match):
        return None
    digits = match[0].translate(_TO_DIGITS)
    if digits in "123456789" and len(digits) == 2:  # 二三分 is two or three minutes.
        return "~".join(digits)
    if digits.isdigit():
        return digits
    total = group = 0.0
    for amount, scale in re.findall(r"(\d+(?:\.\d+)?)?([十百千万億]?)", digits):
        size = _KANJI_SCALES.get(scale, 1)
        if size < 10**4:
            group += float(amount or bool(scale)) * size
        else:
            total, group = total + (group + float(amount or 0)) * size, 0
    return str(plain(round(total + group, 9)))


def _from_kana(match: re.Match[str]) -> str | None:
    pieces = _KANA_DIGITS | _KANA_COUNTERS
    kanji = _KANA_WORDS.get(match[0]) or _KANA_PIECE.sub(lambda piece: pieces[piece[0]], match[0])
    return None if re.search("[一二三四五六七八九]{2}", kanji) else kanji  # いちご isn't 15.


def _tidied(match: re.Match[str]) -> str:
    if match["fraction"]:
        part = str(int(match[0][-3]) / int(match[0][-1]))
        return part[1:] if match.string[: match.start()][-1:].isdigit() else part
    if match["half"] or match["minus"]:
        return ".5" if match["half"] else "-"
    return re.sub("[ ,]", "", match[0]).replace("point", ".")
