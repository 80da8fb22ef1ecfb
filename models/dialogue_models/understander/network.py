"""The joint network: blocks wired as a sharing strategy says."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from dialogue_models.export import to_int8, to_onnx
from dialogue_models.understander.blocks import H2O, W2H, Chain, EncoderBlock, Tagger
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.rows import SLOTS
from dialogue_models.understander.sharing import Routes, Strategy


class Inputs(NamedTuple):
    words: Tensor
    """(B, T, features)"""
    vectors: Tensor
    """(B, T, size), from the lexicon."""
    view: Tensor
    """(B, T, size), the encoder's states, or zeros where it hasn't been run."""
    units: Tensor
    """(B, U, 3)"""
    mask: Tensor | None = None
    """(B, T), true on real words. Serving has one row and no padding."""


class Network(nn.Module):
    def __init__(
        self,
        routes: Routes,
        strategy: Strategy,
        vocabularies: Mapping[str, int],
        labels: Mapping[str, Sequence[str]],
        vector_size: int,
        view_size: int,
        recipe: Recipe,
    ) -> None:
        super().__init__()
        self.routes = routes
        width = 2 * recipe.hidden
        cells = [(lang, task, routes[lang][task]) for lang in routes for task in routes[lang]]
        readers: dict[str, dict[str, int]] = {}
        for lang, _, route in cells:
            for name in route.w2h:
                readers.setdefault(name, {})[lang] = vocabularies[lang]
        self.encoder = EncoderBlock(view_size, width, recipe) if view_size else None
        self.w2h = {name: W2H(sizes, vector_size, recipe) for name, sizes in readers.items()}
        heads = dict.fromkeys((task, name) for _, task, route in cells for name in route.h2o)
        self.h2o = {
            (task, name): (Tagger if task == SLOTS else H2O)(width, len(labels[task]), recipe)
            for task, name in heads
        }
        self.mixers = {
            (lang, task): strategy.mixer(len(route.w2h), width)
            for lang, task, route in cells
            if strategy.mixer
        }
        # Users' names may hold dots, which a ModuleDict refuses.
        self.blocks = nn.ModuleList([*self.w2h.values(), *self.h2o.values(), *self.mixers.values()])
        self.chain = Chain(len(labels.get(SLOTS, ())))
        self.penalty = strategy.penalty(routes, width) if strategy.penalty else None

    def forward(
        self, lang: str, tasks: Sequence[str], inputs: Inputs
    ) -> tuple[list[Tensor], list[Tensor]]:
        """Each task's logits, and in training the strategy's penalties.

        Training with an encoder gives twice the rows: all without its view, then all with it.
        """
        words, vectors, view, units, mask = inputs
        routes = [self.routes[lang][task] for task in tasks]
        names = dict.fromkeys(name for route in routes for name in route.w2h)
        states = {name: self.w2h[name](lang, words, vectors, mask) for name in names}
        common = [self.encoder(view)] if self.encoder else []
        twice = self.training and bool(common)
        if twice and mask is not None:
            mask, units = mask.repeat(2, 1), units.repeat(2, 1, 1)
        logits, penalties = [], []
        inputs_of: dict[object, Tensor] = {}  # Tasks that sum the same blocks share the result.
        for task, route in zip(tasks, routes, strict=True):
            own, key = [states[name] for name in route.w2h], task if self.mixers else (*route.w2h,)
            if key not in inputs_of:
                mixed = self.mixers[lang, task](own) if self.mixers else _sum(own)  # Equation 15.
                viewed = _sum([mixed, *common])
                inputs_of[key] = torch.cat([mixed, viewed]) if twice else viewed
            hidden = inputs_of[key]
            logits.append(_sum([self.h2o[task, n](hidden, mask, units) for n in route.h2o]))  # 18.
            if self.penalty is not None and self.training:
                penalties.append(self.penalty(lang, task, own, inputs.mask))
        return logits, penalties

    def export(self, lang: str, example: Inputs) -> bytes:
        """An int8 graph for one utterance, with an output for each of the language's tasks."""
        inputs = {"words": {1: "T"}, "vectors": {1: "T"}, "view": {1: "T"}, "units": {1: "U"}}
        outputs = {
            f"task{index}": {1: "U"} if task == SLOTS else {}
            for index, task in enumerate(self.routes[lang])
        }
        return to_int8(to_onnx(_OneLanguage(self, lang), example[:4], inputs, outputs))


class _OneLanguage(nn.Module):
    def __init__(self, network: Network, lang: str) -> None:
        super().__init__()
        self.network = network
        self.lang = lang

    def forward(
        self, words: Tensor, vectors: Tensor, view: Tensor, units: Tensor
    ) -> tuple[Tensor, ...]:
        tasks = list(self.network.routes[self.lang])
        return tuple(self.network(self.lang, tasks, Inputs(words, vectors, view, units))[0])


def _sum(tensors: Sequence[Tensor]) -> Tensor:
    total = tensors[0]
    for tensor in tensors[1:]:
        total = torch.add(total, tensor)
    return total
