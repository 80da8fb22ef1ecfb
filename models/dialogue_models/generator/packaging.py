"""From conversations to the files and description of a bundle."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from dialogue_models.encoder.model import CURRENT
from dialogue_models.generator.evaluation import likelihoods
from dialogue_models.generator.exporting import export_network
from dialogue_models.generator.model import Generator
from dialogue_models.generator.network import Seq2Seq
from dialogue_models.generator.pairs import Runs, sample_pairs
from dialogue_models.generator.replies import surprise
from dialogue_models.generator.vocabulary import Cutter, Vocabulary, sentences, spellings
from dialogue_models.generator.voice import Voice

_CALIBRATION_PROMPTS = 2000
# A model that knows a few prompts by heart should still take small changes to them.
_LEAST_LIMIT = 1.0
# In nats. A corpus too small to hold any out has too few replies for one to stand out so far.
_RELEVANCE = 2.75
_OPENINGS = 64


def package(
    network: Seq2Seq,
    vocabulary: Vocabulary,
    training: Runs,
    held_out: Runs,
    cut: Cutter,
    voice: Voice | None = None,
    judge: bytes | None = None,
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Export the network, and find how surprising the exported model finds real prompts."""
    description: dict[str, Any] = {"recipe": asdict(network.recipe)}
    files = export_network(network) | {"vocabulary.bin": vocabulary.data, "voice.txt": b""}
    if voice:
        words = {word for *_, reply in voice.exchanges for word in spellings(reply)}
        files["voice.txt"] = f" {' '.join(sorted(words))} ".encode()
        description |= {"encoder": CURRENT, "labels": voice.labels}
    if voice and judge:
        files["judge.onnx"] = judge
        openings = Counter(sentences(reply)[0] for *_, reply in voice.exchanges)
        description["openings"] = dict(openings.most_common(_OPENINGS))
    model = Generator(description, files.__getitem__)
    pairs = sample_pairs(held_out or training, _CALIBRATION_PROMPTS, network.recipe.context)
    limit = _surprise_limit(model, pairs, cut)
    if voice:  # Its prompts may be bare names and short answers, which a corpus has few of.
        spoken = sample_pairs([one[-2:] for one in voice.exchanges], _CALIBRATION_PROMPTS)
        limit = max(limit, _surprise_limit(model, spoken, cut))
    description |= {
        "parameters": sum(weights.numel() for weights in network.parameters()),
        "max_surprise": limit,
        "min_relevance": _RELEVANCE if held_out else 0,
        "max_doubt": None,
        "metrics": likelihoods(model, pairs, cut) if held_out else {},
    }
    return description, files


def _surprise_limit(model: Generator, pairs: Runs, cut: Cutter) -> float:
    surprises = [value for *_, text, _ in pairs if (value := surprise(model, text, cut)) < np.inf]
    return max(round(float(np.quantile(surprises or [0], 0.99)) * 1.1, 3), _LEAST_LIMIT)
