"""Keeping the search's index on disk: beside the model, or else in the bot's state folder."""

from collections.abc import Mapping
from typing import Any

from dialogue import Catalog, Context
from dialogue_models.search import storage
from dialogue_models.search.index import Document
from dialogue_models.search.texts import Analysis, Text, Tokenize, analyse
from dialogue_models.understander.rows import Words
from dialogue_plugins.understander.entries import Target, targets
from dialogue_plugins.understander.faq import Faq
from dialogue_plugins.understander.settings import UnderstanderSettings, index_paths
from dialogue_plugins.understander.training_data import TrainingData


class IndexFile:
    def __init__(self, settings: UnderstanderSettings, context: Context, catalog: Catalog) -> None:
        self.settings = settings
        self.path, self._spare = index_paths(settings, context)
        self._languages = context.languages
        self._tokenizers = {lang: catalog.tokenizer(lang) for lang in context.languages}
        self.contents: dict[str, Any] = {}
        self.analyses: dict[Text, Analysis] = {}
        for path in (self.path, self._spare) if settings.data else (self.path,):
            if stored := storage.load(path, self._tokenizers):
                self.contents = stored.contents
                self.analyses |= stored.analyses

    @property
    def main_questions(self) -> Mapping[str, str]:
        questions: dict[str, str] = self.contents.get("main_questions", {})
        return questions

    def refresh(self, data: TrainingData, tokenize: Tokenize) -> tuple[Faq, bool]:
        """The search over the data as it is now, and whether that differs from the file's."""
        found = targets(data.dataset, self.settings.out_of_scope)
        known = set(self.analyses)
        faq = self.build(data.task, found, tokenize)
        contents = {
            "task": data.task,
            "languages": list(self._languages),
            "targets": [_to_json(target) for target in found],
            "main_questions": data.main_questions,
            "network": bool(data.for_network),
        }
        changed = contents != self.contents or known != self.analyses.keys()
        self.contents = contents
        return faq, changed

    def restore(self, tokenize: Tokenize) -> Faq:
        """The search as it was saved, for a model that is loaded without its data."""
        found = [
            Target(label, Document(*([Text(*text) for text in part] for part in document)), *rest)
            for label, document, *rest in self.contents["targets"]
        ]
        return self.build(self.contents["task"], found, tokenize)

    def build(self, task: str, found: list[Target], tokenize: Tokenize) -> Faq:
        def split(text: str, lang: str) -> Words:
            # An answer may be in a language that the bot has no tokenizer for.
            return tokenize(text, lang if lang in self._languages else self._languages[0])

        texts = (text for target in found for part in target.document for text in part)
        self.analyses = analyse(texts, split, self.analyses)
        return Faq(task, found, self.analyses, self.settings.threshold)

    def save(self, *, spare: bool = False) -> None:
        """Raises OSError. With `spare`, only if the state folder can't be written either."""
        stored = storage.Stored(self.contents, self.analyses)
        private = self.settings.corrections.exists()  # They hold what users said.
        try:
            storage.save(self.path, stored, self._tokenizers, private=private)
        except OSError:
            if not spare:
                raise
            storage.save(self._spare, stored, self._tokenizers, private=private)
        else:
            self._spare.unlink(missing_ok=True)

    def remove(self) -> None:
        for path in self.path, self._spare:
            path.unlink(missing_ok=True)


def _to_json(target: Target) -> list[Any]:
    document = [[list(text) for text in part] for part in target.document]
    return [target.label, document, target.other_labels, target.is_entry]
