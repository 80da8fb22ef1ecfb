"""Tiny networks and corpora."""

import re
from dataclasses import replace

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.generator.blocklist import BlockList
from dialogue_models.generator.judge_training import train_judge
from dialogue_models.generator.model import Generator
from dialogue_models.generator.packaging import package
from dialogue_models.generator.pairs import prepare
from dialogue_models.generator.recipe import Recipe
from dialogue_models.generator.replies import Replier
from dialogue_models.generator.search import Search
from dialogue_models.generator.training import fit, fit_voice
from dialogue_models.generator.voice import prepare_voice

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


def tiny(training, held_out=(), **changes):
    recipe = replace(TINY, **changes)
    return recipe, prepare(training, list(held_out), recipe, cut)


def quietly(*_):
    pass


def trained(folder, runs, exchanges=(), labels=None, judged=False, **changes):
    """A replier. `exchanges` are its voice's, and `labels` has those of some of their prompts."""
    recipe, lessons = tiny(runs, optimizer="muon", **changes)
    first, second = (Checkpoint(folder / name, "") for name in "ab")
    network, _ = fit(recipe, lessons, first, quietly, before_voice=bool(exchanges))
    voice = judge = None
    if exchanges:
        labels = {one[-2]: {} for one in exchanges} | (labels or {})
        voice = prepare_voice(exchanges, labels, lessons.vocabulary, recipe, cut)
        fit_voice(network, lessons, voice.pairs, second, quietly)
        judge = train_judge(voice, 0, quietly) if judged else None
    manifest, files = package(network, lessons.vocabulary, runs, [], cut, voice, judge)
    model = Generator(manifest, files.get)
    return Replier(model, Search(mutual_information=1), BlockList(), manifest["max_surprise"])
