"""The exported network, which serving and evaluation both use. It needs no torch."""

import io
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialogue_models.encoder.model import Floats, check_encoder
from dialogue_models.generator.conditions import Conditions, recent_meanings
from dialogue_models.generator.judge import Judge
from dialogue_models.generator.pairs import LONGEST_SOURCE
from dialogue_models.generator.recipe import Recipe
from dialogue_models.generator.vocabulary import (
    END,
    PROMPT,
    REPLY,
    VOICE,
    Cutter,
    Subwords,
    Words,
    namesakes,
)
from dialogue_models.onnx_session import open_session

KIND = "generator"


class Source(NamedTuple):
    ids: Sequence[int]
    memory: dict[str, NDArray[Any]]
    """What the decoder reads of the source at every step."""
    state: Floats  # [layers, 1, hidden]
    shift: Floats | float
    """What the conditions add to each of the decoder's inputs."""


class Generator:
    def __init__(self, manifest: Mapping[str, Any], read: Callable[[str], bytes]) -> None:
        self.recipe = recipe = Recipe(**manifest["recipe"])
        self.conditions: Conditions | None = None
        self.judge: Judge | None = None
        self.voice_words = read("voice.txt").decode()
        """Every spelling in the voice's replies, between spaces. Empty if it has no voice."""
        self.kind = VOICE if self.voice_words else REPLY
        """The kind of reply that it gives."""
        self.vocabulary = (Words if recipe.tokens == "word" else Subwords)(read("vocabulary.bin"))
        with np.load(io.BytesIO(read("embeddings.npz"))) as embeddings:
            self._rows, self._scales = embeddings["rows"], embeddings["scales"]
            if encoder := manifest.get("encoder"):
                check_encoder(encoder)
                self.conditions = Conditions(manifest["labels"], recent_meanings(encoder))
                self._shifts = embeddings["shifts"] * embeddings["shift_scales"]
        if self.conditions and (openings := manifest.get("openings")):
            self.judge = Judge(read("judge.onnx"), self.conditions, openings)
        self.encoder = open_session(read("encoder.onnx"))
        self.decoder = open_session(read("decoder.onnx"))
        self._inputs = {one.name for one in self.decoder.get_inputs()}  # Unused ones are pruned.
        self.nothing = self.encode([END])
        """The empty source, which makes the decoder a plain language model."""

    @cached_property  # Left until the first reply, to start sooner.
    def namesakes(self) -> dict[int, list[int]]:
        return namesakes(self.vocabulary)

    def source_ids(self, turns: Sequence[str], cut: Cutter) -> list[int]:
        """The prompt, which is the last of `turns`, after the context that the model reads."""
        latest = turns[-1 - self.recipe.context :]
        ids = [i for turn in latest for i in (PROMPT, *self.vocabulary.prompt_ids(turn, cut), END)]
        return ids[-LONGEST_SOURCE:]

    def encode(self, ids: Sequence[int], conditions: Floats | None = None) -> Source:
        keys, values, marks, state = self.encoder.run(None, {"embedded": self._embed(ids)[None]})
        memory = {"source": np.array([ids]), "keys": keys, "values": values, "marks": marks}
        shift = 0.0 if conditions is None else conditions @ self._shifts
        return Source(
            ids, {name: memory[name] for name in self._inputs & set(memory)}, state, shift
        )

    def step(self, tokens: Sequence[int], state: Floats, source: Source) -> list[Floats]:
        """For each hypothesis: the next token's log probabilities, the state and the attention."""
        latest = np.array(tokens)
        inputs = {"embedded": self._embed(latest) + source.shift, "state": state, **source.memory}
        if self.recipe.copying:
            inputs["latest"] = latest
        return list(self.decoder.run(None, inputs))

    def score(
        self, source: Source, sequences: Sequence[Sequence[int]], *, ended: bool = True
    ) -> list[float]:
        """Each sequence's log probability, given the kind that opens it, and of an END after it."""
        targets = [[*sequence, END] if ended else sequence for sequence in sequences]
        totals = [0.0] * len(targets)
        live = sorted(range(len(targets)), key=lambda row: -len(targets[row]))
        state = source.state.repeat(len(live), 1)
        for place in range(1, len(targets[live[0]])):
            live = [row for row in live if place < len(targets[row])]
            tokens = [targets[row][place - 1] for row in live]
            scores, state, _ = self.step(tokens, state[:, : len(live)], source)
            for index, row in enumerate(live):
                totals[row] += scores.item(index, targets[row][place])
        return totals

    def _embed(self, tokens: Sequence[int] | NDArray[np.int64]) -> Floats:
        embedded: Floats = self._rows.take(tokens, 0) * self._scales.take(tokens, 0)
        return embedded
