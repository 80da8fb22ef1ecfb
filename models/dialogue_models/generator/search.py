"""Greedy, sampling and beam search, as one loop over a set of hypotheses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from dialogue_models.encoder.model import Floats
from dialogue_models.generator.model import Generator, Source
from dialogue_models.generator.vocabulary import END, VOICE


@dataclass(frozen=True)
class Search:
    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False}

    method: Literal["beam", "greedy", "sample"] = "beam"
    width: int = 8
    """The beam's width, or the number of samples."""
    max_tokens: int = 32
    no_repeat: int = 2
    """No run of this many tokens, and no content word, may occur twice. 0 allows both."""
    temperature: float = 0.7
    top_k: int = 10
    """Sample only from this many of the likeliest tokens."""
    length_penalty: float = 1
    """A reply's score is divided by its length to this power."""
    mutual_information: float = 0.7
    """How much a reply's likelihood without any prompt counts against it."""

    def __post_init__(self) -> None:
        if not all(1 <= value <= 256 for value in (self.width, self.max_tokens, self.top_k)):
            raise ValueError("width, max_tokens and top_k must be from 1 to 256")
        if self.temperature <= 0 or min(self.no_repeat, self.mutual_information) < 0:
            raise ValueError("temperature must be above 0, and the other settings at least 0")


class Hypothesis(NamedTuple):
    tokens: tuple[int, ...]
    score: float
    """The log probability of the tokens and, once it is finished, of END."""


def search(
    model: Generator, source: Source, settings: Search, random: np.random.Generator
) -> list[Hypothesis]:
    """Finished replies, likeliest first. One that runs too long is dropped."""
    sampling = settings.method == "sample"
    width = 1 if settings.method == "greedy" else settings.width
    live = [Hypothesis((), 0.0)] * (width if sampling else 1)
    state = source.state.repeat(len(live), 1)
    # No special or unknown token, nor a piece of a rare character that the prompt lacks.
    unspoken = np.full(model.vocabulary.first_word, -np.inf, np.float32)
    unspoken[[END, *(token for token in source.ids if VOICE < token < len(unspoken))]] = 0
    finished: dict[tuple[int, ...], float] = {}
    for _ in range(settings.max_tokens + 1):
        latest = [tokens[-1] if tokens else model.kind for tokens, _ in live]
        scores, state, _ = model.step(latest, state, source)
        scores[:, : len(unspoken)] += unspoken
        _forbid(scores, live, model, settings.no_repeat)
        chosen = _sample(scores, settings, random) if sampling else _best(scores, live, width)
        rows, extended = [], []
        for row, token in chosen:
            tokens, score = live[row].tokens, live[row].score + scores.item(row, token)
            if score == -np.inf:
                continue
            if token == END:
                finished[tokens] = score
            else:
                rows.append(row)
                extended.append(Hypothesis((*tokens, token), score))
        live, state = extended, state.take(rows, 1)
        if not live or len(finished) >= 2 * width:
            break
    return sorted(map(Hypothesis._make, finished.items()), key=lambda found: -found.score)


def _forbid(scores: Floats, live: list[Hypothesis], model: Generator, no_repeat: int) -> None:
    """Rule out an empty reply, and repeated words and runs."""
    if not live[0].tokens:
        scores[:, END] = -np.inf
    for row, (tokens, _) in enumerate(live if no_repeat else ()):
        banned = [other for token in tokens for other in model.namesakes.get(token, ())]
        tail = tokens[len(tokens) - no_repeat + 1 :]
        for end in range(no_repeat - 1, len(tokens)):
            if tokens[end - no_repeat + 1 : end] == tail:
                banned.append(tokens[end])
        if banned:
            scores[row].put(banned, -np.inf)


def _best(scores: Floats, live: list[Hypothesis], width: int) -> Iterator[tuple[int, int]]:
    """The best extensions, until `width` of them go on. Greedy search stops at its first END."""
    totals = (scores + np.array([[score] for _, score in live], np.float32)).ravel()
    going = 0
    while going < width:
        best = int(totals.argmax())  # A few of these are quicker than a partition.
        totals[best] = -np.inf
        row, token = divmod(best, scores.shape[1])
        going += token != END or width == 1
        yield row, token


def _sample(
    scores: Floats, settings: Search, random: np.random.Generator
) -> Iterator[tuple[int, int]]:
    top_k = min(settings.top_k, scores.shape[1])
    for row, likeliest in enumerate(scores.argpartition(-top_k)[:, -top_k:]):
        noisy = scores[row, likeliest] / settings.temperature + random.gumbel(size=top_k)
        yield row, int(likeliest[noisy.argmax()])
