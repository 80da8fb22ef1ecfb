"""How Japanese words sound, so that a recogniser's homophone still finds a listed value."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import islice, product

from dialogue import Token
from dialogue.text import KANJI
from dialogue_plugins.entities.patterns import regex
from dialogue_plugins.entities.spelling import TO_KATAKANA

_LONG_VOWEL = (
    "(?<=[オコゴソゾトドノホボポモヨョロ])[ウオ]|(?<=[エケゲセゼテデネヘベペメレ])[イエ]"
    "|(?<=[クグスズツヌフブプムユュル])ウ"
)
_SAME_SOUND = str.maketrans("ヂヅヲ", "ジズオ")
_MOST_READINGS = 64


def sound(reading: str) -> str:
    """One spelling for readings that sound alike, such as オオノ, オウノ and オーノ."""
    return regex(_LONG_VOWEL).sub("ー", reading.translate(_SAME_SOUND))


def reading_of(token: Token) -> str:
    spelt = token.text.replace(" ", "").translate(TO_KATAKANA)
    # Kana is its own reading; the dictionary would read the は of a split-up name as ワ.
    return spelt if spelt != token.text and not _has_kanji(spelt) else token.reading or spelt


def readings_of(token: Token) -> list[str]:
    """The tokenizer's reading, and the dictionary's others where that is missing or a guess.

    It is a guess for a lone kanji: 内下 is no word, so it is split and read as ウチシタ.
    """
    if not _has_kanji(token.text) or (token.reading and len(token.text) > 1):
        return [reading_of(token)]
    return [reading_of(token), *_dictionary_readings(token.text)]


def _has_kanji(text: str) -> bool:
    return bool(regex(f"[{KANJI}]").search(text))


@lru_cache(maxsize=4096)
def _dictionary_readings(word: str) -> tuple[str, ...]:
    readings = _dictionary()(word)
    if readings or len(word) == 1:
        return readings or (word.translate(TO_KATAKANA),)
    by_character = product(*map(_dictionary_readings, word))
    return tuple(map("".join, islice(by_character, _MOST_READINGS)))


@cache
def _dictionary() -> Callable[[str], tuple[str, ...]]:
    from sudachipy import Dictionary

    dictionary = Dictionary(dict="small")
    return lambda word: tuple(sorted({entry.reading_form() for entry in dictionary.lookup(word)}))
