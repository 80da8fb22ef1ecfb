"""Fitting an `EncoderScorer`, in closed form. The encoder itself never changes."""

from collections.abc import Mapping, Sequence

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


def fit_encoder_scorer(
    seen: Sequence[tuple[Row, Meaning]], labels: Mapping[str, Sequence[str]]
) -> dict[str, Array]:
    rows, meanings = zip(*seen, strict=True)
    sentences = np.array([meaning.sentence for meaning in meanings], np.float32)
    size = meanings[0].words.shape[1]
    planes, groups = [], []
    for task, names in labels.items():
        if task != SLOTS:
            number_of = {name: number for number, name in enumerate(names)}
            targets = np.array([number_of.get(row.labels.get(task, ""), -1) for row in rows])
            known = targets >= 0
            planes.append(_discriminate(sentences[known], targets[known], len(names), size))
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


def _discriminate(sentences: Floats, targets: Array, labels: int, size: int) -> Floats:
    """Shaped (features + 1, labels): the weights, then the biases. A layer has `size` features."""
    rows, features = sentences.shape
    counts = np.bincount(targets, minlength=labels)
    fitted = np.zeros((features + 1, labels), np.float32)
    if np.count_nonzero(counts) > 1:
        mean = sentences.mean(0)
        # Early layers vary far less than the last, so each is scaled to count equally.
        scales = np.sqrt(sentences.var(0).reshape(-1, size).sum(1) + 1e-6).repeat(size)
        points = (sentences - mean) / scales
        shares = (1 / counts[targets]).astype(np.float32)
        centres = sparse.csr_matrix((shares, (targets, range(rows))), (labels, rows)) @ points
        sample = points[:: rows // 500 + 1].copy()
        points -= centres[targets]
        covariance = points.T @ points / rows
        covariance[np.diag_indices(features)] += _SHRINKAGE * max(covariance.trace(), 1) / features
        weights = linalg.cho_solve(linalg.cho_factor(covariance), centres.T)
        bias = -(centres * weights.T).sum(1) / 2
        spread = (sample @ weights + bias)[:, counts > 0].std(1).mean() + 1e-3
        fitted[:-1] = weights / scales[:, None] / spread
        fitted[-1] = bias / spread - mean @ fitted[:-1]
    fitted[-1, counts == 0] = _UNSEEN_BIAS
    return fitted
