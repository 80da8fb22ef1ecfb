"""Serving the reader: what an utterance does, given the bot's question."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dialogue_models.encoder.vocabulary import load_vocabulary
from dialogue_models.onnx_session import open_session
from dialogue_models.reader import labels
from dialogue_models.reader.features import Window, featurise
from dialogue_models.reader.labels import ACTS, KINDS, OUTSIDE, ROLES, Act, Kind, Role

GRAPH = Path(__file__).with_name("weights") / "reader.onnx"

Scores = NDArray[np.float32]


class Span(NamedTuple):
    start: int
    end: int
    """Code points into the text as sent."""
    kind: Kind
    """What it is, whatever was asked."""
    answers: bool
    """It gives what the question asks for. A span of kind `text` always does."""
    role: Role
    confidence: float
    """The lesser of the chances that the kind and the role are right."""


class Reading(NamedTuple):
    act: Act
    confidence: float
    acts: dict[Act, float]
    spans: list[Span]
    """In order, and never overlapping."""
    requests: list[tuple[int, int]]
    """Two or more spans when the utterance makes separate requests, or else none."""
    finished: float
    """From 0 to 1: that the speaker has finished, where whole and cut turns are equally likely."""


class Reader:
    """Safe to share between threads."""

    def __init__(self, graph: bytes) -> None:
        self._vocabulary = load_vocabulary()
        self._session = open_session(graph)

    def read(self, question: str, text: str) -> Reading:
        """`question` is "" when the bot asked nothing. All of `text` is read, at linear cost."""
        units, windows = featurise(question, text)
        if not windows:
            return Reading("other", 1.0, {act: float(act == "other") for act in ACTS}, [], [], 0.0)
        unit_scores, act_scores, finished = zip(*map(self._run, windows), strict=True)
        scores = np.concatenate(unit_scores)
        acts = dict(zip(ACTS, _joint_acts(np.stack(act_scores)).tolist(), strict=True))
        act = max(acts, key=acts.__getitem__)
        spans = _spans(units, scores)
        requests = _requests(units, scores, spans)
        return Reading(act, acts[act], acts, spans, requests, float(finished[-1]))

    def _run(self, window: Window) -> list[Scores]:
        inputs = {
            "embeddings": self._vocabulary.embed(window.ids)[None],
            "segments": np.array([window.segments], np.int64),
            "units": np.array([window.units], np.int64),
        }
        return [output[0] for output in self._session.run(None, inputs)]


@cache
def load_reader() -> Reader:
    """One for the whole process."""
    return Reader(GRAPH.read_bytes())


def _joint_acts(windows: Scores) -> Scores:
    """An act in any window counts, but a yes holds only if every window is one."""
    chances = np.exp(windows)
    joint: Scores = chances.max(0)
    for act in (ACTS.index("yes"), ACTS.index("other")):
        joint[act] = chances[:, act].min()
    joint /= joint.sum()
    return joint


def best_tags(scores: Scores) -> list[int]:
    """Viterbi, where a span's inside may follow only its own beginning or inside."""
    totals = scores.copy()
    totals[0, 2::2] = -np.inf
    for before, now in pairwise(totals):
        inside = now[2::2] + np.maximum(before[1::2], before[2::2])
        now += before.max()
        now[2::2] = inside
    best = totals.argmax(1).tolist()
    for n in range(len(best) - 1, 0, -1):
        if _is_inside(tag := best[n]):
            best[n - 1] = tag - int(totals[n - 1, tag - 1] > totals[n - 1, tag])
    tags: list[int] = best
    return tags


def _is_inside(tag: int) -> bool:
    return tag != OUTSIDE and tag % 2 == 0


def _spans(units: list[tuple[int, int]], scores: Scores) -> list[Span]:
    tags = best_tags(scores[:, labels.TAG_SCORES])
    edges = [n for n, tag in enumerate(tags) if not _is_inside(tag)]
    spans = []
    for first, stop in pairwise([*edges, len(tags)]):
        if (tag := tags[first]) == OUTSIDE:
            continue
        kind, own = KINDS[tag // 2], scores[first:stop]
        answers = kind == "text" or bool(own[:, labels.ANSWERS_SCORE].sum() > 0)
        roles = np.exp(own[:, labels.ROLE_SCORES]).mean(0)
        role = ROLES[roles.argmax()]
        marked = np.exp(own[:, tag : tag + 2]).sum() / len(own)
        confidence = float(min(marked, roles.max(), 1))
        spans.append(Span(units[first][0], units[stop - 1][1], kind, answers, role, confidence))
    return spans


def _requests(
    units: list[tuple[int, int]], scores: Scores, spans: list[Span]
) -> list[tuple[int, int]]:
    opens = scores[:, labels.OPENS_SCORE]
    starts = [0]
    for n in np.flatnonzero(opens[1:] > 0).tolist():
        # Neighbours that both score mark one boundary, and none falls within a value.
        is_peak = opens[n + 1] == opens[max(n - 2, 1) : n + 5].max()
        if is_peak and not any(span.start < units[n + 1][0] < span.end for span in spans):
            starts.append(n + 1)
    if len(starts) == 1:
        return []
    return [(units[a][0], units[b - 1][1]) for a, b in pairwise([*starts, len(units)])]
