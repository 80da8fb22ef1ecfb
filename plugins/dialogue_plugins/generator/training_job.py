"""One language's conversations, and training a bundle on them."""

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from dialogue import (
    Context,
    LocalPipeline,
    Token,
    Understanding,
    Workbench,
    local_plugins,
    require_extra,
)
from dialogue_models.bundle import is_current, save_bundle
from dialogue_models.data.conversations import (
    find_conversations,
    read_conversations,
    split_dialogues,
)
from dialogue_models.encoder.model import ENCODER_LANGUAGES
from dialogue_models.errors import ModelError
from dialogue_models.generator.conditions import Labels
from dialogue_models.generator.model import KIND
from dialogue_models.generator.pairs import Runs, prepare, usable_runs
from dialogue_models.generator.voice import bot_exchanges, prepare_voice
from dialogue_plugins.generator.settings import ModelSettings

_FEWEST_HELD_OUT_PAIRS = 50


def word_edges(tokens: Iterable[Token]) -> list[int]:
    return [edge for token in tokens for edge in (token.start, token.end)]


def confidences(understanding: Understanding, tasks: Iterable[str]) -> Labels:
    ranked = ((task, one) for task in tasks for one in understanding.ranking.get(task, ()))
    return {f"{task}={label.name}": label.confidence for task, label in ranked}


class TrainingJob:
    def __init__(
        self, lang: str, settings: ModelSettings, bench: Workbench, context: Context
    ) -> None:
        self.lang, self.settings, self.bench, self.context = lang, settings, bench, context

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
        require_extra("train", "torch", "onnx")
        return self._learn(job, digest)

    def _learn(self, job: str, digest: str) -> str:
        from dialogue_models.checkpoints import Checkpoint
        from dialogue_models.generator.judge_training import FEWEST_EXCHANGES, train_judge
        from dialogue_models.generator.packaging import package
        from dialogue_models.generator.training import fit, fit_voice

        began, folder, recipe = time.monotonic(), self.settings.bundle, self.settings.training
        progress = partial(self.bench.progress, job)
        progress(0, 1, "reading the conversations")
        training, held_out = self.splits()
        if not training:
            raise self._no_pairs(self.settings.data)
        exchanges = bot_exchanges(self.read(self.settings.voice), recipe)
        if self.settings.voice and not exchanges:
            raise self._no_pairs(self.settings.voice)
        labels = self._labels({prompt for *_, prompt, _ in exchanges}, progress)
        lessons = prepare(training, held_out, recipe, self.cut)
        first = Checkpoint(self._checkpoint_path("corpus"), self._corpus_digest())
        network, curve = fit(recipe, lessons, first, progress, before_voice=bool(exchanges))
        last, voice, judge = first, None, None
        if exchanges:  # The first checkpoint stays, so that a changed voice starts from here.
            voice = prepare_voice(exchanges, labels, lessons.vocabulary, recipe, self.cut)
            last, done = Checkpoint(self._checkpoint_path("voice"), digest), curve[-1]["step"]
            for check in fit_voice(network, lessons, voice.pairs, last, progress):
                curve.append(check | {"step": done + check["step"]})
            if len(exchanges) >= FEWEST_EXCHANGES and self.lang in ENCODER_LANGUAGES:
                judge = train_judge(voice, recipe.seed, progress)
        description, files = package(
            network, lessons.vocabulary, training, held_out, self.cut, voice, judge
        )
        pairs = len(lessons.training)
        facts = {"lang": self.lang, "data_digest": digest, "tokenizer": self._tokenizer()}
        save_bundle(folder, KIND, facts | description | {"pairs": pairs, "curve": curve}, files)
        last.discard()
        seconds = time.monotonic() - began
        return f"trained on {pairs:,} pairs in {seconds:.0f} s, saved in {folder}"

    def _labels(
        self, prompts: set[str], progress: Callable[[int, int, str], None]
    ) -> dict[str, Labels]:
        """What the bot's own understander makes of each prompt, mistakes and all."""
        tasks, labels = self.settings.conditions, dict[str, Labels]()
        if not (tasks and prompts):
            return {prompt: {} for prompt in prompts}
        with closing(
            LocalPipeline(local_plugins(self.context.config), understand=True)
        ) as pipeline:
            for task in tasks:
                if task not in pipeline.catalog.labels:
                    raise ModelError(f"`conditions`: the understander has no task `{task}`.")
            for prompt in sorted(prompts):
                labels[prompt] = confidences(pipeline.understand(prompt, [self.lang]), tasks)
                progress(len(labels), len(prompts), "understanding the voice's prompts")
        return labels

    def _checkpoint_path(self, stage: str) -> Path:
        from dialogue.bot import make_state_folder  # A host process needn't load the server.

        make_state_folder(self.context.state)
        return self.context.state / f"checkpoint-{self.context.name}-{self.lang}-{stage}.pt"

    def _no_pairs(self, paths: Sequence[Path]) -> ModelError:
        return ModelError(
            f"{', '.join(map(str, paths))}: no pair of turns in {self.lang} is unmasked and "
            f"within {self.settings.training.max_characters} characters (`max_characters`)."
        )

    def _tokenizer(self) -> str:
        if self.settings.training.tokens == "subword":
            return "sentencepiece"
        return self.bench.catalog.tokenizer(self.lang)

    def _corpus_digest(self) -> str:
        """Of all that training depends on until the voice begins."""
        settings = self.settings
        recipe = replace(settings.training, voice_epochs=1, voice_share=1)
        facts = recipe, settings.encoding, self.lang, self._tokenizer(), bool(settings.voice)
        return _digest(facts, settings.data, settings.dev)

    def _digest(self) -> str:
        settings = self.settings
        facts = self._corpus_digest(), settings.training, settings.conditions
        return _digest(facts, settings.voice)


def _digest(facts: object, *sources: Sequence[Path]) -> str:
    digest = hashlib.sha256(repr(facts).encode())
    for paths in sources:
        for path in find_conversations(paths):
            digest.update(hashlib.sha256(path.read_bytes()).digest())
        digest.update(b"/")
    return digest.hexdigest()
