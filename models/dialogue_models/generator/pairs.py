"""Conversations as prompt and reply pairs, packed in one array and served in batches."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialogue_models.generator.recipe import Recipe
from dialogue_models.generator.vocabulary import (
    END,
    PAD,
    PROMPT,
    REPLY,
    Cutter,
    Vocabulary,
    learn_vocabulary,
    unpunctuated,
)

Runs = list[list[str]]
Ids = NDArray[np.int64]
Batch = tuple[Ids, Ids] | tuple[Ids, Ids, NDArray[np.float32]]
"""Sources and targets, each [batch, time] and padded on the right, and any conditions."""

LONGEST_SOURCE = 64
"""The encoder reads only this many of the latest tokens."""

_FEWEST_ALONE = 100
# What corpora put in place of a name or of inaudible speech: <A>, ＊＊, F107.
_MASK = re.compile(r"<[A-Z]{1,2}>|[＊*]{2}|(?<![A-Za-z])[FM]\d{3}(?!\d)")


def is_usable(turn: str, max_characters: int) -> bool:
    return len(turn) <= max_characters and not _MASK.search(turn)


def usable_runs(dialogues: Iterable[Sequence[str]], max_characters: int) -> Runs:
    """Stretches of two or more adjacent turns, none of them masked or too long."""
    runs = (
        [" ".join(turn.split()) for turn in turns]
        for dialogue in dialogues
        for usable, turns in groupby(dialogue, lambda turn: is_usable(turn, max_characters))
        if usable
    )
    return [run for run in runs if len(run) > 1]


def sample_pairs(runs: Runs, most: int, context: int = 0) -> Runs:
    """Random pairs, always the same ones, each after up to `context` earlier turns."""
    places = [(run, end) for run in runs for end in range(2, len(run) + 1)]
    chosen = (places[index] for index in np.random.default_rng(0).permutation(len(places))[:most])
    return [run[max(0, end - 2 - context) : end] for run, end in chosen]


@dataclass(frozen=True)
class Pairs:
    tokens: NDArray[np.int32]
    """Every turn as a prompt, in order, so that a context is one slice; then the targets."""
    sources: Ids
    """[pairs, context + 2]: where the prompt ends, then where it and each earlier turn start."""
    targets: Ids
    """[pairs, 3]: where the reply starts, where the prompt starts in plain form, and its end."""
    conditions: NDArray[np.float32] | None = None
    """[pairs, size], for a voice. These always come with the whole context that they describe."""

    def __len__(self) -> int:
        return len(self.targets)

    def sample(self, most: int, seed: int) -> "Pairs":
        chosen = np.random.default_rng(seed).permutation(len(self))[:most]
        return self.take(chosen)

    def take(self, rows: Ids) -> "Pairs":
        return replace(self, sources=self.sources[rows], targets=self.targets[rows])

    def epoch(self, recipe: Recipe, number: int) -> Iterator[Ids]:
        """Batches of spans, alike in length. The same number always gives the same batches."""
        random = np.random.default_rng([recipe.seed, number])
        # Most pairs come with all their context, as most turns of a conversation do.
        depths = random.integers(0, recipe.context + 1, len(self))
        depths[random.random(len(self)) < (0.6 if self.conditions is None else 1)] = recipe.context
        spans = self.spans(depths)
        # Some replies and prompts are also learnt alone, from a source that is only an END.
        count = max(int(len(self) * recipe.unprompted), _FEWEST_ALONE) if recipe.unprompted else 0
        alone = random.permutation(len(self))[:count]
        nothing, no_pair = self.sources[alone, :1] - [1, 0], np.full((len(alone), 1), -1)
        replies = np.hstack([nothing, self.targets[alone, :2], no_pair])
        prompts = np.hstack([nothing, self.targets[alone, 1:], no_pair])
        spans = random.permutation(np.vstack([spans, replies, prompts]))
        pool = np.arange(len(spans)) // (recipe.batch_size * 400)
        lengths = spans[:, [1, 3]] - spans[:, [0, 2]]
        spans = spans[np.lexsort((lengths[:, 0], (lengths[:, 1] - 1) // 2, pool))]
        for start in random.permutation(range(0, len(spans), recipe.batch_size)):
            yield spans[start : start + recipe.batch_size]

    def spans(self, depths: Ids | int = 0) -> Ids:
        """[pairs, 5]: the source's ends, with `depths` earlier turns, the target's, and the row."""
        ends = self.sources[:, 0]
        starts = np.maximum(self.sources[np.arange(len(self)), depths + 1], ends - LONGEST_SOURCE)
        return np.column_stack([starts, ends, self.targets[:, :2], np.arange(len(self))])

    def batch(self, spans: Ids, multiple: int = 1) -> Batch:
        def padded(starts: Ids, ends: Ids) -> Ids:
            width = -(-(ends - starts).max() // multiple) * multiple
            places = starts[:, None] + np.arange(width)
            tokens = self.tokens.take(places, mode="clip")
            return np.where(places < ends[:, None], tokens, PAD).astype(np.int64)

        source, target = padded(spans[:, 0], spans[:, 1]), padded(spans[:, 2], spans[:, 3])
        if self.conditions is None:
            return source, target
        return source, target, self.conditions[spans[:, 4]] * (spans[:, 4:] >= 0)


class Lessons(NamedTuple):
    vocabulary: Vocabulary
    training: Pairs
    held_out: Pairs


def prepare(training: Runs, held_out: Runs, recipe: Recipe, cut: Cutter) -> Lessons:
    """A vocabulary learnt from the training runs, and each set of runs in it."""
    if recipe.max_pairs:
        training = _sample(training, recipe.max_pairs, recipe.seed)
    vocabulary = learn_vocabulary([turn for run in training for turn in run], recipe, cut)
    encoded = (encode(one, REPLY, vocabulary, recipe.context, cut) for one in (training, held_out))
    return Lessons(vocabulary, *encoded)


def _sample(runs: Runs, pairs: int, seed: int) -> Runs:
    sample = []
    for index in np.random.default_rng(seed).permutation(len(runs)):
        if pairs:
            sample.append(runs[index][: pairs + 1])
            pairs -= len(sample[-1]) - 1
    return sample


def encode(runs: Runs, kind: int, vocabulary: Vocabulary, context: int, cut: Cutter) -> Pairs:
    prompts, replies, sources, targets = array("i"), array("i"), array("q"), array("q")
    for run in runs:
        starts: list[int] = []
        for prompt, reply in pairwise(run):
            heard = unpunctuated(prompt) if len(targets) // 3 % 6 == 5 else prompt
            starts = [len(prompts), *(starts or [len(prompts)] * context)][: context + 1]
            prompts.extend([PROMPT, *vocabulary.prompt_ids(heard, cut), END])
            sources.extend([len(prompts), *starts])
            targets.append(len(replies))
            replies.extend([kind, *vocabulary.reply_ids(reply, cut), END])
            targets.append(len(replies))
            replies.extend([PROMPT, *vocabulary.plain_ids(prompt, cut), END])
            targets.append(len(replies))
    return Pairs(
        np.array(prompts + replies, np.int32),
        np.array(sources, np.int64).reshape(-1, context + 2),
        np.array(targets, np.int64).reshape(-1, 3) + len(prompts),
    )
