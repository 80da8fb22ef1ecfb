"""Phrases and patterns that a generator must not answer, or must not say."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from dialogue_models.data.files import read_lines
from dialogue_models.errors import ModelError
from dialogue_models.generator.vocabulary import plain


@dataclass
class Rules:
    phrases: list[str] = field(default_factory=list)
    patterns: list[re.Pattern[str]] = field(default_factory=list)

    def blocks(self, text: str) -> bool:
        text = unicodedata.normalize("NFKC", text).replace("’", "'").strip()
        if any(pattern.search(text) for pattern in self.patterns):
            return True
        words = _spaced(text)
        return any(phrase in words for phrase in self.phrases)


@dataclass
class BlockList:
    prompts: Rules = field(default_factory=Rules)
    replies: Rules = field(default_factory=Rules)
    exchanges: Rules = field(default_factory=Rules)
    """For replies that are wrong only after some prompts. These see the two, a line each."""

    def blocks(self, prompt: str, reply: str) -> bool:
        exchange = f"{' '.join(prompt.split())}\n{reply}"
        return self.replies.blocks(reply) or self.exchanges.blocks(exchange)


def read_blocklist(path: Path) -> BlockList:
    """A phrase or a /pattern/ a line. Those above any section apply to prompts and replies."""
    blocked = BlockList()
    sections = {f"[{name}]": [rules] for name, rules in vars(blocked).items()}
    section = [blocked.prompts, blocked.replies]
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if not line or line.startswith("#"):
            continue
        if line.startswith("[") and line.endswith("]"):
            section = sections.get(line.lower().replace(" ", ""), [])
            if not section:
                raise ModelError(f"{path}:{number}: the sections are {', '.join(sections)}")
        elif len(line) > 2 and line.startswith("/") and line.endswith("/"):
            try:
                pattern = re.compile(line[1:-1], re.IGNORECASE)
            except re.error as error:
                raise ModelError(f"{path}:{number}: not a regular expression ({error})") from None
            for rules in section:
                rules.patterns.append(pattern)
        elif phrase := _spaced(line):
            for rules in section:
                rules.phrases.append(phrase)
        else:
            raise ModelError(f"{path}:{number}: a phrase needs a letter; write symbols as /{line}/")
    return blocked


def _spaced(text: str) -> str:
    """Plain text with spaces round each Latin word, so that a phrase matches only whole words."""
    return re.sub(r"[0-9a-z\u00df-\u024f]+", r" \g<0> ", re.sub("[ ?]+", " ", plain(text)).strip())
