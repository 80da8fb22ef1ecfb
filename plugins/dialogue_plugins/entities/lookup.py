"""Listed values, found by spelling or by reading, and values that match a pattern."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, pairwise

from dialogue import Token, fold
from dialogue.text import Folded
from dialogue_plugins.entities.found import Found
from dialogue_plugins.entities.patterns import regex
from dialogue_plugins.entities.readings import reading_of, readings_of, sound
from dialogue_plugins.entities.spelling import TO_KATAKANA, Symbol, find_runs, joined

_DASH = r"(?<=[a-zA-Z\d])[ー−‐–―の](?=\d)"
_RUNS_ON = r"[a-z\d]{2}|\d-\d"
_LONGEST_CODE = 24


class Lookup:
    def __init__(
        self, entries: Iterable[tuple[str, Sequence[str]]], split: Callable[[str], list[Token]]
    ) -> None:
        """Each entry is a value and its synonyms. `split` gives their Japanese readings."""
        self._spellings: dict[str, dict[str, None]] = {}
        self._readings: dict[str, dict[str, None]] = {}
        for value, synonyms in entries:
            for spelling in value, *synonyms:
                key = _key(fold(spelling).text)
                self._spellings.setdefault(key, {})[value] = None
                if not key.isascii():
                    reading = sound("".join(map(reading_of, split(spelling))))
                    self._readings.setdefault(reading, {})[value] = None
        self._sorted = {False: sorted(self._spellings), True: sorted(self._readings)}

    def find(self, tokens: Sequence[Token], *, by_reading: bool = False) -> Iterator[Found]:
        """The longest runs of whole tokens that are listed, so that 東京都 doesn't hold 京都."""
        first = 0
        while first < len(tokens):
            following, values = max(self._runs(tokens, first, by_reading), default=(first + 1, ()))
            if values:
                yield Found("choice", tokens[first].start, tokens[following - 1].end, values)
            first = following

    def _runs(
        self, tokens: Sequence[Token], first: int, by_reading: bool
    ) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Where each listed run that starts at `first` ends, and its values."""
        table, listed = self._readings if by_reading else self._spellings, self._sorted[by_reading]
        keys = [""] if listed else []
        for last in range(first, len(tokens)):
            token = tokens[last]
            if by_reading and keys:
                keys = [sound(key + reading) for key in keys for reading in readings_of(token)]
            else:
                keys = [key + _key(token.text) for key in keys]
            keys = [key for key in dict.fromkeys(keys) if _begins_any(key, listed)]
            if not keys:
                return
            # One kana sounds like any particle, and a word on its own has only its usual reading.
            whole = [key for key in keys if key in table and len(key) > by_reading]
            if by_reading and last == first and token.reading:
                whole = [key for key in whole if key == sound(reading_of(token))]
            if whole:
                yield last + 1, tuple({value: None for key in whole for value in table[key]})


def _begins_any(key: str, listed: list[str]) -> bool:
    index = bisect_left(listed, key)
    return index < len(listed) and listed[index].startswith(key)


def find_patterns(patterns: Iterable[re.Pattern[str]], folded: Folded, raw: str) -> Iterator[Found]:
    """What matches a pattern as it is written, or else as it is spoken."""
    text = regex(_DASH).sub("-", folded.text)
    runs = find_runs(raw)
    for pattern in patterns:
        taken: set[int] = set()
        for match in pattern.finditer(text):
            if match[0] and not any(_splits_a_code(text, edge) for edge in match.span()):
                start, end = folded.span(*match.span())
                value = regex(_DASH).sub("-", unicodedata.normalize("NFKC", raw[start:end]))
                taken.update(range(start, end))
                yield Found("pattern", start, end, (value,))
        for run in runs:
            if not any(symbol.start in taken for symbol in run):
                yield from _heard(pattern, run)


def _heard(pattern: re.Pattern[str], run: list[Symbol]) -> Iterator[Found]:
    """A whole run, or all but an opening "a", with hyphens wherever the pattern needs them."""
    for symbols in [run, run[1:]] if run[0].said in ("a", "i") and run[1:] else [run]:
        said = joined(symbols).upper()
        if len(said) > _LONGEST_CODE:
            return
        bare = said.replace("-", "")
        spellings = [[said], [bare]]
        if "-" in pattern.pattern:
            spellings += [_hyphenated(bare, count) for count in (1, 2)]
        for candidates in spellings:
            if values := tuple(filter(pattern.fullmatch, candidates)):
                value = values[0] if len(values) == 1 else None
                yield Found("pattern", symbols[0].start, symbols[-1].end, (value,) if value else ())
                return


def _hyphenated(code: str, count: int) -> list[str]:
    cuts = combinations(range(1, len(code)), count)
    return ["-".join(code[a:b] for a, b in pairwise((0, *cut, len(code)))) for cut in cuts]


def _splits_a_code(text: str, edge: int) -> bool:
    """Whether a match stops inside something longer, as a postcode would in a phone number."""
    nearby = (regex(_RUNS_ON).match(text, start) for start in range(max(edge - 2, 0), edge))
    return any(match and match.end() > edge for match in nearby)


def _key(folded: str) -> str:
    return folded.replace(" ", "").translate(TO_KATAKANA)
