"""What the readers of recognisers' output share."""

import re
from collections.abc import Sequence

from dialogue.messages import ALTERNATIVES_USED, Alternative
from dialogue.text import KANA, KANJI
from dialogue_plugins.voice.interfaces import NOTHING, Hypothesis

_SPACE_IN_JAPANESE = re.compile(f"(?<=[{KANA}{KANJI}]) (?=[{KANA}{KANJI}])")


def best_of(ranked: Sequence[Alternative], confidence: float | None = None) -> Hypothesis:
    """The final for an n-best list."""
    if not ranked:
        return NOTHING
    alternatives = ranked[:ALTERNATIVES_USED] if len(ranked) > 1 else ()
    return Hypothesis(ranked[0].text, confidence=confidence, alternatives=alternatives)


def respace(words: str) -> str:
    """Recognisers put a space between all words, even Japanese ones."""
    return _SPACE_IN_JAPANESE.sub("", " ".join(words.split()))
