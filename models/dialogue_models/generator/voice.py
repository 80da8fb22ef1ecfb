"""A voice's conversations as lessons: each of the bot's replies, in its conditions."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dialogue_models.encoder.model import Floats
from dialogue_models.generator.conditions import Conditions, Labels, all_meanings, texts_read
from dialogue_models.generator.pairs import Pairs, Runs, encode, is_usable
from dialogue_models.generator.recipe import Recipe
from dialogue_models.generator.vocabulary import VOICE, Cutter, Vocabulary, asks, sentences

_CHANGES_OF_SUBJECT = 0.6
"""The share of a voice's opening exchanges that are learnt after someone else's exchange."""


class Voice(NamedTuple):
    exchanges: Runs
    """Each is any earlier turns, then the user's prompt, then the bot's reply."""
    pairs: Pairs
    labels: list[str]
    meanings: dict[str, Floats]
    """Of every prompt, and every sentence of a reply."""


def bot_exchanges(dialogues: Iterable[Sequence[str]], recipe: Recipe) -> Runs:
    """Each of the bot's replies, after its earlier turns. The bot speaks last in a dialogue."""
    length, chance = max(recipe.context, 2) + 2, random.Random(recipe.seed)
    exchanges = [
        [" ".join(turn.split()) for turn in turns[max(0, end - length) : end]]
        for turns in dialogues
        for end in range(len(turns), 1, -2)
    ]
    usable = [one for one in exchanges if all(is_usable(t, recipe.max_characters) for t in one)]
    return [
        chance.choice(usable)[-2:] + one
        if len(one) == 2 and chance.random() < _CHANGES_OF_SUBJECT
        else one
        for one in usable
    ]


def prepare_voice(
    exchanges: Runs,
    labels: Mapping[str, Labels],
    vocabulary: Vocabulary,
    recipe: Recipe,
    cut: Cutter,
) -> Voice:
    """`labels` has the understander's for each prompt."""
    texts = (t for *turns, reply in exchanges for t in (*texts_read(turns), *sentences(reply)))
    meanings = all_meanings(texts)
    names = sorted({name for found in labels.values() for name in found})
    conditions, chance = Conditions(names, meanings.__getitem__), random.Random(recipe.seed)
    vectors = [
        conditions.vector(turns, labels[turns[-1]], chance.choice([None, asks(reply)]))
        for *turns, reply in exchanges
    ]
    every_pair = encode(exchanges, VOICE, vocabulary, recipe.context, cut)
    pairs = every_pair.take(np.cumsum([len(one) - 1 for one in exchanges]) - 1)
    return Voice(exchanges, replace(pairs, conditions=np.array(vectors)), names, meanings)
