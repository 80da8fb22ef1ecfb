"""What every recogniser's output is turned into."""

import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from dialogue import printable
from dialogue.messages import ALTERNATIVES_USED, Alternative
from dialogue.text import KANA, KANJI

_SPACE_IN_JAPANESE = re.compile(f"(?<=[{KANA}{KANJI}]) (?=[{KANA}{KANJI}])")


class Hypothesis(NamedTuple):
    text: str
    final: bool = True
    lang: str | None = None
    confidence: float | None = None
    alternatives: Sequence[Alternative] = ()


STARTED = Hypothesis("", final=False)
"""Someone has begun to speak."""
NOTHING = Hypothesis("")
"""The utterance is over, and whatever was heard of it is withdrawn."""


def best_of(ranked: Sequence[Alternative], confidence: float | None = None) -> Hypothesis:
    """The final for an n-best list."""
    if not ranked:
        return NOTHING
    alternatives = ranked[:ALTERNATIVES_USED] if len(ranked) > 1 else ()
    return Hypothesis(ranked[0].text, confidence=confidence, alternatives=alternatives)


def respace(words: str) -> str:
    """Recognisers put a space between all words, even Japanese ones."""
    return _SPACE_IN_JAPANESE.sub("", " ".join(words.split()))


def note(message: str) -> None:
    """Tell whoever runs the bridge. Only replies go to stdout."""
    print(printable(message), file=sys.stderr, flush=True)
