"""What a voice's reply is conditioned on, besides the words: one vector for each turn."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dialogue_models.encoder.model import Floats, load_encoder
from dialogue_models.encoder.vocabulary import SIZE
from dialogue_models.generator.vocabulary import sentences

Labels = Mapping[str, float]
"""The understander's confidence in each of its likeliest labels, by "task=label"."""
Meaning = Callable[[str], Floats]
"""The encoder's vector for a text."""

PROMPT_MEANING, EARLIER_MEANING = slice(0, SIZE), slice(SIZE, 2 * SIZE)
ASKING = slice(-3, None)
"""One-hot: the reply may do as it likes, must ask a question, or mustn't."""
SCALE = 3.0
"""At unit length, the conditions would be too faint to be learnt in a few epochs."""
_MOST_PIECES = 48


@dataclass(frozen=True)
class Conditions:
    labels: Sequence[str]
    """Those that training saw."""
    meaning: Meaning

    def vector(self, turns: Sequence[str], labels: Labels, asking: bool | None = None) -> Floats:
        """For a reply to the last of `turns`, in which the user and the bot alternate."""
        prompt, *earlier = map(self.meaning, texts_read(turns))
        vector = self.of_labels(labels, asking)
        vector[PROMPT_MEANING] = prompt * SCALE
        if earlier:
            total = np.sum(earlier, 0)
            vector[EARLIER_MEANING] = total / np.linalg.norm(total) * SCALE
        return vector

    def of_labels(self, labels: Labels, asking: bool | None = None) -> Floats:
        """With no meanings."""
        confidences = [labels.get(name, 0) for name in self.labels]
        choice = [asking is None, asking is True, asking is False]
        return np.hstack([np.zeros(2 * SIZE), confidences, choice], dtype=np.float32) * SCALE


def texts_read(turns: Sequence[str]) -> list[str]:
    """The prompt, then the user's turn before it and the end of the bot's.

    These are the texts that the turn before has encoded, if it was a chat too.
    """
    earlier = [*turns[-3:-2], *(one for turn in turns[-2:-1] for one in sentences(turn)[-2:])]
    return [turns[-1], *filter(None, earlier)]


def recent_meanings(encoder: str) -> Meaning:
    """For serving. A voice says the same few sentences often. The encoder loads at first use."""
    return lru_cache(maxsize=1024)(lambda text: load_encoder(encoder).encode(text, _MOST_PIECES))


def all_meanings(texts: Iterable[str]) -> dict[str, Floats]:
    """For training."""
    distinct = sorted(set(texts))
    return dict(zip(distinct, load_encoder().encode_many(distinct, _MOST_PIECES), strict=True))
