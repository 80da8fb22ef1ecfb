"""Tiny networks and corpora."""

import re
from dataclasses import replace

from dialogue_models.generator.pairs import prepare
from dialogue_models.generator.recipe import Recipe

TINY = Recipe(
    tokens="word",
    embedding=24,
    hidden=32,
    dropout=0,
    optimizer="adamw",
    learning_rate=0.01,
    batch_size=32,
    epochs=0,
    min_steps=12,
    checks=3,
)
THINGS = ["tea", "jazz", "snow", "chess", "rice", "maps", "cats", "boats"]
CHAT = [[f"I like {thing}", f"Why {thing}?"] for thing in THINGS]
CHAT += [[f"I lost my {thing}", f"Sorry about the {thing}."] for thing in THINGS]


def cut(text):
    return [edge for word in re.finditer(r"\w+", text) for edge in word.span()]


def tiny(training, held_out=(), voice=(), **changes):
    recipe = replace(TINY, **changes)
    return recipe, prepare(training, list(held_out), list(voice), recipe, cut)
