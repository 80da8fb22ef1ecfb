"""Splitting a text into the terms that values are made of: "Friday", "next week", 7時半, 3日後.

A language lists its terms as patterns, of which the first that matches wins. In a pattern,

    <month>       is a word from the language's table of months, and sets the part `month`
    <day:\\d\\d?>   is digits, which set `day`
    <days=0>      matches nothing, and sets `days`

`dates.py`, `times.py` and `durations.py` give the parts their meaning. These say how to read them:

    unread      there is no value
    relative    counts from an earlier value, and needs one: "that day"
    following   counts from an earlier value, or else from today: "the next day"
    swaps       the day and month may be the other way round: 3/4
    padded      on a 24-hour clock: 07:30
    or_length   may also be a number of days: 3日
    only_shift  moves a date, but is no duration: "the day after"
    loose       its last word may belong to something else: "5 minutes to"
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from dialogue_plugins.entities import english, japanese
from dialogue_plugins.entities.numerals import plain
from dialogue_plugins.entities.patterns import by_word, either, regex

_PART = r"<([a-z_]+)(?:([:=])((?:\(\?<|[^>])+))?>"
_LATIN_START = r"(?:(?<![a-z])(?=[a-z])|(?<!\d)(?=-?\.?\d))"
_LATIN_END = r"(?:(?![a-z\d]|[.:/]\d)|(?<=[a-z])(?=\d))"


@dataclass(slots=True)
class Term:
    kind: str
    start: int
    end: int
    parts: dict[str, Any]


class _Rule:
    def __init__(self, kind: str, notation: str, words: dict[str, dict[str, int]]) -> None:
        self.kind = kind
        self._words = words
        self._groups: list[tuple[str, str, str]] = regex(_PART).findall(notation)
        self.plain = self._expanded(notation, "(?:{})")
        self._capturing = self._expanded(notation, "({})")

    def _expanded(self, notation: str, group: str) -> str:
        def expand(part: re.Match[str]) -> str:
            name, sign, argument = part.groups()
            return group.format(
                {":": argument, "=": ""}[sign] if sign else either(self._words[name])
            )

        return regex(_PART).sub(expand, notation)

    def parts(self, text: str, start: int, ending: str) -> dict[str, Any]:
        match = regex(f"(?:{self._capturing}){ending}").match(text, start)
        assert match
        parts: dict[str, Any] = {}
        for (name, sign, argument), said in zip(self._groups, match.groups(), strict=True):
            if said is not None and sign:
                digits = argument if sign == "=" else regex(" oh? ").sub("0", said)
                parts[name] = plain(float(digits.replace(" ", "")))
            elif said is not None:
                parts[name] = self._words[name][said]
        return parts


def find_terms(text: str) -> list[Term]:
    """The text must be folded, and have its numbers in digits."""
    pattern, rules = _lexer(text.isascii())
    terms = []
    for match in pattern.finditer(text):
        rule, ending = rules[(match.lastindex or 0) - 1]
        terms.append(Term(rule.kind, *match.span(), rule.parts(text, match.start(), ending)))
    return terms


@cache
def _lexer(only_english: bool) -> tuple[re.Pattern[str], list[tuple[_Rule, str]]]:
    """One pattern for all rules, in which an empty group tells which matched."""
    languages = [(english.TERMS, english.WORDS, _LATIN_START, _LATIN_END)]
    if not only_english:
        languages.insert(0, (japanese.TERMS, japanese.WORDS, r"(?![a-z ]|(?<=\d)\d)", ""))
    patterns = []
    rules: list[tuple[_Rule, str]] = []
    for terms, meanings, start, ending in languages:
        words = {name: by_word(table) for name, table in meanings.items()}
        own = [_Rule(kind, notation, words) for kind, notations in terms for notation in notations]
        patterns.append(f"{start}(?:{'|'.join(f'(?:{rule.plain})()' for rule in own)}){ending}")
        rules += [(rule, ending) for rule in own]
    return regex("|".join(patterns)), rules
