"""Which of a few options the user means: by its place, its number or its title."""

from collections.abc import Sequence
from itertools import pairwise

from dialogue import fold
from dialogue_plugins.flows.interpretation.utterance import Utterance

_PLACES = {"first": 0, "second": 1, "third": 2, "last": -1}


def by_place(utterance: Utterance, count: int, *, numbers: bool) -> int | None:
    """0 for "the first one", and with `numbers` for "1" too."""
    words, text = utterance.context.flows.words, utterance.context.words
    if len(text) > 60:
        return None
    for name, place in _PLACES.items():
        rest, times = words[name].subn(" ", text)
        if times and words.only("picking", rest) and place < count:
            return place % count
    for found in utterance.scanned if numbers else ():
        number = found.options[0] if found.kind == "number" and found.options else None
        rest = utterance.beside([found]).replace("番目", "").replace("番", "")
        if isinstance(number, int) and 1 <= number <= count and words.only("picking", rest):
            return number - 1
    return None


def by_title(utterance: Utterance, titles: Sequence[Sequence[str]], *, exact: bool) -> int | None:
    """The one option that has the utterance as a title, or else most of its letter pairs."""
    text = utterance.context.words
    folded = [[fold(title).text for title in each] for each in titles]
    named = [place for place, each in enumerate(folded) if text in each]
    if named or exact:
        return named[0] if len(named) == 1 else None
    said = _pairs(utterance.context.flows.words["picking"].sub(" ", text))
    shared = [max(len(said & _pairs(title)) for title in each) for each in folded]
    best, second = sorted([*shared, 0], reverse=True)[:2]
    is_clear = best > 0 and best >= 0.6 * len(said) and best >= 1.5 * second
    return shared.index(best) if is_clear else None


def _pairs(text: str) -> set[tuple[str, str]]:
    return {pair for word in text.split() for pair in pairwise(word)}
