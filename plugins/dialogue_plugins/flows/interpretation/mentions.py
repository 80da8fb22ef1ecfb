"""What a slot's several mentions in one utterance come to: a correction, a sum or a list."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

from dialogue import fold
from dialogue.text import normal
from dialogue_plugins.entities.found import Found
from dialogue_plugins.flows.definition.slot_types import SlotType
from dialogue_plugins.flows.interpretation.utterance import Utterance


class Mention(NamedTuple):
    found: Found
    role: str = "given"
    kind: str = ""
    """What the reader took it for, if it marked it."""


def combine(
    utterance: Utterance, slot: SlotType, mentions: list[Mention], held: Any
) -> list[Found]:
    """One value, or several for a slot with `many`. `held` is the slot's value until now."""
    mentions = sorted(mentions, key=lambda mention: mention.found.start)
    unusable = mentions[0].found._replace(end=mentions[-1].found.end, options=())
    by_role: dict[str, list[Found]] = defaultdict(list)
    for mention in mentions:
        by_role[mention.role].append(mention.found)
    given, more, fewer = by_role["given"], by_role["more"], by_role["fewer"]
    if not given and any(found.options == (held,) for found in by_role["retracted"]):
        given = [found for found in by_role["retracted"] if found.options != (held,)]  # 4, not 3.
    if slot.kind != "date":  # "Next week" makes "Tuesday" doubtful, but "late" leaves "9 pm".
        given = [found for found in given if found.options] or given
    if slot.spec.many:
        return (given + more) or [unusable]
    if slot.kind == "number" and (more or fewer):
        # Two changes the same way may be one that was said twice.
        if any(len(each) > 1 and not _add_up(utterance, each) for each in (more, fewer)):
            return [unusable]
        return [unusable._replace(options=_adjusted(given, more, fewer, held))]
    if slot.kind == "number" and all(mention.kind == "people" for mention in mentions):
        given = [unusable._replace(options=(_sum(given),))] if _add_up(utterance, given) else given
    if slot.kind in ("time", "date"):  # Their parsers count "an hour later" from the held value.
        given = given or more + fewer
    distinct = list({repr(found.options): found for found in given}.values())
    if len(distinct) > 1:  # 19時を20時に.
        distinct = [found for found in distinct if found.options != (held,)]
    if len(distinct) > 1 and slot.is_name and all(mention.kind == "name" for mention in mentions):
        parts = [str(found.options[0]) for found in distinct]  # A given name and a family name.
        return [unusable._replace(options=((" " if parts[0].isascii() else "").join(parts),))]
    return distinct[:1] if len(distinct) == 1 or (distinct and slot.kind == "text") else [unusable]


def _adjusted(
    given: list[Found], more: list[Found], fewer: list[Found], held: Any
) -> tuple[Any, ...]:
    """A change counts from the form's value, unless the utterance ends by giving the total."""
    if len(given) == 1 and all(found.start < given[0].start for found in more + fewer):
        return given[0].options
    base = _sum(given) if len(given) == 1 else held
    if not isinstance(base, int | float) or not all(f.options for f in given + more + fewer):
        return ()
    return (base + _sum(more) - _sum(fewer),)


def _add_up(utterance: Utterance, groups: list[Found]) -> bool:
    """Whether these are parts of a party, and not a choice, a total or one number said twice."""
    text, words = utterance.text, utterance.context.flows.words
    gaps = [fold(text[one.end : other.start]).text for one, other in pairwise(groups)]
    nouns = {re.sub(r"[\d\W]", "", normal(text[found.start : found.end])) for found in groups}
    return (
        len(groups) > 1
        and all(found.options for found in groups)
        and all(words.only("addition", gap) for gap in gaps)
        and (all(gaps) or len(nouns - {""}) == len(groups))
        and (len(groups) == 2 or _sum(groups[:1]) != _sum(groups[1:]))
    )


def _sum(founds: list[Found]) -> float:
    numbers = (found.options[0] for found in founds if found.options)
    return sum(number for number in numbers if isinstance(number, int | float))
