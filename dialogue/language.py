"""Which of a bot's languages a text is in, judged by its script."""

import re
from collections.abc import Sequence

from dialogue.text import KANA, KANJI, normal

_LATIN = "a-zà-öø-ɏḀ-ỿ"
_CYRILLIC = "Ѐ-ӿ"
_SCRIPTS = {
    "ja": KANA + KANJI,
    "zh": KANJI,
    "ko": "가-힣",
    "ru": _CYRILLIC,
    "uk": _CYRILLIC,
    "el": "Ͱ-Ͽ",
    "he": "\u05d0-\u05ea",
    "ar": "\u0620-\u064a",
    "hi": "\u0900-\u097f",
    "th": "\u0e00-\u0e7f",
}
_WORD = re.compile(f"(?<![0-9{_LATIN}])[{_LATIN}]{{2,}}")
# Japanese speakers write these too, so they say nothing about the language.
_SHARED_WORD = re.compile(r"o+k+(ay)?|ng|w+|lol|am|pm|[kcm]m|kg|ml|tv|pc|ai")
_PARTICLE_AFTER_LATIN = re.compile(r"[a-z]\W*(を|って|[のがにでとへ](?![ぁ-ゖ]+\W*[a-z]))")


def guess_language(
    text: str, languages: Sequence[str], current: str | None = None
) -> tuple[str, list[str]]:
    """The likeliest language, and every one that the text could be in, `current` first."""
    if text.startswith("/") and current and current in languages:  # A button's payload.
        return current, [current]
    text = normal(text)
    words = sum(not _SHARED_WORD.fullmatch(word) for word in _WORD.findall(text))
    evidence = {lang: _evidence(text, lang, words) for lang in languages}
    best = max(evidence.values())
    options = [lang for lang in languages if evidence[lang] == best]
    if current in options:
        options.sort(key=lambda lang: lang != current)
    if not best:
        return options[0], options[:1]
    if current and current in languages and current not in options and words == best == 1:
        return options[0], [current, *options]  # One Latin word may be just a name.
    return options[0], options


def _evidence(text: str, lang: str, latin_words: int) -> float:
    """Roughly how many words of the text are in the language's script."""
    script = _SCRIPTS.get(lang.partition("-")[0])
    if script is None:
        return latin_words
    letters = len(re.findall(f"[{script}]", text))
    if not letters:
        return 0
    if script == _SCRIPTS["ja"] and _PARTICLE_AFTER_LATIN.search(text):
        return latin_words + letters  # "Let It Beをかけて" is a Japanese sentence.
    # Above 1, since one Latin word among other letters is a name.
    return 1.01 + (letters - 1) / 5
