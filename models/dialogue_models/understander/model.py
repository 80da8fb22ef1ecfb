"""A trained understander, served one utterance at a time without torch.

A quick pass uses the network and the n-gram scorer. Only if that leaves doubt does the encoder run,
and then the network again, with the encoder's view.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dialogue_models.bundle import open_bundle
from dialogue_models.data.markup import Span
from dialogue_models.encoder.model import check_encoder
from dialogue_models.errors import ModelError
from dialogue_models.onnx_session import Session, open_session
from dialogue_models.understander import format1
from dialogue_models.understander.arrays import Array, Floats, to_strings, unpack
from dialogue_models.understander.encoder_scorer import EncoderScorer
from dialogue_models.understander.encoder_view import (
    PretrainedView,
    ShippedView,
    View,
    Views,
    join,
)
from dialogue_models.understander.features import Vocabulary, encode_units
from dialogue_models.understander.gazetteer import Gazetteer
from dialogue_models.understander.lexicon import Meaning, no_meaning, shipped_lexicon
from dialogue_models.understander.ngrams import NgramScorer
from dialogue_models.understander.rows import SLOTS, Words, word_texts
from dialogue_models.understander.scope import Evidence, scope_score
from dialogue_models.understander.tagging import (
    Unit,
    best_probability,
    best_tags,
    split_units,
    to_spans,
)

KIND = "understander"
_RANKED = 5
_FULL_TAG_SHARE = 0.7
# What the quick pass must reach to do without the encoder.
_SURE_MAIN_LABEL = 0.98
_SURE_LABEL = 0.9
_SURE_SCOPE = 0.8
_SURE_TAGS = 0.8
_SHORT = 3


class Prediction(NamedTuple):
    ranking: dict[str, list[tuple[str, float]]]
    """Each task's few best labels and their calibrated confidences, best first."""
    slots: list[Span]
    scope: float
    """From 0 to 1: how much the text resembles the training data."""
    in_scope: bool


class Scores(NamedTuple):
    lang: str
    words: Words
    units: list[Unit]
    inputs: dict[str, Array]
    """The network's."""
    sentence: Floats
    """The mean word vector."""
    familiar: float
    labels: dict[str, list[Floats]]
    """By task, each scorer's: the network, the n-grams, the discriminant, the nearest example."""
    tags: Floats | None
    """The network's, shaped (units, tags)."""
    outside: float | None = None
    """The cosine with the nearest out-of-scope example, once the encoder has run."""


class Understander:
    def __init__(
        self, manifest: Mapping[str, Any], read: Callable[[str], bytes], views: Views | None = None
    ) -> None:
        """`views` are those that training has made, which needn't be made again."""
        self._views = views or {}
        arrays = unpack(read("tables.npz"))
        if manifest.get("format_version") == 1:
            manifest, arrays = format1.upgrade_manifest(manifest), format1.upgrade_tables(arrays)
        self.manifest = manifest
        self.labels: dict[str, list[str]] = manifest["labels"]
        self.tasks = {lang: list(routes) for lang, routes in manifest["routes"].items()}
        """The tasks that each language was trained for."""
        self.threshold: float = manifest["threshold"]
        recipe = manifest["recipe"]
        self._pretrained = PretrainedView(read) if recipe["pretrained"] else None
        if manifest["encoder_languages"] and not self._pretrained:
            check_encoder(recipe["encoder"])
        self._lexicon = self._load_lexicon(manifest["lexicon"])
        self._graphs: dict[str, tuple[Session, dict[str, Any]]] = {}
        self._vocabularies = {}
        for index, lang in enumerate(self.tasks):
            session = open_session(read(f"network{index}.onnx"))
            self._graphs[lang] = session, {one.name: one.shape[2] for one in session.get_inputs()}
            features = to_strings(arrays[f"vocabulary{index}"])
            self._vocabularies[lang] = Vocabulary(features, recipe["subwords"])
        self._transitions = arrays["transitions"]
        self._ngrams = NgramScorer(arrays) if "ngrams" in arrays else None
        self._gazetteer = Gazetteer(arrays) if "values" in arrays else None
        self._marked = set(to_strings(arrays["outside"])) if "outside" in arrays else set()
        self._packed_scorer = read("scorer.npz") if manifest.get("full_weights") else None
        self._columns, start = {}, 0
        for task, names in self.labels.items():
            if task != SLOTS:
                self._columns[task] = slice(start, start + len(names))
                start += len(names)

    @classmethod
    def load(cls, folder: Path) -> "Understander":
        bundle = open_bundle(folder, KIND)
        return cls(bundle.manifest, bundle.read)

    def _load_lexicon(self, digest: str | None) -> Callable[[Words], Meaning]:
        if digest is None:
            return no_meaning
        if digest == "pretrained" and self._pretrained:
            return self._pretrained
        if digest != shipped_lexicon().digest:
            raise ModelError(
                "The understander was trained on another version's word vectors. "
                "Run `dialogue train` on your config to rebuild it."
            )
        return shipped_lexicon()

    @cached_property
    def _view(self) -> View:
        return self._pretrained or ShippedView(self.manifest["recipe"]["encoder"])

    @cached_property
    def _short_view(self) -> Callable[[Words], Meaning]:
        """Callers give the same few bare answers, such as "four" and 明日, again and again."""
        return lru_cache(maxsize=1024)(self._view)

    @cached_property
    def _scorer(self) -> EncoderScorer | None:
        return EncoderScorer(unpack(self._packed_scorer)) if self._packed_scorer else None

    def view(self, words: Words) -> Meaning:
        if known := self._views.get(word_texts(words)):
            return known
        return self._short_view(tuple(words)) if len(words) <= _SHORT else self._view(words)

    def choose_language(self, words: Words, options: Sequence[str]) -> str:
        """The option whose training data has the most of these words, or the first of equals."""

        def coverage(lang: str) -> int:
            vocabulary = self._vocabularies.get(lang)
            return sum(word[0] in vocabulary for word in words) if vocabulary else 0

        return max(options, key=coverage)

    def predict(self, text: str, lang: str, words: Words) -> Prediction:
        if not words or lang not in self.tasks:
            return Prediction({}, [], 0.0, False)
        scores = self.score(text, lang, words)
        prediction = self.decide(scores)
        if self.needs_encoder(scores, prediction):
            return self.decide(self.rescore(scores, self.view(words)))
        return prediction

    def score(self, text: str, lang: str, words: Words) -> Scores:
        """The quick pass."""
        vectors, sentence = self._lexicon(words)
        units = split_units(text, words) if SLOTS in self.tasks[lang] else []
        inputs: dict[str, Array] = {
            "words": self._vocabularies[lang].encode(words),
            "vectors": vectors,
            "view": np.zeros((len(words), self._graphs[lang][1].get("view", 0)), np.float32),
            "units": encode_units(words, units),
        }
        logits = self._run(lang, inputs)
        tags, familiar = logits.pop(SLOTS, None), 1.0
        labels = {task: [one] for task, one in logits.items()}
        if self._ngrams:
            margins, familiar = self._ngrams(words, sentence)
            for task, scorers in labels.items():
                scorers.append(margins[self._columns[task]])
        return Scores(lang, words, units, inputs, sentence, familiar, labels, tags)

    def needs_encoder(self, scores: Scores, quick: Prediction) -> bool:
        if scores.lang not in self.manifest["encoder_languages"]:
            return False
        main = self.manifest["scope_tasks"][scores.lang]
        doubted = any(
            best[0][1] < (_SURE_MAIN_LABEL if task == main else _SURE_LABEL)
            for task, best in quick.ranking.items()
        )
        if doubted or quick.scope < max(_SURE_SCOPE, self.threshold):
            return True
        tags = scores.tags
        return tags is not None and best_probability(tags, self._transitions) < _SURE_TAGS

    def rescore(self, quick: Scores, view: Meaning) -> Scores:
        """The full pass, given the encoder's view of the words."""
        logits = self._run(quick.lang, quick.inputs | {"view": np.asarray(view.words, np.float32)})
        # The two passes make different mistakes, so a mix of them tags better than either.
        tags = quick.tags
        if tags is not None:
            tags = tags + _FULL_TAG_SHARE * (logits[SLOTS] - tags)
        if self._scorer is None:
            return quick._replace(tags=tags)
        *by_encoder, outside = self._scorer(view.sentence)
        labels = {
            task: [logits[task], *scorers[1:], *(one[self._columns[task]] for one in by_encoder)]
            for task, scorers in quick.labels.items()
        }
        return quick._replace(labels=labels, tags=tags, outside=outside)

    def _run(self, lang: str, inputs: Mapping[str, Array]) -> dict[str, Floats]:
        session, wanted = self._graphs[lang]
        outputs = session.run(None, {name: inputs[name][None] for name in wanted})
        return {task: one[0] for task, one in zip(self.tasks[lang], outputs, strict=True)}

    def decide(self, scores: Scores) -> Prediction:
        ranking, scope = {}, 1.0
        weights = self.manifest["weights" if scores.outside is None else "full_weights"]
        for task, scorers in scores.labels.items():
            mixed = np.dot(weights[task][: len(scorers)], scorers)
            odds = np.exp(mixed - mixed.max())
            best = (-odds).argsort(kind="stable")[:_RANKED].tolist()
            chances, names = (odds / odds.sum()).tolist(), self.labels[task]
            ranking[task] = [(names[index], chances[index]) for index in best]
            if task == self.manifest["scope_tasks"][scores.lang]:
                scope = self._scope(scores, task, best[0], chances[best[0]])
        return Prediction(ranking, self._slots(scores), scope, scope >= self.threshold)

    def _slots(self, scores: Scores) -> list[Span]:
        if (tags := scores.tags) is None:
            return []
        if self._gazetteer:
            tags = tags + self._gazetteer.bonus(scores.words, scores.units, tags.shape[1])
        return to_spans(scores.units, best_tags(tags, self._transitions), self.labels[SLOTS])

    def _scope(self, scores: Scores, task: str, label: int, confidence: float) -> float:
        if self._ngrams is None:
            return confidence
        evidence = self.evidence(scores, task, label, confidence)
        marked = self._marked and join(scores.words)[0] in self._marked
        if marked or (scores.outside and scores.outside > scores.labels[task][-1][label]):
            return 0.0
        # The full weights were fitted to the shipped encoder's cosines, and suit no other's.
        stage = "quick" if scores.outside is None or self._pretrained else "full"
        return scope_score(evidence, self.manifest["scope"][stage])

    def evidence(self, scores: Scores, task: str, label: int, confidence: float) -> Evidence:
        assert self._ngrams
        column, vocabulary = self._columns[task].start + label, self._vocabularies[scores.lang]
        unknown = sum(
            len(text)
            for text, _, _, norm, _ in scores.words
            if not (text in vocabulary or text.isdigit() or shipped_lexicon().knows(text, norm))
        )
        _, margin, *by_encoder = (float(one[label]) for one in scores.labels[task])
        discriminant, nearest = by_encoder or (0.0, 0.0)
        nonsense = unknown / max(sum(len(word[0]) for word in scores.words), 1)
        return Evidence(
            confidence,
            margin,
            scores.familiar,
            nonsense,
            likeness=float(self._ngrams.centres[column] @ scores.sentence),
            log_words=math.log(min(len(scores.words), 20)),
            log_support=math.log(min(max(float(self._ngrams.support[column]), 3), 50)),
            log_labels=math.log(min(max(len(self.labels[task]), 3), 60)),
            # To the encoder, mash looks like any short word, so it counts only as far as words do.
            nearest=nearest * (1 - nonsense),
            discriminant=discriminant * (1 - nonsense),
        )
