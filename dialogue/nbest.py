"""Combining what a recogniser's alternatives suggest into one understanding."""

import math
from collections import defaultdict

from dialogue.messages import Alternative, Utterance
from dialogue.turn import Label, Understanding

MOST_USED = 10


def hypotheses(utterance: Utterance) -> list[Alternative]:
    """The distinct texts that may have been said, the utterance's own first."""
    distinct = {utterance.text: Alternative(text=utterance.text, confidence=utterance.confidence)}
    for alternative in reversed(utterance.alternatives):
        if alternative.text == utterance.text:
            stated = {} if utterance.confidence is None else {"confidence": utterance.confidence}
            distinct[utterance.text] = alternative.model_copy(update=stated)
    for alternative in utterance.alternatives:
        if alternative.text.strip():
            distinct.setdefault(alternative.text, alternative)
    return list(distinct.values())[:MOST_USED]


def weights(heard: list[Alternative]) -> list[float]:
    """Each hypothesis's share. Raw scores only ever give relative weight, never confidence."""
    confidences = [h.confidence for h in heard if h.confidence is not None]
    scores = [h.score for h in heard if h.score is not None]
    if len(confidences) == len(heard) and any(confidences):
        raw = confidences
    elif len(scores) == len(heard):
        raw = [math.exp(score - max(scores)) for score in scores]
    else:
        raw = [1 / rank for rank in range(1, len(heard) + 1)]
    return [weight / sum(raw) for weight in raw]


def combine(heard: list[Alternative], understandings: list[Understanding]) -> Understanding:
    """Labels from all the hypotheses; slots from the first, since offsets point into its text."""
    if len(heard) == 1:
        return understandings[0]
    pairs = list(zip(weights(heard), understandings, strict=True))
    voters = [(weight, u) for weight, u in pairs if u.in_scope] or pairs
    total = sum(weight for weight, _ in voters) or 1
    votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for weight, understanding in voters:
        for task, best in understanding.labels.items():
            for label in understanding.ranking.get(task) or [best]:
                votes[task][label.name] += weight * label.confidence / total
    ranking = {
        task: [Label(name=n, confidence=c) for n, c in sorted(tally.items(), key=lambda v: -v[1])][
            :5
        ]
        for task, tally in votes.items()
    }
    return Understanding(
        in_scope=sum(weight for weight, u in pairs if u.in_scope) >= 0.3,
        labels={task: ranked[0] for task, ranked in ranking.items()},
        ranking=ranking,
        slots=understandings[0].slots,
    )


def confidence(
    heard: list[Alternative], understandings: list[Understanding], combined: Understanding
) -> float:
    """The recogniser's probability that what was said means `combined`; 1 if it gave none."""
    if heard[0].confidence is None:
        return 1

    def meaning(understanding: Understanding) -> list[str]:
        labels = understanding.labels
        tasks = ["intent"] if "intent" in labels else list(labels)
        return [labels[task].name for task in tasks] if understanding.in_scope else []

    if not meaning(combined):
        return heard[0].confidence
    pairs = zip(heard, understandings, strict=True)
    return sum(h.confidence or 0 for h, u in pairs if meaning(u) == meaning(combined))
