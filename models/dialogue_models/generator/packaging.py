"""From conversations to the files and description of a bundle."""

from dataclasses import asdict
from typing import Any

import numpy as np
import safetensors.torch

from dialogue_models.generator.evaluation import likelihoods
from dialogue_models.generator.exporting import export_network
from dialogue_models.generator.model import Generator
from dialogue_models.generator.network import Seq2Seq
from dialogue_models.generator.pairs import Runs, sample_pairs
from dialogue_models.generator.replies import surprise
from dialogue_models.generator.search import Search, search
from dialogue_models.generator.vocabulary import Cutter, Vocabulary, spellings

_CALIBRATION_PROMPTS = 2000
# A model that knows a few prompts by heart should still take small changes to them.
_LEAST_LIMIT = 1.0
# In nats. A corpus too small to hold any out has too few replies for one to stand out so far.
_RELEVANCE = 2.75
# A voice is regular, so its least likely replies are those to prompts that it misread.
_SURE_SHARE = 0.85


def package(
    network: Seq2Seq,
    vocabulary: Vocabulary,
    training: Runs,
    held_out: Runs,
    voice: Runs,
    cut: Cutter,
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Export the network, and find how surprising the exported model finds real prompts."""
    words = {word for run in voice for reply in run[1:] for word in spellings(reply)}
    files = export_network(network) | {
        "vocabulary.bin": vocabulary.data,
        "voice.txt": f" {' '.join(sorted(words))} ".encode() if voice else b"",
    }
    model = Generator(network.recipe, files.__getitem__)
    pairs = sample_pairs(held_out or training, _CALIBRATION_PROMPTS)
    surprises = [value for *_, text, _ in pairs if (value := surprise(model, text, cut)) < np.inf]
    description = {
        "recipe": asdict(network.recipe),
        "parameters": sum(weights.numel() for weights in network.parameters()),
        "max_surprise": max(
            round(float(np.quantile(surprises or [0], 0.99)) * 1.1, 3), _LEAST_LIMIT
        ),
        "min_relevance": _RELEVANCE if held_out else 0,
        "max_doubt": _doubt(model, pairs, cut) if held_out and voice else None,
        "metrics": likelihoods(model, pairs, cut) if held_out else {},
    }
    weights = {name: tensor.detach() for name, tensor in network.named_parameters()}
    return description, files | {"weights.safetensors": safetensors.torch.save(weights)}


def _doubt(model: Generator, pairs: Runs, cut: Cutter) -> float:
    """The negative log probability that the best reply to most prompts stays under."""
    sources = (model.encode(model.source_ids([prompt], cut)) for prompt, _ in pairs[:500])
    searches = (search(model, one, Search(width=4), np.random.default_rng(0)) for one in sources)
    doubts = [-found[0].score for found in searches if found]
    return max(round(float(np.quantile(doubts or [0], _SURE_SHARE)), 2), _LEAST_LIMIT)
