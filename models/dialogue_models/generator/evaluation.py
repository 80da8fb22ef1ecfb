"""Held-out scores of an exported generator."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dialogue_models.encoder.model import Floats
from dialogue_models.generator.model import Generator, Source
from dialogue_models.generator.replies import Choice
from dialogue_models.generator.vocabulary import REPLY, Cutter

Exchanges = Sequence[Sequence[str]]
"""Each is any earlier turns, then a prompt, then its reply."""


def likelihoods(model: Generator, exchanges: Exchanges, cut: Cutter) -> dict[str, float]:
    """Perplexity per token, and bits per character, which also compares across tokenizers."""
    nats, tokens, characters = 0.0, 0, 0
    for *turns, reply in exchanges:
        ids = model.vocabulary.reply_ids(reply, cut)
        nats -= model.score(model.encode(model.source_ids(turns, cut)), [[REPLY, *ids]])[0]
        tokens += len(ids) + 1
        characters += len(reply) + 1
    return {
        "perplexity": math.exp(nats / tokens),
        "bits_per_character": nats / math.log(2) / characters,
    }


def picks_true_prompt(model: Generator, exchanges: Exchanges, cut: Cutter) -> float:
    """The share of replies that are likelier after their own prompt than after nine others.

    Each prompt comes with its own earlier turns.
    """
    sources = [model.encode(model.source_ids(turns, cut)) for *turns, _ in exchanges]
    wins = 0
    for index, (*_, reply) in enumerate(exchanges):
        target = [[REPLY, *model.vocabulary.reply_ids(reply, cut)]]
        own = model.score(sources[index], target)
        others = (sources[index - step] for step in range(1, min(10, len(sources))))
        wins += all(model.score(other, target) < own for other in others)
    return wins / len(exchanges)


def diversity(choices: Sequence[Choice]) -> dict[str, float]:
    """The share of prompts answered; of the answers, those distinct and the commonest one."""
    counts = Counter(choice.text for choice in choices if choice.text)
    answered = counts.total()
    return {
        "answered": answered / len(choices),
        "distinct": len(counts) / max(answered, 1),
        "commonest": max(counts.values(), default=0) / max(answered, 1),
    }


def attention_weights(model: Generator, source: Source, reply: Sequence[int]) -> Floats:
    """[prompt, reply]: where the decoder looked as it wrote each token."""
    state, columns = source.state, []
    for token in (model.kind, *reply[:-1]):
        _, state, weights = model.step([token], state, source)
        columns.append(weights[0])
    return np.stack(columns, 1)
