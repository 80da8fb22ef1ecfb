"""One language's conversations, and training a bundle on them."""

import hashlib
import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from dialogue import Token, Workbench, require_extra
from dialogue_models.bundle import is_current, save_bundle
from dialogue_models.data.conversations import (
    find_conversations,
    read_conversations,
    split_dialogues,
)
from dialogue_models.errors import ModelError
from dialogue_models.generator.model import KIND
from dialogue_models.generator.pairs import Runs, prepare, usable_runs
from dialogue_plugins.generator.settings import ModelSettings

_FEWEST_HELD_OUT_PAIRS = 50


def word_edges(tokens: Iterable[Token]) -> list[int]:
    return [edge for token in tokens for edge in (token.start, token.end)]


class TrainingJob:
    def __init__(self, lang: str, settings: ModelSettings, bench: Workbench) -> None:
        self.lang, self.settings, self.bench = lang, settings, bench

    def cut(self, text: str) -> list[int]:
        return word_edges(self.bench.tokenize(text, self.lang))

    def missing_data(self) -> str | None:
        """Why the conversations can't be read, if they aren't all on this machine."""
        try:
            find_conversations([*self.settings.data, *self.settings.voice, *self.settings.dev])
        except ModelError as error:
            return str(error)
        return None if self.settings.data else "The config gives it no `data`"

    def read(self, paths: Sequence[Path]) -> list[list[str]]:
        return read_conversations(find_conversations(paths), self.lang, self.settings.encoding)

    def splits(self) -> tuple[Runs, Runs]:
        """What to train on, and what is held out."""
        usable = partial(usable_runs, max_characters=self.settings.training.max_characters)
        dialogues = self.read(self.settings.data)
        if self.settings.dev:
            return usable(dialogues), usable(self.read(self.settings.dev))
        training, held_out = map(usable, split_dialogues(dialogues))
        if not training or sum(len(run) - 1 for run in held_out) < _FEWEST_HELD_OUT_PAIRS:
            return training + held_out, []  # Too few to judge by, and too precious to spare.
        return training, held_out

    def train(self, job: str) -> str:
        folder = self.settings.bundle
        if missing_data := self.missing_data():
            if is_current(folder, KIND):
                return f"kept the trained model. {missing_data}, so it can't be retrained"
            raise ModelError(
                f"The {self.lang} generator in {folder} is missing or damaged. {missing_data}, "
                "so it can't be trained. Add the conversations (see docs/generator.md), or copy "
                "the example's bundle from a fresh `dialogue init`."
            )
        digest = self._digest()
        if not self.bench.force and is_current(folder, KIND, data_digest=digest):
            return "up to date"
        require_extra("train", "torch", "onnx", "safetensors")
        return self._learn(job, digest)

    def _learn(self, job: str, digest: str) -> str:
        from dialogue_models.checkpoints import Checkpoint
        from dialogue_models.generator.packaging import package
        from dialogue_models.generator.training import fit

        began, folder, recipe = time.monotonic(), self.settings.bundle, self.settings.training
        progress = partial(self.bench.progress, job)
        progress(0, 1, "reading the conversations")
        training, held_out = self.splits()
        if not training:
            raise self._no_pairs(self.settings.data)
        voice = usable_runs(self.read(self.settings.voice), recipe.max_characters)
        if self.settings.voice and not voice:
            raise self._no_pairs(self.settings.voice)
        lessons = prepare(training, held_out, voice, recipe, self.cut)
        pairs = lessons.training
        checkpoint = Checkpoint(folder / "checkpoint.pt", digest)
        network, curve = fit(recipe, lessons, checkpoint, progress)
        description, files = package(
            network, lessons.vocabulary, training, held_out, voice, self.cut
        )
        facts = {"lang": self.lang, "data_digest": digest, "tokenizer": self._tokenizer()}
        save_bundle(
            folder, KIND, facts | description | {"pairs": len(pairs), "curve": curve}, files
        )
        checkpoint.discard()
        seconds = time.monotonic() - began
        return f"trained on {len(pairs):,} pairs in {seconds:.0f} s, saved in {folder}"

    def _no_pairs(self, paths: Sequence[Path]) -> ModelError:
        return ModelError(
            f"{', '.join(map(str, paths))}: no pair of turns in {self.lang} is unmasked and "
            f"within {self.settings.training.max_characters} characters (`max_characters`)."
        )

    def _tokenizer(self) -> str:
        if self.settings.training.tokens == "subword":
            return "sentencepiece"
        return self.bench.catalog.tokenizer(self.lang)

    def _digest(self) -> str:
        settings = self.settings
        facts = settings.training, settings.encoding, self.lang, self._tokenizer()
        digest = hashlib.sha256(repr(facts).encode())
        for paths in settings.data, settings.voice, settings.dev:
            for path in find_conversations(paths):
                digest.update(hashlib.sha256(path.read_bytes()).digest())
            digest.update(b"/")
        return digest.hexdigest()
