"""The language of a row, however it is written, or by its script where the file doesn't say."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_NAMES = {
    **dict.fromkeys(["japanese", "日本語", "jp", "jpn"], "ja"),
    **dict.fromkeys(["english", "英語", "eng"], "en"),
}
_HIRAGANA = re.compile("[ぁ-ゖ]")
_JAPANESE = re.compile("[ぁ-ゖァ-ヺ々\u3400-\u9fff\uff66-\uff9f\U00020000-\U0003134f]")
_TWO_WORDS = re.compile(r"[A-Za-z],? [A-Za-z]")
_OTHER_SCRIPT = re.compile("[\u0400-\u0dff\u0e01-\u0e3a\uac00-\ud7a3]{3}")


@lru_cache(maxsize=256)
def language_code(written: str) -> str:
    """`ja` for ja-JP, JA or 日本語. Raises ValueError if it isn't a language."""
    code = re.split("[-_]", unicodedata.normalize("NFKC", written).strip().lower())[0]
    code = _NAMES.get(code, code)
    if not re.fullmatch("[a-z]{2,3}", code):
        raise ValueError(f"{written!r} is not a language code such as ja or en")
    return code


def evident_language(text: str) -> str | None:
    """Japanese or English, or None for a text such as "OK" or "3" that could be either."""
    if _JAPANESE.search(text):
        # "a table in 東京" is English, and "Let It Beをかけて" is not.
        english = not _HIRAGANA.search(text) and len(_TWO_WORDS.findall(text)) >= 2
        return "en" if english else "ja"
    if _OTHER_SCRIPT.search(text):
        raise ValueError(
            "can't tell this text's language. State it in the file, or set `lang` (--lang)"
        )
    return "en" if _TWO_WORDS.search(text) else None


def settle_languages(texts: Sequence[str], known: Sequence[str]) -> list[str]:
    """Give each row whose language is "" one that the file's other rows have."""
    counts = Counter(filter(None, known))
    usual = max(counts, key=counts.__getitem__, default="en")
    latin = "en" if "en" in counts else usual
    return [
        lang or (latin if re.search("[A-Za-z]", text) else usual)
        for text, lang in zip(texts, known, strict=True)
    ]
