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
from dialogue_models.generator.vocabulary import Cutter, Vocabulary

_CALIBRATION_PROMPTS = 2000
# A model that knows a few prompts by heart should still take small changes to them.
_LEAST_LIMIT = 1.0
# In nats. A corpus too small to hold any out has too few replies for one to stand out so far.
_RELEVANCE = 2.75


def package(
    network: Seq2Seq, vocabulary: Vocabulary, training: Runs, held_out: Runs, cut: Cutter
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Export the network, and find how surprising the exported model finds real prompts."""
    files = export_network(network) | {"vocabulary.bin": vocabulary.data}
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
        "metrics": likelihoods(model, pairs, cut) if held_out else {},
    }
    weights = {name: tensor.detach() for name, tensor in network.named_parameters()}
    return description, files | {"weights.safetensors": safetensors.torch.save(weights)}
