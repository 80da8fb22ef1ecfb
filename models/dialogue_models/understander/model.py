"""A trained understander, served one utterance at a time without torch."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dialogue_models.bundle import open_bundle
from dialogue_models.data.markup import Span
from dialogue_models.errors import ModelError
from dialogue_models.onnx_session import Session, open_session
from dialogue_models.understander.arrays import Array, Floats, to_strings, unpack
from dialogue_models.understander.features import Vocabulary, encode_units
from dialogue_models.understander.lexicon import Meaning, no_meaning, shipped_lexicon
from dialogue_models.understander.ngrams import NgramScorer
from dialogue_models.understander.pretrained_serving import Encoder
from dialogue_models.understander.rows import SLOTS, Words
from dialogue_models.understander.scope import Evidence, scope_score
from dialogue_models.understander.tagging import best_tags, split_units, to_spans

KIND = "understander"
_RANKED = 5


class Prediction(NamedTuple):
    ranking: dict[str, list[tuple[str, float]]]
    """Each task's few best labels and their calibrated confidences, best first."""
    slots: list[Span]
    scope: float
    """From 0 to 1: how much the text resembles the training data."""
    in_scope: bool


class Scores(NamedTuple):
    logits: dict[str, Floats]
    """The network's, by task."""
    margins: dict[str, Floats]
    """The n-gram scorer's, by task, where the recipe has one."""
    familiar: float
    sentence: Floats
    words: Words
    slots: list[Span]


class Understander:
    def __init__(self, manifest: Mapping[str, Any], read: Callable[[str], bytes]) -> None:
        self.manifest = manifest
        self.labels: dict[str, list[str]] = manifest["labels"]
        self.tasks = {lang: list(routes) for lang, routes in manifest["routes"].items()}
        """The tasks that each language was trained for."""
        self.threshold: float = manifest["threshold"]
        self.meaning = load_meaning(manifest, read)
        recipe, arrays = manifest["recipe"], unpack(read("tables.npz"))
        self._graphs: dict[str, tuple[Session, list[str]]] = {}
        self._vocabularies = {}
        for index, lang in enumerate(self.tasks):
            session = open_session(read(f"network{index}.onnx"))
            self._graphs[lang] = session, [one.name for one in session.get_inputs()]
            features = to_strings(arrays[f"vocabulary{index}"])
            self._vocabularies[lang] = Vocabulary(features, recipe["subwords"])
        self._transitions = arrays["transitions"]
        self._ngrams = NgramScorer(arrays) if "ngrams" in arrays else None
        self._columns, start = {}, 0
        for task, names in self.labels.items():
            if task != SLOTS:
                self._columns[task] = slice(start, start + len(names))
                start += len(names)

    @classmethod
    def load(cls, folder: Path) -> "Understander":
        bundle = open_bundle(folder, KIND)
        return cls(bundle.manifest, bundle.read)

    def choose_language(self, words: Words, options: Sequence[str]) -> str:
        """The option whose training data has the most of these words, or the first of equals."""

        def coverage(lang: str) -> int:
            vocabulary = self._vocabularies.get(lang)
            return sum(word[0] in vocabulary for word in words) if vocabulary else 0

        return max(options, key=coverage)

    def predict(self, text: str, lang: str, words: Words) -> Prediction:
        if not words or lang not in self.tasks:
            return Prediction({}, [], 0.0, False)
        return self.decide(lang, self.score(text, lang, words))

    def score(self, text: str, lang: str, words: Words) -> Scores:
        vectors, sentence = self.meaning(words)
        session, wanted = self._graphs[lang]
        inputs: dict[str, Array] = {"vectors": vectors}
        inputs["words"] = self._vocabularies[lang].encode(words)
        units = split_units(text, words) if SLOTS in self.tasks[lang] else []
        inputs["units"] = encode_units(words, units)
        outputs = session.run(None, {name: inputs[name][None] for name in wanted})
        logits = {task: one[0] for task, one in zip(self.tasks[lang], outputs, strict=True)}
        slots = []
        if units:
            tags = best_tags(logits.pop(SLOTS), self._transitions)
            slots = to_spans(units, tags, self.labels[SLOTS])
        if self._ngrams is None:
            return Scores(logits, {}, 1.0, sentence, words, slots)
        margins, familiar = self._ngrams(words, sentence)
        by_task = {task: margins[self._columns[task]] for task in logits}
        return Scores(logits, by_task, familiar, sentence, words, slots)

    def decide(self, lang: str, scores: Scores) -> Prediction:
        ranking, scope = {}, 1.0
        for task, logits in scores.logits.items():
            network_weight, ngram_weight = self.manifest["weights"][task]
            mixed = network_weight * logits
            margins = scores.margins.get(task)
            if margins is not None:
                mixed += ngram_weight * margins
            odds = np.exp(mixed - mixed.max())
            best = (-odds).argsort(kind="stable")[:_RANKED].tolist()
            chances, names = (odds / odds.sum()).tolist(), self.labels[task]
            ranking[task] = [(names[index], chances[index]) for index in best]
            if task == self.manifest["scope_tasks"][lang]:
                scope = self._scope(lang, scores, task, best[0], chances[best[0]])
        return Prediction(ranking, scores.slots, scope, scope >= self.threshold)

    def _scope(self, lang: str, scores: Scores, task: str, label: int, confidence: float) -> float:
        if self._ngrams is None:
            return confidence
        column, vocabulary = self._columns[task].start + label, self._vocabularies[lang]
        unknown = sum(
            len(text)
            for text, _, _, norm, _ in scores.words
            if not (text in vocabulary or text.isdigit() or shipped_lexicon().knows(text, norm))
        )
        evidence = Evidence(
            confidence,
            margin=float(scores.margins[task][label]),
            familiar=scores.familiar,
            nonsense=unknown / max(sum(len(word[0]) for word in scores.words), 1),
            likeness=float(self._ngrams.centres[column] @ scores.sentence),
            words=len(scores.words),
            support=float(self._ngrams.support[column]),
        )
        return scope_score(evidence)


def load_meaning(
    manifest: Mapping[str, Any], read: Callable[[str], bytes]
) -> Callable[[Words], Meaning]:
    if manifest["recipe"]["pretrained"]:
        return Encoder(read("encoder.onnx"), read("pieces.json").decode())
    if manifest["lexicon"] is None:
        return no_meaning
    if manifest["lexicon"] != shipped_lexicon().digest:
        raise ModelError(
            "The understander was trained on another version's word vectors. "
            "Run `dialogue train` on your config to rebuild it."
        )
    return shipped_lexicon()
