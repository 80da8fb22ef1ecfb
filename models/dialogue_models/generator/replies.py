"""Choosing what to say, or saying nothing."""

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
from dialogue_models.generator.vocabulary import PROMPT, Cutter, plain, spellings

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
    max_doubt: float | None = None
    """The most that a reply's negative log probability may be."""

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
        candidates = _plausible(search(model, source, self.settings, random))
        sure = [one for one in candidates if -one.score <= (self.max_doubt or np.inf)]
        if candidates and not sure:
            return Choice(None, "unsure")
        for found in sure:
            text = model.vocabulary.text(found.tokens)
            broken = _repeats(plain(text), said) or _misspells(text, prompt, model.voice_words)
            if not broken and not self.blocked.blocks(prompt, text):
                fit[found] = text
        if not fit:
            return Choice(None, "no fit reply")
        if not model.recipe.unprompted:
            return next(Choice(text, tokens=found.tokens) for found, text in fit.items())
        scores = model.score(model.nothing, [[model.kind, *found.tokens] for found in fit])
        alone = dict(zip(fit, scores, strict=True))

        def rank(found: Hypothesis) -> float:
            score = found.score - self.settings.mutual_information * alone[found]
            return float(score / (len(found.tokens) + 1) ** self.settings.length_penalty)

        best = max(fit, key=rank)
        if best.score - alone[best] < self.min_relevance:
            return Choice(None, "no relevant reply")
        return Choice(fit[best], tokens=best.tokens)


def surprise(model: Generator, prompt: str, cut: Cutter) -> float:
    """Nats per character of the prompt under the language model of prompts."""
    tokens = model.vocabulary.plain_ids(prompt, cut)
    if not any(token >= model.vocabulary.first_word for token in tokens):
        return np.inf
    if not model.recipe.unprompted:
        return 0
    [score] = model.score(model.nothing, [[PROMPT, *tokens[:LONGEST_SOURCE]]])
    return -score / (len(plain(prompt)) + 3)


def _plausible(found: list[Hypothesis]) -> list[Hypothesis]:
    """Where the model is sure, the rest of the beam is junk, which is rare enough to rank well."""
    return [one for one in found if one.score > 3 * found[0].score - 3]


def _misspells(reply: str, prompt: str, voice_words: str) -> bool:
    """Whether it has half a character, or a word that is neither the voice's nor the user's."""
    new = set(spellings(reply)).difference(spellings(prompt)) if voice_words else ()
    return "\ufffd" in reply or any(f" {word} " not in voice_words for word in new)


def _repeats(text: str, said: Sequence[str]) -> bool:
    return not text or any(SequenceMatcher(None, text, old).ratio() > 0.8 for old in said)
