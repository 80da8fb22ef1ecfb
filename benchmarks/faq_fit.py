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
from faq_sheets import Sheet, ellipsis_examples, fitting_sheets
from sklearn.linear_model import LogisticRegression

from dialogue_models.search.index import FEATURES, Index
from dialogue_models.search.ranking import FOLLOW_UP_FEATURES, WEIGHTS, Ranker, Weights
from dialogue_models.search.texts import Analysis, Text, analyse
from dialogue_plugins.tokenizers.english import split_words
from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

_PENALTY = 0.05
_STEPS = 10
_ELLIPSIS = ("elliptical", "underspecified")
"""Only for follow-ups. With no topic, "when are you open" is as good a question as any."""
_MATCHES = ("nearest", "whitened", "gist", "grams", "bm25")
_WRONG_ANSWERS = 1 / 12
"""The share of the written queries that may get a wrong answer."""
_DECLINED_STRAYS = 0.85

Analyses = Mapping[Text, Analysis]


class Case(NamedTuple):
    """One query's shortlist."""

    features: np.ndarray
    right: np.ndarray
    weight: float
    fixed: np.ndarray | float = 0
    """What is added to the scores, and isn't being fitted."""


def query_cases(
    sheet: Sheet, analyses: Analyses, ellipsis: np.ndarray
) -> Iterator[tuple[str, Case]]:
    """Each with the name of the weights that score it."""
    index, keys = Index(list(sheet.entries.values()), analyses, ellipsis), list(sheet.entries)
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
            truth = np.array([keys[one] in right for one in documents])
            yield kind, Case(index.features(scan, documents), truth, sheet.weight)


def follow_up_cases(sheet: Sheet, analyses: Analyses, weights: Weights) -> Iterator[Case]:
    """The written follow-ups, and the other queries as changes of subject."""
    ranker = Ranker(Index(list(sheet.entries.values()), analyses, weights.ellipsis), weights)
    keys, chance = list(sheet.entries), random.Random(0)
    for text, right, topic in sheet.queries:
        if not analyses[text].terms:
            continue
        earlier = topic or chance.choice(keys)
        question = analyses[sheet.entries[earlier].questions[0]]
        documents, fixed, features = ranker.follow_ups(
            analyses[text], [text.lang], keys.index(earlier), question
        )
        truth = np.array([keys[document] in right for document in documents])
        weight = sheet.weight * (2 if topic else 1)
        yield Case(np.vstack(features), np.tile(truth, 2), weight, fixed.ravel())


def fit(cases: Sequence[Case]) -> np.ndarray:
    """Newton's method on the likelihood of choosing any right alternative."""
    size, width = cases[0].features.shape[1], 1 + max(len(case.right) for case in cases)
    features = np.zeros((len(cases), width, size), np.float32)
    offsets = np.full((len(cases), width), -np.inf)
    right = np.zeros((len(cases), width), bool)
    for row, case in enumerate(cases):
        own = row, slice(1, 1 + len(case.right))
        features[own], offsets[own], right[own] = case.features, case.fixed, case.right
    offsets[:, 0], right[:, 0] = 0, ~right.any(1)  # The first alternative is "none".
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


def fit_monotonic(cases: Sequence[Case]) -> np.ndarray:
    """A better match may never lower a score. Such weights fit one sheet and fail on the next."""
    used = np.array([name not in _ELLIPSIS for name in FEATURES])
    while True:
        weights = fit([case._replace(features=case.features * used) for case in cases])
        worst = min(map(FEATURES.index, _MATCHES), key=weights.__getitem__)
        if weights[worst] >= 0:
            return weights
        used[worst] = 0


def thresholds(
    sheets: Sequence[Sheet], analyses: Analyses, ellipsis: np.ndarray, weights: np.ndarray
) -> list[float]:
    """The lowest for answering and for offering that meet the two limits above."""
    wrong, strays = [], []
    for sheet in sheets:
        for kind, case in query_cases(sheet, analyses, ellipsis):
            odds = np.exp(case.features @ weights)
            chances = np.sort(odds) / (1 + odds.sum())
            if kind == "same_language" and sheet.name.endswith("strays"):
                strays.append(chances[-3:].sum())
            elif kind == "same_language":
                wrong.append(0 if case.right[odds.argmax()] else chances[-1])
    limits = np.quantile(wrong, 1 - _WRONG_ANSWERS), np.quantile(strays, _DECLINED_STRAYS)
    return np.round(limits, 2).tolist()


def fit_all(sheets: Sequence[Sheet], examples: Mapping[Text, bool], analyses: Analyses) -> Weights:
    probe = LogisticRegression(C=10, class_weight={True: 4, False: 1})
    probe.fit([analyses[text].vector for text in examples], list(examples.values()))
    ellipsis = np.append(probe.coef_, probe.intercept_)
    cases: dict[str, list[Case]] = {}
    for sheet in sheets:
        for kind, case in query_cases(sheet, analyses, ellipsis):
            cases.setdefault(kind, []).append(case)
    fitted = {kind: fit_monotonic(some) for kind, some in cases.items()}
    written = [one for one in sheets if all(entry.answers for entry in one.entries.values())]
    whole = [one for one in written if "cut" not in one.name]
    answer, offer = thresholds(whole, analyses, ellipsis, fitted["same_language"])
    weights = Weights(
        **fitted, follow_up=np.zeros(0), ellipsis=ellipsis, answer=answer, offer=offer
    )
    follow_ups = [case for one in written for case in follow_up_cases(one, analyses, weights)]
    return weights._replace(follow_up=fit(follow_ups))


def save(weights: Weights) -> None:
    named = weights._asdict()
    for kind, values in named.items():
        if kind == "ellipsis":
            named[kind] = values.round(2).tolist()
        elif isinstance(values, np.ndarray):
            names = FOLLOW_UP_FEATURES if kind == "follow_up" else FEATURES
            named[kind] = dict(zip(names, values.round(2).tolist(), strict=True))
    lines = [f' "{kind}": {json.dumps(one, ensure_ascii=False)}' for kind, one in named.items()]
    WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def main(data: Path) -> None:
    sheets, japanese = fitting_sheets(data), JapaneseTokenizer(JapaneseSettings())
    documents = [document for sheet in sheets for document in sheet.entries.values()]
    texts = [text for one in documents for text in (*one.questions, *one.answers)]
    texts += [query.text for sheet in sheets for query in sheet.queries]
    examples = ellipsis_examples(data)
    split = {"ja": japanese.split, "en": split_words}
    analyses = analyse([*texts, *examples], lambda text, lang: split[lang](text), {})
    save(fit_all(sheets, examples, analyses))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
