"""Tokenizing and understanding: the stages that need nothing from the session."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dialogue.api.values import Catalog, Token, Understanding
from dialogue.language import guess_language

Call = Callable[..., Awaitable[Any]]
"""Takes a plugin's name, a hook's name and the hook's arguments."""


class Query(NamedTuple):
    """All that understanding depends on, so that it can be done ahead of the final."""

    text: str
    lang: str
    lang_options: tuple[str, ...]

    @classmethod
    def of(
        cls, text: str, stated: str | None, languages: Sequence[str], current: str | None
    ) -> "Query":
        if lang := stated_language(stated, languages):
            return cls(text, lang, (lang,))
        lang, options = guess_language(text, languages, current)
        return cls(text, lang, tuple(options))


@dataclass(frozen=True)
class Analysis:
    lang: str
    tokens: list[Token] = field(default_factory=list)
    understanding: Understanding = field(default_factory=Understanding)


def stated_language(tag: str | None, languages: Sequence[str]) -> str | None:
    """`en` for en-US, if the bot speaks it."""
    code = (tag or "").lower().replace("_", "-").partition("-")[0]
    return code if code in languages else None


async def tokenize(
    text: str, lang: str, tokenizers: Mapping[str, Catalog], call: Call
) -> list[Token] | None:
    """Ask the language's own tokenizers, and then any that take every language."""
    own = [name for name, c in tokenizers.items() if lang in c.tokenizers or not c.tokenizers]
    general = [name for name, c in tokenizers.items() if "*" in c.tokenizers and name not in own]
    for name in own + general:
        tokens: list[Token] | None = await call(name, "tokenize", text=text, lang=lang)
        if tokens is not None:
            return tokens
    return None


async def analyse(
    query: Query, tokenizers: Mapping[str, Catalog], understanders: Sequence[str], call: Call
) -> Analysis:
    text, lang, options = query
    tokens = await tokenize(text, lang, tokenizers, call) or []
    for name in understanders:
        understanding = await call(
            name, "understand", text=text, lang=lang, tokens=tokens, lang_options=options
        )
        if understanding is not None:
            chosen, understanding.lang = understanding.lang, None
            return Analysis(chosen if chosen in options else lang, tokens, understanding)
    return Analysis(lang, tokens)
