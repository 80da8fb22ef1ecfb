"""Answering, offering or declining, from a search and from the network where there is one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from dialogue import guess_language
from dialogue_models.encoder.model import ENCODER_LANGUAGES
from dialogue_models.encoder.vocabulary import SIZE
from dialogue_models.search.index import Index
from dialogue_models.search.ranking import Hit, Ranker, shipped_weights
from dialogue_models.search.texts import Analysis, Text, encode_query, terms_of
from dialogue_models.understander.model import Prediction
from dialogue_models.understander.rows import Words
from dialogue_plugins.understander.entries import Target
from dialogue_plugins.understander.model import Finding

_RANKED = 5
_OFFERED = 3
_TIE = 0.8
"""A runner-up with this share of the best one's probability makes an answer a toss-up."""
_DOUBT = 0.001
"""That the network is always left with, so that its odds stay finite."""


class Faq:
    """Safe to share between threads."""

    def __init__(
        self,
        task: str,
        targets: Sequence[Target],
        analyses: Mapping[Text, Analysis],
        threshold: float | None = None,
    ) -> None:
        self.task, self.targets = task, targets
        weights = shipped_weights()
        self._threshold = weights.answer if threshold is None else threshold
        self._ranker = Ranker(
            Index([one.document for one in targets], analyses, weights.ellipsis), weights
        )
        self._main_questions = [analyses[one.document.questions[0]] for one in targets]
        self.intents = {one.label for one in targets if one.label and not one.is_entry}
        # The same text, or else the same words, as a question of the sheet.
        self._by_text: dict[str, set[int]] = defaultdict(set)
        self._by_terms: dict[tuple[str, str], set[int]] = defaultdict(set)
        for number, target in enumerate(targets):
            for text in target.document.questions:
                self._by_text[text.text].add(number)
                self._by_terms[text.lang, analyses[text].terms].add(number)
        self.by_answer = {
            answer.text: number
            for number, target in enumerate(targets)
            for answer in target.document.answers
        }
        self._encode = lru_cache(maxsize=64)(encode_query)  # `refine` follows `understand`.

    @property
    def labels(self) -> dict[str, list[str]]:
        labels = defaultdict(set)
        for target in self.targets:
            if target.label:
                for task, label in (target.other_labels | {self.task: target.label}).items():
                    labels[task].add(label)
        return {task: sorted(names) for task, names in labels.items()}

    def choose_language(self, words: Words, options: Sequence[str]) -> str:
        """The option whose questions have the most of these words, or the first of equals."""
        terms = terms_of(words).split()
        return max(options, key=lambda lang: sum((lang, term) in self._known for term in terms))

    @cached_property
    def _known(self) -> set[tuple[str, str]]:
        return {(lang, term) for lang, terms in self._by_terms for term in terms.split()}

    def search(self, text: str, lang: str, words: Words, topic: int | None = None) -> list[Hit]:
        """`topic` is the number of the target that the text may follow up."""
        terms = terms_of(words)
        same = self._by_text.get(text.strip()) or (terms and self._by_terms.get((lang, terms)))
        exact = [Hit(number, 1 / len(same)) for number in sorted(same)] if same else []
        if any(self.targets[number].label for number, _ in exact):
            return exact
        hits = self._rank(text, lang, terms, topic)
        # A sentence that is turned away still gets the nearest entry as its label.
        return exact + [Hit(number, 0) for number, _ in hits] if exact else hits

    def _rank(self, text: str, lang: str, terms: str, topic: int | None) -> list[Hit]:
        if not terms.strip():
            return []
        if lang not in ENCODER_LANGUAGES:
            return self._ranker.rank(Analysis(terms, np.zeros(SIZE, np.float16)), [lang])
        # A bot of one language takes everything to be in it, and one Latin word could be either.
        languages = {
            option
            for current in ENCODER_LANGUAGES
            for option in guess_language(text, ENCODER_LANGUAGES, current)[1]
        }
        query = Analysis(terms, self._encode(text))
        if topic is None:
            return self._ranker.rank(query, languages)
        return self._ranker.rank_after(query, languages, topic, self._main_questions[topic])

    def decide(self, hits: Sequence[Hit], learnt: Prediction | None = None) -> Finding:
        """`learnt` is the network's prediction.

        The search has seen the entries and the intents, and the network only the intents. So the
        search gives the odds between the two kinds, the network's odds of being in scope multiply
        them, and the network says which intent.
        """
        found = self._verdict(hits)
        if learnt is None:
            return found
        # A network that is older than the sheet may know labels that have changed their meaning.
        known = [pair for pair in learnt.ranking.get(self.task, []) if pair[0] in self.intents]
        is_current = known[:1] == learnt.ranking.get(self.task, [])[:1]
        entries = sum(p for number, p in hits if self.targets[number].is_entry)
        intents = sum(p for number, p in hits if self.targets[number].label in self.intents)
        turned_away = bool(hits) and self.targets[hits[0].document].label is None
        if learnt.in_scope and is_current and not turned_away:
            fits = found.prediction.in_scope or found.candidates
            if not fits or intents * learnt.scope / (1 - learnt.scope + _DOUBT) >= entries:
                ranking = learnt.ranking | ({self.task: known} if known else {})
                return Finding(learnt._replace(ranking=ranking))
        ranking = {task: best for task, best in learnt.ranking.items() if task != self.task}
        prediction = found.prediction._replace(
            ranking=ranking | found.prediction.ranking, slots=learnt.slots
        )
        if hits and not self.targets[hits[0].document].is_entry and entries < self._threshold:
            return Finding(prediction._replace(in_scope=False))  # The network judges intents.
        return Finding(prediction, found.candidates)

    def _verdict(self, hits: Sequence[Hit]) -> Finding:
        named = [(one, p) for number, p in hits if (one := self.targets[number]).label]
        if not named:
            return Finding(Prediction({}, [], 0.0, False))
        (best, confidence), runner_up = named[0], named[1][1] if named[1:] else 0
        ranking = {task: [(label, confidence)] for task, label in best.other_labels.items()}
        ranking[self.task] = [(target.label or "", p) for target, p in named[:_RANKED]]
        if self.targets[hits[0].document].label is None:
            return Finding(Prediction(ranking, [], 0.0, False))
        if confidence >= self._threshold and runner_up < _TIE * confidence:
            return Finding(Prediction(ranking, [], confidence, True))
        offers = [(target.label or "", p) for target, p in named if target.is_entry][:_OFFERED]
        fits = sum(p for _, p in offers) >= self._ranker.weights.offer
        candidates = [label for label, p in offers if fits and p >= confidence / 50]
        return Finding(Prediction(ranking, [], confidence, False), candidates)
