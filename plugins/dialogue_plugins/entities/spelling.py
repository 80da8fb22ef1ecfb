"""Digits and letters as they are spoken: ゼロキューゼロ, "oh nine oh", "B as in bravo"."""

import re
from typing import NamedTuple

from dialogue.text import Folded, fold
from dialogue_plugins.entities.numerals import (
    BELOW_100,
    DIGIT_WORD,
    KANJI_DIGITS,
    english_number,
    japanese_number,
)
from dialogue_plugins.entities.patterns import by_word, either, precedes, regex

TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}

_KANA_DIGITS = by_word(
    {"ぜろ|れい|れー|まる": "0", "いち": "1", "に|にー|にい": "2", "さん": "3", "よん|しー": "4"}
    | {"ご|ごー|ごお|ごう": "5", "ろく": "6", "なな|しち": "7", "はち": "8", "きゅう|きゅー": "9"}
)
_KANA_LETTERS = (
    "エー|エイ ビー シー ディー|デー イー エフ ジー エイチ|エッチ アイ ジェー|ジェイ "
    "ケー|ケイ エル エム エヌ オー ピー キュー アール エス ティー ユー ブイ|ヴィー "
    "ダブリュー|ダブリュ エックス ワイ ゼット"
)
_ALPHABET = (
    "alpha|alfa bravo charlie delta echo foxtrot golf hotel india juliet|juliett kilo lima mike "
    "november oscar papa quebec romeo sierra tango uniform victor whiskey|whisky x-ray|xray "
    "yankee zulu|zed|zee"
)
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
# シー is C, but キュー is 9 far more often than Q.
_JAPANESE = (
    {word.translate(TO_KATAKANA): digit for word, digit in _KANA_DIGITS.items()}
    | by_word(dict(zip(_KANA_LETTERS.split(), _LETTERS, strict=True)))
    | _KANA_DIGITS
    | KANJI_DIGITS
    | {"キュー": "9", "○": "0", "◯": "0"}
)
_ENGLISH = by_word(dict(zip(_ALPHABET.split(), _LETTERS, strict=True)))
_ENGLISH |= {"oh": "0", "nought": "0", "naught": "0", "niner": "9"}

_SYMBOL = (
    r"(?P<kanji>[一二三四五六七八九]?[十百千](?:[一二三四五六七八九]?[十百])*+[一二三四五六七八九]?)"
    rf"|(?P<japanese>{either(_JAPANESE)})(?!ざ|つ|(?<=にい)ち)"
    r"|(?<![a-z\d])(?<![a-z]['’])(?:(?P<times>double|triple|treble)[ -])?(?:(?:capital|letter) )?"
    r"(?:(?P<explained>[a-z]),? (?:as in|like|for) (?P=explained)[a-z]+"
    rf"|(?P<number>{DIGIT_WORD} (?:hundred|thousand)"
    rf"(?: and {BELOW_100}| (?!{DIGIT_WORD}\b){BELOW_100})?|{BELOW_100})"
    rf"|(?P<word>{either(_ENGLISH)})|(?P<written>[a-z]*+\d[a-z\d]*+|[a-z]++))"
    r"(?![a-z\d]|['’][a-z])"
)
_HYPHEN = r"[-ー−‐–―の]|ハイフン|\b(?:dash|hyphen)\b"
_PAUSE = r"[ ,、・().]|\b(?:u[mh]+|erm?|(?:and )?then)\b|えー*っ?と|えー|あのー?"


class Symbol(NamedTuple):
    text: str
    """Digits, lower-case letters or a hyphen."""
    start: int
    end: int
    said: str


def find_runs(text: str) -> list[list[Symbol]]:
    """Each unbroken run of digits and letters, with offsets into the text."""
    folded = fold(text, punctuation=True)
    runs: list[list[Symbol]] = []
    end, shouted = 0, text.isupper()
    for match in regex(_SYMBOL).finditer(folded.text):
        start, stop = folded.span(*match.span())
        if not (written := _written(match, text[start:stop], shouted=shouted)):
            continue
        gap = folded.text[end : match.start()]
        if not runs or not regex(f"(?:{_HYPHEN}|{_PAUSE}){{0,8}}").fullmatch(gap):
            runs.append([])
        elif regex(_HYPHEN).search(regex(_PAUSE).sub(" ", gap)):
            runs[-1].append(Symbol("-", runs[-1][-1].end, start, gap))
        runs[-1].append(Symbol(written, start, stop, match[0]))
        end = match.end()
    return [run for run in (_trimmed(run, text) for run in runs) if run]


def joined(run: list[Symbol]) -> str:
    """Among digits alone, the letter O is a zero."""
    text = "".join(symbol.text for symbol in run)
    spoken = all(symbol.text == "o" or not regex("[a-z]").search(symbol.text) for symbol in run)
    return text.replace("o", "0") if spoken and len(run) > 1 else text


def spelled(text: str) -> Folded:
    """The folded text, with each run of spoken digits and letters written out."""
    folded = fold(text, punctuation=True)
    runs = find_runs(text)
    spoken = {offset for run in runs for offset in range(run[0].start, run[-1].end)}
    cells = [cell for cell in zip(*folded, strict=True) if cell[1] not in spoken]
    for run in runs:
        spans = [(symbol.start, symbol.end) for symbol in run for _ in symbol.text]
        cells += [(character, *span) for character, span in zip(joined(run), spans, strict=True)]
    cells.sort(key=lambda cell: cell[1])
    written = "".join(cell[0] for cell in cells)
    return Folded(written, [cell[1] for cell in cells], [cell[2] for cell in cells])


def _written(match: re.Match[str], raw: str, *, shouted: bool) -> str | None:
    if match["kanji"] or match["japanese"]:
        return japanese_number(match[0]) if match["kanji"] else _JAPANESE[match["japanese"]]
    if match["number"]:
        text = str(english_number(match["number"]))
    else:
        text = match["explained"] or _ENGLISH.get(match["word"]) or match["written"]
    if len(text) > 1 and text.isalpha():  # An ordinary word, unless it looks like initials.
        capitals = raw.isupper() and not (shouted and len(text) > 3)
        capitals = capitals and text not in ("is", "my", "ok")
        if not capitals and (regex("[aeiouy]").search(text) or text in ("hmm", "mm", "pls")):
            return None
    return text * {None: 1, "double": 2}.get(match["times"], 3)


def _trimmed(run: list[Symbol], text: str) -> list[Symbol]:
    """Drop what only sounds like a digit at either end: the に of 1234に, the "oh" of "oh, 5"."""
    kana = [bool(regex("[ぁ-ヺ]").match(symbol.said)) for symbol in run]
    first, last = 0, len(run)
    while last and kana[last - 1] and _is_a_word(run, kana, last - 1, text):
        last -= 1
    if last > 1 and run[0].said in ("に", "ご", "さん") and not kana[1] and run[0].start:
        first = 1  # 田中さんの090, 次に123.
    commas = [text.startswith(",", symbol.end) for symbol in run[:2]]
    if last > 1 and run[0].said == "oh" and commas == [True, False]:
        first = 1
    run = run[first:last]
    while run and run[-1].text == "-":
        run.pop()
    if len(run) > 1 and run[-1].said in ("i", "a") and precedes(" [a-z]{2}", text, run[-1].end):
        run.pop()  # 1234 I think.
    return run[1:] if run and run[0].text == "-" else run


def _is_a_word(run: list[Symbol], kana: list[bool], index: int, text: str) -> bool:
    """Whether the last symbol of a run is a particle, or the start of another word."""
    said, end = run[index].said, run[index].end
    if said in ("に", "ご", "さん") and (not index or not kana[index - 1]):
        return len(run) > 1 or len(text.strip("。です")) > len(said)
    if said in ("に", "ご"):
        return not precedes(r"$|[、。 ,.]|で|の|と|を|が|は|に|番", text, end)
    return said >= "ァ" and precedes("(?!ハイフン|ドット|アット|アンダー)[ァ-ヺ]", text, end)
