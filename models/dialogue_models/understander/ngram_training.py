"""Training the n-gram scorer: one support vector machine for each label against the rest."""

import math
import warnings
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
_OUTSIDE_WEIGHT = 0.2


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

    columns, centres, support = [], [], []
    languages = np.array([row.lang for row in rows])
    for task, names in labels.items():
        if task != SLOTS:
            targets = np.array([row.labels.get(task, "") for row in rows])
            used = (targets != "") | (~inside & (task in scope_tasks))
            weights = np.where(inside, 1.0, _OUTSIDE_WEIGHT)
            columns.append(_separate(features[used], targets[used], weights[used], names))
            for members in (targets == name for name in names):
                centres.append(unit_length(sentences[members].sum(0)))
                support.append(members.sum() / max(len(set(languages[members])), 1))
    arrays |= {"centres": np.array(centres), "support": np.array(support)}
    fitted = np.concatenate(columns).T
    gram_weights = np.pad(fitted[: len(counts)], ((1, 0), (0, 0)))
    # Coarse steps round most weights to zero, which compresses well and costs no accuracy.
    arrays["ngram_weights"], scales = quantise(gram_weights, 0, levels=63)
    arrays["ngram_scales"] = scales[0]
    arrays["sentence_weights"] = _SENTENCE_WEIGHT * fitted[len(counts) : -1]
    arrays["bias"] = fitted[-1]
    return arrays


def _separate(
    features: sparse.csr_matrix, targets: Array, weights: Array, names: Sequence[str]
) -> Floats:
    """For each label, a weight per feature and then a bias."""
    fitted = np.zeros((len(names), features.shape[1] + 1), np.float32)
    present = set(targets.tolist())
    fitted[:, -1] = [1 if name in present else -1 for name in names]
    if len(present) > 1:
        machine = LinearSVC(C=_COST, dual=True, tol=0.1, random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About few rows a label, or conflicting ones.
            machine.fit(features, targets, weights)
        planes = np.column_stack([machine.coef_, machine.intercept_])
        both = planes if len(present) > 2 else [-planes[0], planes[0]]
        for label, plane in zip(machine.classes_, both, strict=True):
            if label:
                fitted[names.index(label)] = plane
    return fitted
