"""Choosing what to say, or saying nothing."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, takewhile
from statistics import fmean
from typing import NamedTuple

import numpy as np

from dialogue_models.encoder.model import Floats
from dialogue_models.generator.blocklist import BlockList
from dialogue_models.generator.conditions import Labels
from dialogue_models.generator.judge import BAD_MOOD
from dialogue_models.generator.model import Generator, Source
from dialogue_models.generator.pairs import LONGEST_SOURCE
from dialogue_models.generator.search import Hypothesis, Search, search
from dialogue_models.generator.vocabulary import PROMPT, Cutter, asks, plain, sentences, spellings

_REMEMBERED_REPLIES = 5
_MOST_QUESTIONS_RUNNING = 2
_COMMON_OPENINGS = 3
_MAY_BE_BAD = 0.3
"""Cheer after bad news costs far more than reserve after good, so this much doubt rules it out."""
_FIT_ENOUGH = 1.0
"""Beyond this, a higher fit shows only that a sentence is rare."""
_SHORTENED = 3.5
"""In nats: what a reply loses by being cut back to its first sentence."""
_ECHO = 1.0
"""What it loses by opening as the last reply did."""


class Choice(NamedTuple):
    text: str | None
    why_not: str = ""
    tokens: tuple[int, ...] = ()
    source: Source | None = None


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
    min_fit: float = -2
    """The least that the judge may give any of a reply's sentences."""

    def reply(
        self, turns: Sequence[str], cut: Cutter, seed: str = "", labels: Labels | None = None
    ) -> Choice:
        """Answer the last of `turns`, in which the user and the bot alternate."""
        model, prompt = self.model, turns[-1]
        if self.blocked.prompts.blocks(prompt):
            return Choice(None, "blocked prompt")
        if surprise(model, prompt, cut) > self.max_surprise:
            return Choice(None, "gibberish")
        questions = len(list(takewhile(asks, _own_replies(turns))))
        asking = False if questions >= _MOST_QUESTIONS_RUNNING else None
        conditions = (
            model.conditions.vector(turns, labels or {}, asking) if model.conditions else None
        )
        source = model.encode(model.source_ids(turns, cut), conditions)
        random = np.random.default_rng(zlib.crc32(seed.encode()))
        found = _plausible(search(model, source, self.settings, random))
        texts = {
            one: model.vocabulary.text(one.tokens)
            for one in found
            if -one.score <= (self.max_doubt or np.inf)
        }
        if found and not texts:
            return Choice(None, "unsure")
        if model.judge and conditions is not None:
            choice = self._best_fit(texts, turns, source, conditions, labels or {})
        else:
            choice = self._most_relevant(texts, turns)
        return choice._replace(source=source) if choice.text else choice

    def _may_say(self, text: str, turns: Sequence[str]) -> bool:
        heard = " ".join(turns[-1 - self.model.recipe.context :])
        misspelt = _misspells(text, heard, self.model.voice_words)
        return bool(text) and not misspelt and not self.blocked.blocks(turns[-1], text)

    def _best_fit(
        self,
        texts: dict[Hypothesis, str],
        turns: Sequence[str],
        source: Source,
        conditions: Floats,
        labels: Labels,
    ) -> Choice:
        """By likelihood and the judge, whose encoder is slow and sees only what could still win."""
        judge = self.model.judge
        assert judge

        def is_tactful(sentence: str) -> bool:
            return labels.get(BAD_MOOD, 0) < _MAY_BE_BAD or not judge.is_cheerful(sentence)

        # A beam that has mistaken the mood has mistaken it throughout, so look beyond it too.
        openings = [opening for text in texts.values() for opening in sentences(text)[:1]]
        openings += islice(filter(is_tactful, judge.openings(conditions)), _COMMON_OPENINGS)
        options = self._alone(list(dict.fromkeys(openings)), source)
        for found, text in texts.items():
            options[text] = max(found, options.get(text, found), key=lambda one: one.score)
        last_opening = [sentences(reply)[0] for reply in _own_replies(turns)[:1]]
        choice, best = Choice(None, "no fit reply"), -np.inf
        for text, (tokens, likelihood) in sorted(options.items(), key=lambda one: -one[1].score):
            if likelihood + 2 * _FIT_ENOUGH <= best:
                break
            parts = sentences(text)
            likelihood -= _ECHO * (parts[:1] == last_opening)
            if not (_is_fresh(text, turns) and self._may_say(text, turns)):
                continue
            fits = [_FIT_ENOUGH] * len(parts)
            for place, part in enumerate(parts):  # The opening is cached, and may settle it.
                fits[place] = min(judge.fit(conditions, [part])[part], _FIT_ENOUGH)
                rank = likelihood + min(fits) + fmean(fits)
                if rank <= best or fits[place] < self.min_fit or not is_tactful(part):
                    break
            else:
                choice, best = Choice(text, tokens=tokens), rank
        return choice

    def _alone(self, openings: list[str], source: Source) -> dict[str, Hypothesis]:
        """Each as a whole reply, which is safer than a doubtful second sentence, though duller."""
        model = self.model
        rows = [tuple(model.vocabulary.reply_ids(text, lambda _: ())) for text in openings]
        scores = (
            model.score(source, [(model.kind, *row) for row in rows], ended=False) if rows else []
        )
        found = zip(openings, rows, scores, strict=True)
        return {text: Hypothesis(row, score - _SHORTENED) for text, row, score in found}

    def _most_relevant(self, texts: dict[Hypothesis, str], turns: Sequence[str]) -> Choice:
        """By likelihood and mutual information, for a model that has no judge."""
        model, stale = self.model, [turns[-1], *_own_replies(turns)]
        fit = {
            found: text
            for found, text in texts.items()
            if self._may_say(text, turns) and not _repeats(text, stale)
        }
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


def _own_replies(turns: Sequence[str]) -> list[str]:
    """The bot's latest, newest first."""
    return [turn for turn in turns[-2::-2][:_REMEMBERED_REPLIES] if turn.strip()]


def _is_fresh(text: str, turns: Sequence[str]) -> bool:
    """Only an opening such as "Oh no." may come again, and not soon as a whole reply."""
    replies = _own_replies(turns)
    said = [sentences(reply) for reply in replies]
    stale = [turns[-1], *(one for parts in said for one in parts[1:] or filter(asks, parts))]
    return not (_repeats(text, replies[:2]) or any(_repeats(one, stale) for one in sentences(text)))


def _plausible(found: list[Hypothesis]) -> list[Hypothesis]:
    """Where the model is sure, the rest of the beam is junk, which is rare enough to rank well."""
    return [one for one in found if one.score > 3 * found[0].score - 3]


def _misspells(reply: str, prompt: str, voice_words: str) -> bool:
    """Whether it has half a character, or a word that is neither the voice's nor the user's."""
    new = set(spellings(reply)).difference(spellings(prompt)) if voice_words else ()
    return "\ufffd" in reply or any(f" {word} " not in voice_words for word in new)


def _repeats(text: str, said: Sequence[str]) -> bool:
    new = plain(text)
    matchers = (SequenceMatcher(None, plain(old), new) for old in said)
    return not new or any(one.quick_ratio() > 0.8 and one.ratio() > 0.8 for one in matchers)
