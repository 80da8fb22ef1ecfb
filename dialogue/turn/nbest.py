"""Combining what a recogniser's alternatives suggest into one understanding.

The constants were chosen on synthesised MASSIVE dev sentences (benchmarks/speech_nbest.py).
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace

from dialogue.api.values import Label, Slot, Understanding
from dialogue.messages import ALTERNATIVES_USED, Alternative, Utterance
from dialogue.turn.analysis import Analysis, Query

_SHARPNESS = 2
"""A hypothesis that makes clear sense was more likely said: it counts by its confidence squared."""
_ENOUGH = 0.25
"""The share of the weight that must be in scope, and mean the same, for the whole to be."""
_RANKED = 5


async def with_alternatives(
    utterance: Utterance,
    first: Analysis,
    languages: list[str],
    understand: Callable[[Query], Awaitable[Analysis]],
) -> tuple[Analysis, float]:
    """What all the hypotheses mean together, and how sure the recogniser is of that."""
    if not utterance.alternatives:
        return first, 1 if utterance.confidence is None else utterance.confidence
    heard = hypotheses(utterance)
    others = [Query.of(each.text, utterance.lang, languages, first.lang) for each in heard[1:]]
    analyses = [first, *await asyncio.gather(*map(understand, others))]
    understandings = [analysis.understanding for analysis in analyses]
    combined = combine(heard, understandings)
    return replace(first, understanding=combined), confidence(heard, understandings, combined)


def hypotheses(utterance: Utterance) -> list[Alternative]:
    """The distinct texts that may have been said, the utterance's own first."""
    distinct: dict[str, Alternative] = {}
    for alternative in utterance.alternatives:
        distinct.setdefault(_spelling(alternative.text), alternative)
    listed = distinct.pop(_spelling(utterance.text), Alternative(text=""))
    distinct.pop("", None)
    stated = listed.confidence if utterance.confidence is None else utterance.confidence
    first = Alternative(text=utterance.text, confidence=stated, score=listed.score)
    return [first, *distinct.values()][:ALTERNATIVES_USED]


def _spelling(text: str) -> str:
    return " ".join(text.casefold().split())


def weights(heard: list[Alternative]) -> list[float]:
    """Each hypothesis's share. Raw scores only ever give relative weight, never confidence."""
    # Scores are a thousand times closer in one recogniser than in another, so a softmax would be
    # flat for one and all-or-nothing for the other. Rank sets the weight, and a gap lowers it.
    best = max((h.score for h in heard if h.score is not None), default=0)
    guesses = [
        1 / rank / (1 + min(0 if h.score is None else best - h.score, 1e6))
        for rank, h in enumerate(heard, 1)
    ]
    spare = max(0, 1 - sum(h.confidence or 0 for h in heard))
    guessed = sum(guess for guess, h in zip(guesses, heard, strict=True) if h.confidence is None)
    raw = [
        spare * guess / guessed if h.confidence is None else h.confidence
        for guess, h in zip(guesses, heard, strict=True)
    ]
    if heard[0].confidence is None:  # The recogniser chose it, so it is no less likely.
        raw[0] = max(raw)
    raw = raw if any(raw) else guesses
    return [weight / sum(raw) for weight in raw]


def combine(heard: list[Alternative], understandings: list[Understanding]) -> Understanding:
    """The hypotheses vote on each task. Slots point into the first one's text."""
    if len(heard) == 1:
        return understandings[0]
    pairs = list(zip(weights(heard), understandings, strict=True))
    for voters in ([(weight, u) for weight, u in pairs if u.in_scope], pairs):
        ranking = _vote(voters)
        labels = {task: ranked[0] for task, ranked in ranking.items()}
        agreeing = [(weight, u) for weight, u in pairs if u.in_scope and _agrees(u, labels)]
        if sum(weight for weight, _ in agreeing) >= _ENOUGH:
            # A first hypothesis that was outvoted was tagged as some other kind of sentence.
            source = agreeing[0][1]
            slots = source.slots if source is pairs[0][1] else _found(source.slots, heard[0].text)
            return Understanding(in_scope=True, labels=labels, ranking=ranking, slots=slots)
    first = understandings[0]
    return Understanding(
        labels=labels, ranking=ranking, slots=first.slots, candidates=first.candidates
    )


def _vote(voters: list[tuple[float, Understanding]]) -> dict[str, list[Label]]:
    votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    totals: dict[str, float] = defaultdict(float)
    for weight, understanding in voters:
        for task, best in understanding.labels.items():
            say = weight * best.confidence**_SHARPNESS
            totals[task] += say
            for label in understanding.ranking.get(task) or [best]:
                votes[task][label.name] += say * label.confidence
    return {
        task: [
            Label(name=name, confidence=tally[name] / (totals[task] or 1))
            for name in sorted(tally, key=tally.__getitem__, reverse=True)[:_RANKED]
        ]
        for task, tally in votes.items()
    }


def _agrees(understanding: Understanding, labels: dict[str, Label]) -> bool:
    """Whether it has the same intent or, in a bot with none, the same label for every task."""
    own = understanding.labels
    tasks = ["intent"] if "intent" in labels else labels
    return all(task in own and own[task].name == labels[task].name for task in tasks)


def _found(slots: list[Slot], text: str) -> list[Slot]:
    """Another hypothesis's slots, wherever their words are in this text too."""
    found, end = [], 0
    for slot in slots:
        if (start := text.find(slot.text, end)) >= 0:
            end = start + len(slot.text)
            found.append(slot.model_copy(update={"start": start, "end": end}))
    return found


def confidence(
    heard: list[Alternative], understandings: list[Understanding], combined: Understanding
) -> float:
    """The recogniser's probability that what was said means `combined`; 1 if it gave none."""
    if heard[0].confidence is None:
        return 1
    agreeing = [
        h.confidence
        for h, u in zip(heard, understandings, strict=True)
        if h.confidence is not None and u.in_scope and _agrees(u, combined.labels)
    ]
    return min(sum(agreeing), 1) if agreeing and combined.in_scope else heard[0].confidence
