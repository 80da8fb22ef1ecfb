"""The language of a row, however it is written, or by its script where the file doesn't say."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

_NAMES = {
    "ja": "ja jp jpn japanese 日本語 和文",
    "en": "en eng english 英語 英文 英訳",
    "zh": "zh chinese 中国語 中文",
    "ko": "ko korean 韓国語",
    "vi": "vi vietnamese ベトナム語",
    "pt": "pt portuguese ポルトガル語",
    "es": "es spanish スペイン語",
    "fr": "fr french フランス語",
    "de": "de german ドイツ語",
}
LANGUAGE_NAMES = {name: code for code, names in _NAMES.items() for name in names.split()}
_FOREIGN_WORD = re.compile(r"[^\W\d_a-zA-Z]{2}")
_OTHER_SCRIPTS = ("ko", "ru", "el", "he", "ar", "hi", "th")

Guess = Callable[[str, Sequence[str], str | None], tuple[str, list[str]]]
"""From a text, languages and the current one: the likeliest, and all that it could be in."""


@lru_cache(maxsize=256)
def language_code(written: str) -> str:
    """`ja` for ja-JP, JA or 日本語. Raises ValueError if it isn't a language."""
    code = re.split("[-_]", unicodedata.normalize("NFKC", written).strip().lower())[0]
    code = LANGUAGE_NAMES.get(code, code)
    if not re.fullmatch("[a-z]{2,3}", code):
        raise ValueError(f"{written!r} is not a language code such as ja or en")
    return code


class Detector:
    """Gives a row the language that `guess`, the bot's own detector, would give it as a turn."""

    def __init__(self, guess: Guess, languages: Sequence[str] = ()) -> None:
        self.guess = guess
        # A Japanese bot must still tell English rows apart, to leave them out.
        own = sorted(languages, key=lambda lang: lang != "en")
        self.languages = list(dict.fromkeys([*own, "en", "ja"]))

    def evident(self, text: str) -> str:
        """The language, or "" for a text such as "OK" or "3" that a conversation would decide."""
        lang, options = self.guess(text, self.languages, None)
        other = next((one for one in self.languages if one not in options), None)
        if self.guess(text, self.languages, other)[1][0] == lang:
            return lang
        # One Greek or Cyrillic letter is a unit or part of a smiley.
        if (
            _FOREIGN_WORD.search(text)
            and self.guess(text, ("en", *_OTHER_SCRIPTS), None)[0] != "en"
        ):
            raise ValueError(
                "can't tell this text's language. State it in the file, or set `lang` (--lang)"
            )
        return ""

    def settle(self, texts: Sequence[str], known: Sequence[str]) -> list[str]:
        """Give each text whose language is "" one that the file's other texts have."""
        seen = [lang for lang, _ in Counter(filter(None, known)).most_common()]
        return [
            lang or self.guess(text, seen or self.languages, None)[0]
            for text, lang in zip(texts, known, strict=True)
        ]
