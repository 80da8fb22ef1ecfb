"""Fitting an `EncoderScorer`, in closed form. The encoder itself never changes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from dialogue_models.export import quantise
from dialogue_models.understander.arrays import Array, Floats
from dialogue_models.understander.lexicon import Meaning
from dialogue_models.understander.rows import SLOTS, Row

_SHRINKAGE = 1.0
"""How much of a round covariance is added to the measured one, which few rows can't pin down."""
_EXAMPLE_SIZE = 160
_UNSEEN_BIAS = -3.0


class _Space(NamedTuple):
    """Sentences' vectors, less their mean and divided by the scales."""

    mean: Floats
    scales: Floats
    points: Floats
    covariance: Floats


def fit_encoder_scorer(
    seen: Sequence[tuple[Row, Meaning]], labels: Mapping[str, Sequence[str]]
) -> dict[str, Array]:
    rows, meanings = zip(*seen, strict=True)
    sentences = np.array([meaning.sentence for meaning in meanings], np.float32)
    size = meanings[0].words.shape[1]
    planes, groups = [], []
    spaces: dict[bytes, _Space] = {}  # Tasks that label the same rows share the costly part.
    for task, names in labels.items():
        if task != SLOTS:
            number_of = {name: number for number, name in enumerate(names)}
            targets = np.array([number_of.get(row.labels.get(task, ""), -1) for row in rows])
            known = targets >= 0
            if len(set(targets[known].tolist())) > 1:
                if (key := known.tobytes()) not in spaces:
                    spaces = {key: _standardise(sentences[known], size)}
                planes.append(_discriminate(spaces[key], targets[known], len(names)))
            else:
                planes.append(np.zeros((sentences.shape[1] + 1, len(names)), np.float32))
            planes[-1][-1, np.bincount(targets[known], minlength=len(names)) == 0] = _UNSEEN_BIAS
            groups += [np.flatnonzero(targets == number) for number in range(len(names))]
    groups.append(np.flatnonzero([row.outside for row in rows]))
    # A last example of zeros is in every group, so that none is empty.
    groups = [np.append(group, len(rows)) for group in groups]
    meaning = np.pad(sentences[:, -size:], ((0, 1), (0, 0)))
    basis = np.linalg.eigh(meaning.T @ meaning)[1][:, -min(len(rows), _EXAMPLE_SIZE) :]
    examples, example_scales = quantise(meaning @ basis, 1)
    fitted = np.concatenate(planes, 1)
    weights, scales = quantise(fitted[:-1], 0)
    return {
        "discriminant_weights": weights,
        "discriminant_scales": scales,
        "discriminant_bias": fitted[-1],
        "example_basis": basis.astype(np.float16),
        "examples": examples,
        "example_scales": example_scales,
        "members": np.concatenate(groups).astype(np.int32),
        "member_starts": np.cumsum([0, *map(len, groups[:-1])]),
    }


def _standardise(sentences: Floats, size: int) -> _Space:
    """A layer has `size` features."""
    mean = sentences.mean(0)
    points = sentences - mean
    moments = points.T @ points / len(points)
    # Early layers vary far less than the last, so each is scaled to count equally.
    scales = np.sqrt(moments.diagonal().reshape(-1, size).sum(1) + 1e-6).repeat(size)
    points /= scales
    return _Space(mean, scales, points, moments / np.outer(scales, scales))


def _discriminate(space: _Space, targets: Array, labels: int) -> Floats:
    """Shaped (features + 1, labels): the weights, then the biases."""
    rows, features = space.points.shape
    counts = np.bincount(targets, minlength=labels).astype(np.float32)
    members = sparse.csr_matrix((1 / counts[targets], (targets, range(rows))), (labels, rows))
    centres = members @ space.points
    within = space.covariance - (centres.T * (counts / rows)) @ centres
    within[np.diag_indices(features)] += _SHRINKAGE * max(within.trace(), 1) / features
    weights = linalg.cho_solve(linalg.cho_factor(within), centres.T)
    bias = -(centres * weights.T).sum(1) / 2
    sample = space.points[:: rows // 500 + 1]
    spread = (sample @ weights + bias)[:, counts > 0].std(1).mean() + 1e-3
    weights = weights / space.scales[:, None] / spread
    return np.vstack([weights, bias / spread - space.mean @ weights], dtype=np.float32)
