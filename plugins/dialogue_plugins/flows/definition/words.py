"""The small words of words.toml, with those that a bot adds."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from dialogue.text import KANA, KANJI

_LETTER = rf"[^\W{KANA}{KANJI}]"
# Japanese has no spaces, so only two letters of another script make the inside of a word.
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"


class Words:
    """Every text here is folded."""

    def __init__(self) -> None:
        languages = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
        self.sources: dict[str, list[str]] = defaultdict(list)
        for words in languages.values():
            for name, source in words.items():
                self.sources[name].append(source)
        self._patterns: dict[str, re.Pattern[str]] = {}

    def extend(self, name: str, patterns: Iterable[re.Pattern[str]]) -> None:
        """Raises `re.error` if they can't be joined to the others, as one with flags can't."""
        self.sources[name] += [pattern.pattern for pattern in patterns]
        self._patterns[name] = self._joined(name)

    def __getitem__(self, name: str) -> re.Pattern[str]:
        if name not in self._patterns:
            self._patterns[name] = self._joined(name)
        return self._patterns[name]

    def _joined(self, name: str) -> re.Pattern[str]:
        return re.compile(f"{_EDGE}(?:{'|'.join(self.sources[name])}){_EDGE}", re.IGNORECASE)

    def only(self, name: str, text: str) -> bool:
        """Whether the text has nothing but such words."""
        return not self[name].sub("", text).strip()
