"""Fit the search's weights and thresholds, and write weights.json. It takes about two minutes.

python benchmarks/faq_fit.py DATA
"""

import json
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from faq_sheets import Sheet, fitting_sheets

from dialogue_models.search.index import FEATURES, SHORTLIST, Index
from dialogue_models.search.ranking import FOLLOW_UP_FEATURES, WEIGHTS, Ranker, Weights
from dialogue_models.search.texts import Analysis, Text, analyse
from dialogue_plugins.tokenizers.english import split_words
from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

_PENALTY = 0.05
_STEPS = 14
_WRONG_ANSWER = 1.0
"""What a wrong answer costs, where a right one gains 1 and a useful offer `_USEFUL_OFFER`."""
_USEFUL_OFFER = 0.5
_USELESS_OFFER = 0.15

Analyses = Mapping[Text, Analysis]


class Case(NamedTuple):
    """One query's shortlist."""

    features: np.ndarray
    right: np.ndarray
    weight: float
    fixed: np.ndarray | None = None
    """The scores of further alternatives, one for each document, which aren't being fitted."""


def query_cases(sheet: Sheet, analyses: Analyses) -> Iterator[tuple[str, Case]]:
    """Each with the name of the weights that would score it."""
    index, keys = Index(list(sheet.entries.values()), analyses), list(sheet.entries)
    for number, (text, right, topic) in enumerate(sheet.queries):
        query = analyses[text]
        if topic or not query.terms:
            continue
        kinds = {"same_language" if text.lang in index.languages[0] else "other_language": query}
        if "same_language" in kinds and number % 2:
            kinds["words_only"] = query._replace(vector=0 * query.vector)
        for kind, analysis in kinds.items():
            scan = index.scan(analysis)
            documents = index.shortlist(scan)
            truth = np.array([keys[document] in right for document in documents])
            yield kind, Case(index.features(scan, documents), truth, sheet.weight)


def follow_up_cases(sheet: Sheet, analyses: Analyses, weights: Weights) -> Iterator[Case]:
    """The written follow-ups, and the other queries as changes of subject."""
    ranker = Ranker(Index(list(sheet.entries.values()), analyses), weights)
    keys, chance = list(sheet.entries), random.Random(0)
    for text, right, topic in sheet.queries:
        if not analyses[text].terms:
            continue
        earlier = topic or chance.choice(keys)
        question = analyses[sheet.entries[earlier].questions[0]]
        documents, fresh, features = ranker.follow_ups(
            analyses[text], [text.lang], keys.index(earlier), question
        )
        truth = np.array([keys[document] in right for document in documents])
        yield Case(features, truth, sheet.weight * (2 if topic else 1), fresh)


def fit(cases: Sequence[Case]) -> np.ndarray:
    """Newton's method on the likelihood of choosing any right alternative."""
    size, width = cases[0].features.shape[1], 1 + SHORTLIST * (1 if cases[0].fixed is None else 4)
    features = np.zeros((len(cases), width, size), np.float32)
    offsets = np.full((len(cases), width), -np.inf)
    right = np.zeros((len(cases), width), bool)
    for row, case in enumerate(cases):  # The first alternative is "none".
        count = len(case.right)
        scores = [0, *[0] * count, *(() if case.fixed is None else case.fixed)]
        truth = [not case.right.any(), *case.right, *case.right][: len(scores)]
        features[row, 1 : 1 + count] = case.features
        offsets[row, : len(scores)], right[row, : len(scores)] = scores, truth
    shares = np.array([case.weight for case in cases])[:, None]
    weights = np.zeros(size)
    for step in range(_STEPS):
        odds = np.exp(features @ weights + offsets)
        chances = odds / odds.sum(1, keepdims=True)
        targets = odds * right / (odds * right).sum(1, keepdims=True)
        gradient = np.einsum("ca,caf->f", (chances - targets) * shares, features)
        spread = (features - chances[:, None] @ features) * np.sqrt(chances * shares)[..., None]
        hessian = spread.reshape(-1, size).T @ spread.reshape(-1, size) + _PENALTY * np.eye(size)
        weights -= np.linalg.solve(hessian, gradient + _PENALTY * weights) * min(
            0.3 * step + 0.3, 1
        )
    return weights


def thresholds(cases: Sequence[Case], weights: np.ndarray) -> tuple[float, float]:
    """Those for answering and for offering that gain the most."""
    rows = []
    for case in cases:
        odds = np.exp(case.features @ weights)
        best = (-odds).argsort()[:3]
        chances = odds[best] / (1 + odds.sum())
        rows.append([chances[0], chances.sum(), case.right[best[0]], case.right[best].any()])
    first, three, right, among = np.array(rows).T
    shares = [case.weight for case in cases]
    answering = np.where(right, 1, -_WRONG_ANSWER)
    offering = np.where(among, _USEFUL_OFFER, -_USELESS_OFFER)

    def gain(pair: tuple[float, float]) -> float:
        return np.where(first >= pair[0], answering, offering * (three >= pair[1])) @ shares

    levels = [step / 20 for step in range(1, 20)]
    return max(((answer, offer) for answer in levels for offer in levels), key=gain)


def fit_all(sheets: Sequence[Sheet], analyses: Analyses) -> Weights:
    cases: dict[str, list[Case]] = {}
    for sheet in sheets:
        for kind, case in query_cases(sheet, analyses):
            cases.setdefault(kind, []).append(case)
    fitted = {kind: fit(some) for kind, some in cases.items()}
    answer, offer = thresholds(cases["same_language"], fitted["same_language"])
    weights = Weights(**fitted, follow_up=np.zeros(0), answer=answer, offer=offer)
    written = [one for one in sheets if all(entry.answers for entry in one.entries.values())]
    follow_ups = [case for one in written for case in follow_up_cases(one, analyses, weights)]
    return weights._replace(follow_up=fit(follow_ups))


def save(weights: Weights) -> None:
    named = weights._asdict()
    for kind, values in named.items():
        if isinstance(values, np.ndarray):
            names = FOLLOW_UP_FEATURES if kind == "follow_up" else FEATURES
            named[kind] = dict(zip(names, values.round(2).tolist(), strict=True))
    WEIGHTS.write_text(json.dumps(named, indent=1, ensure_ascii=False) + "\n", "utf-8")


def main(data: Path) -> None:
    sheets, japanese = fitting_sheets(data), JapaneseTokenizer(JapaneseSettings())
    documents = [document for sheet in sheets for document in sheet.entries.values()]
    texts = [text for one in documents for text in (*one.questions, *one.answers)]
    texts += [query.text for sheet in sheets for query in sheet.queries]
    split = {"ja": japanese.split, "en": split_words}
    save(fit_all(sheets, analyse(texts, lambda text, lang: split[lang](text), {})))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
