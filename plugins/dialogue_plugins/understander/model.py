"""The network and the search as one model. A bot has either or both."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from dialogue_models.understander.model import Prediction, Understander
from dialogue_models.understander.rows import Words

if TYPE_CHECKING:
    from dialogue_plugins.understander.faq import Faq


class Finding(NamedTuple):
    prediction: Prediction
    candidates: Sequence[str] = ()


class Model(NamedTuple):
    network: Understander | None
    faq: "Faq | None"

    @property
    def labels(self) -> dict[str, list[str]]:
        """By task, with the slots' names among them."""
        labels = dict(self.network.labels) if self.network else {}
        if self.faq:
            labels.pop(self.faq.task, None)  # The network may be older than the sheet.
            for task, names in self.faq.labels.items():
                labels[task] = sorted({*names, *labels.get(task, ())})
        return labels

    def choose_language(self, words: Words, options: Sequence[str]) -> str:
        chooser = self.faq or self.network
        return chooser.choose_language(words, options) if chooser else options[0]

    def predict(self, text: str, lang: str, words: Words) -> Finding:
        learnt = self.network.predict(text, lang, words) if self.network else None
        if self.faq:
            return self.faq.decide(self.faq.search(text, lang, words), learnt)
        assert learnt is not None
        return Finding(learnt)
