"""Training the n-gram scorer: one support vector machine for each label against the rest."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from dialogue_models.export import quantise
from dialogue_models.understander.arrays import Array, Floats, from_strings, unit_length
from dialogue_models.understander.ngrams import NgramTable, ngrams
from dialogue_models.understander.rows import SLOTS, Row

_SENTENCE_WEIGHT = 1.2
_COST = 0.5
_NOISE_WEIGHT = 0.2
_LABELS_AT_ONCE = 64
"""The solver holds a weight for each n-gram and label, and both grow with the data."""


def fit_ngrams(
    rows: Sequence[Row],
    sentences: Floats,
    labels: Mapping[str, Sequence[str]],
    scope_tasks: Collection[str | None] = (),
) -> dict[str, Array]:
    """The arrays of an `NgramScorer`. A row without labels counts against all of `scope_tasks`."""
    inside = np.array([bool(row.labels) for row in rows])
    counts = Counter(g for row in rows if row.labels for part in ngrams(row.words) for g in part)
    rarity = [1 + math.log((1 + inside.sum()) / (1 + count)) for count in (0, *counts.values())]
    arrays = {"ngrams": from_strings(counts), "rarity": np.array(rarity, np.float16)}
    table = NgramTable(arrays)
    numbers, values = zip(*(table(row.words) for row in rows), strict=True)
    starts = np.cumsum([0, *map(len, numbers)])
    grams = sparse.csr_matrix((np.concatenate(values), np.concatenate(numbers), starts))
    grams.resize(len(rows), len(rarity))
    features = sparse.hstack([grams[:, 1:], sparse.csr_matrix(_SENTENCE_WEIGHT * sentences)], "csr")

    blocks, centres, support = [], [], []
    languages = np.array([row.lang for row in rows])
    weights = np.array([1.0 if row.labels or row.outside else _NOISE_WEIGHT for row in rows])
    for task, names in labels.items():
        if task == SLOTS:
            continue
        number_of = {name: number for number, name in enumerate(names)}
        targets = np.array([number_of.get(row.labels.get(task, ""), -1) for row in rows])
        used = (targets >= 0) | (~inside & (task in scope_tasks))
        known = features[used]
        for start in range(0, len(names), _LABELS_AT_ONCE):
            group = range(len(names))[start : start + _LABELS_AT_ONCE]
            blocks.append(
                _compact(_separate(known, targets[used], weights[used], group), len(counts))
            )
        for members in (targets == number for number in range(len(names))):
            centres.append(unit_length(sentences[members].sum(0)))
            support.append(members.sum() / max(len(set(languages[members])), 1))
    gram_weights, scales, rest = zip(*blocks, strict=True)
    by_gram, dense = sparse.vstack(gram_weights).tocsc(), np.concatenate(rest).T
    return arrays | {
        "centres": np.array(centres),
        "support": np.array(support),
        "ngram_counts": np.diff(by_gram.indptr, prepend=0).astype(np.int32),
        "ngram_labels": by_gram.indices.astype(np.min_scalar_type(len(centres))),
        "ngram_weights": by_gram.data,
        "ngram_scales": np.concatenate(scales),
        "sentence_weights": _SENTENCE_WEIGHT * dense[:-1],
        "bias": dense[-1],
    }


def _compact(planes: Floats, ngram_count: int) -> tuple[sparse.csr_matrix, Floats, Floats]:
    """The n-grams' weights in int8, their scales, and the other weights as they are."""
    # Coarse steps round most weights to zero, which costs no accuracy.
    weights, scales = quantise(planes[:, :ngram_count], 1, levels=63)
    return sparse.csr_matrix(weights), scales[:, 0], planes[:, ngram_count:].copy()


def _separate(features: sparse.csr_matrix, targets: Array, weights: Array, group: range) -> Floats:
    """For each label of the group, a weight per feature and then a bias."""
    targets = np.where(np.isin(targets, group), targets, -1)
    fitted = np.zeros((len(group), features.shape[1] + 1), np.float32)
    present = set(targets.tolist())
    fitted[:, -1] = [1 if label in present else -1 for label in group]
    if len(present) > 1:
        machine = LinearSVC(C=_COST, dual=True, tol=0.1, random_state=0)
        machine.fit(features, targets, weights)
        planes = np.column_stack([machine.coef_, machine.intercept_])
        both = planes if len(present) > 2 else [-planes[0], planes[0]]
        for label, plane in zip(machine.classes_, both, strict=True):
            if label >= 0:
                fitted[label - group.start] = plane
    return fitted
