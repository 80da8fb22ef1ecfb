"""Choosing what to say, or saying nothing."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from dialogue_models.generator.blocklist import BlockList
from dialogue_models.generator.model import Generator
from dialogue_models.generator.pairs import LONGEST_SOURCE
from dialogue_models.generator.search import Hypothesis, Search, search
from dialogue_models.generator.vocabulary import FIT, PROMPT, Cutter, plain
from dialogue_models.understander.lexicon import shipped_lexicon

_REMEMBERED_REPLIES = 5


class Choice(NamedTuple):
    text: str | None
    why_not: str = ""
    tokens: tuple[int, ...] = ()


@dataclass(frozen=True)
class Replier:
    model: Generator
    settings: Search
    blocked: BlockList
    max_surprise: float
    """Prompts more surprising than this, as `surprise` measures it, are taken for gibberish."""
    min_relevance: float = 0
    """The least log of how much likelier a reply is after its prompt than after none."""

    def reply(self, turns: Sequence[str], cut: Cutter, seed: str = "") -> Choice:
        """Answer the last of `turns`, in which the user and the bot alternate."""
        model, prompt = self.model, turns[-1]
        if self.blocked.prompts.blocks(prompt):
            return Choice(None, "blocked prompt")
        if surprise(model, prompt, cut) > self.max_surprise:
            return Choice(None, "gibberish")
        source = model.encode(model.source_ids(turns, cut))
        random = np.random.default_rng(zlib.crc32(seed.encode()))
        said = [plain(turn) for turn in (prompt, *turns[-2::-2][:_REMEMBERED_REPLIES])]
        fit = {}
        for found in _plausible(search(model, source, self.settings, random)):
            text = "".join(map(model.vocabulary.piece, found.tokens)).strip()
            broken = _repeats(plain(text), said) or garbles(text, prompt)
            if not broken and not self.blocked.blocks(prompt, text):
                fit[found] = text
        if not fit:
            return Choice(None, "no fit reply")
        if not model.recipe.unprompted:
            return next(Choice(text, tokens=found.tokens) for found, text in fit.items())
        alone = model.score(model.nothing, [[FIT, *found.tokens] for found in fit])
        ranks = {
            found: (found.score - self.settings.mutual_information * prior)
            / (len(found.tokens) + 1) ** self.settings.length_penalty
            for found, prior in zip(fit, alone, strict=True)
            if found.score - prior >= self.min_relevance
        }
        if not ranks:
            return Choice(None, "no relevant reply")
        best = max(ranks, key=ranks.__getitem__)
        return Choice(fit[best], tokens=best.tokens)


def surprise(model: Generator, prompt: str, cut: Cutter) -> float:
    """Nats per character of the prompt under the language model of prompts."""
    tokens = model.vocabulary.prompt_ids(prompt, cut)
    if not any(token >= model.vocabulary.first_word for token in tokens):
        return np.inf
    if not model.recipe.unprompted:
        return 0
    [score] = model.score(model.nothing, [[PROMPT, *tokens[:LONGEST_SOURCE]]])
    return -score / (len(plain(prompt)) + 3)


def _plausible(found: list[Hypothesis]) -> list[Hypothesis]:
    """Where the model is sure, the rest of the beam is junk, which is rare enough to rank well."""
    return [one for one in found if one.score > 3 * found[0].score - 3]


def garbles(reply: str, prompt: str) -> bool:
    """Whether the reply has a failed copy of one of the prompt's words, such as kyy for Kyoto."""
    heard, said = (set(re.findall("[a-z]{3,}", text.lower())) for text in (prompt, reply))
    openings = {word[:2] for word in heard}
    suspects = (word for word in said - heard if word[:2] in openings)
    return any(word not in shipped_lexicon().numbers for word in suspects)


def _repeats(text: str, said: Sequence[str]) -> bool:
    return not text or any(SequenceMatcher(None, text, old).ratio() > 0.8 for old in said)
