"""Rewriting an example as a caller might say it and a recogniser spell it."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from dialogue_models.reader.rebuild.examples import ANY_ACT, Example, Part
from dialogue_models.reader.rebuild.speech import Speech

_PUNCTUATION = re.compile(r"[、。，！？!?「」…\"]|[.,;:](?!\w)")
_HIRAGANA = str.maketrans({code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)})
_WIDE = str.maketrans("0123456789:/", "０１２３４５６７８９：／")
_ENDINGS = {"en": ".", "ja": "。"}
_COMMAS = {"en": (", ", " ", " ", "... "), "ja": ("、", "、", "", " ")}


@cache
def sudachi() -> Any:
    import sudachipy

    return sudachipy.Dictionary(dict="small")


@cache
def tokenizer() -> Any:
    return sudachi().tokenizer()


def hiragana(text: str) -> str:
    return text.translate(_HIRAGANA)


def unpunctuated(text: str) -> str:
    return _PUNCTUATION.sub("", text).lower()


def _rewritten(example: Example, change: Callable[[str], str]) -> Example:
    parts = tuple(replace(part, text=change(part.text)) for part in example.parts)
    return replace(example, parts=parts)


def with_other_values(example: Example, speech: Speech, random: Random) -> Example:
    """A corpus's sentences around the wider range of values that the written speech has."""
    parts = tuple(
        replace(part, text=speech.value(part.field, random))
        if part.field in ("name", "date", "time", "people") and not part.unlabelled
        else part
        for part in example.parts
    )
    return replace(example, parts=parts)


def with_filler(example: Example, speech: Speech, random: Random) -> Example:
    parts = list(example.parts)
    places = [n for n, part in enumerate(parts) if part.kind and not part.opens]
    filler = speech.value("filler", random) + random.choice(_COMMAS[example.lang])
    place = random.choice([0, 0, *places])
    if place == 0 or example.lang == "ja" or parts[place - 1].text.endswith(" "):
        parts.insert(place, Part(filler))
    return replace(example, parts=tuple(parts))


def word_ends(text: str, lang: str) -> list[int]:
    """Where a speaker could stop short."""
    text = text.rstrip(" .?!。？！")
    if lang == "ja":
        return [word.end() for word in tokenizer().tokenize(text)][:-1]
    return [match.start() for match in re.finditer(" ", text)]


def cut_short(example: Example, values: set[str], random: Random) -> Example | None:
    """The words up to a random one. A phone number may also stop between its digits.

    What is left of a value keeps its kind only if it is a name, or itself one of `values`.
    """
    ends, start = word_ends(example.text, example.lang), 0
    for part in example.parts:
        if part.field == "phone":
            ends += range(start + 3, start + len(part.text) - 2)
        start += len(part.text)
    if not ends:
        return None
    left, parts = len(example.text[: random.choice(ends)].rstrip(" ,、")), []
    for part in example.parts:
        if left > 0:
            text = part.text[:left]
            is_whole = text == part.text or part.kind == "name" or unpunctuated(text) in values
            parts.append(Part(text, part.kind if is_whole else None, unlabelled=True))
        left -= len(part.text)
    if not parts or parts[-1].text[-1] in ".?!。？！":
        return None
    return Example(example.lang, example.question, tuple(parts), ANY_ACT, frozenset(), False, False)


def respelt(example: Example, random: Random) -> Example:
    """Recognisers punctuate cut speech as if it were whole, so an ending mustn't give it away."""
    chance = random.random()
    if chance < 0.45:
        example = _rewritten(example, unpunctuated)
    elif chance < 0.75:
        first, *rest = example.parts
        parts = [replace(first, text=first.text[:1].upper() + first.text[1:]), *rest]
        if example.text[-1:].isalnum():
            ending = "..." if not example.finished and chance < 0.5 else _ENDINGS[example.lang]
            parts.append(Part(ending))
        example = replace(example, parts=tuple(parts))
    if example.lang == "en":
        return _rewritten(example, lambda text: text.replace("'", "")) if chance < 0.06 else example
    chance = random.random()
    if chance < 0.08:
        return _rewritten(example, _spaced)
    if chance < 0.14:
        return _rewritten(example, lambda text: _in_kana(text, random))
    return _rewritten(example, lambda text: text.translate(_WIDE)) if chance < 0.17 else example


def _spaced(text: str) -> str:
    return "".join(f"{word.surface()} " for word in tokenizer().tokenize(text))


def _in_kana(text: str, random: Random) -> str:
    """Numerals and counters keep their spelling, since their readings depend on each other."""
    return "".join(
        hiragana(word.reading_form() or word.surface())
        if re.search("[一-龥]", word.surface())
        and not {"数詞", "助数詞可能", "接尾辞"} & set(word.part_of_speech())
        and random.random() < 0.6
        else word.surface()
        for word in tokenizer().tokenize(text)
    )
