"""The understander's hooks."""

import asyncio
import time
from collections.abc import Mapping

import structlog

from dialogue import (
    Catalog,
    Context,
    Label,
    Report,
    Slot,
    Token,
    Understanding,
    UserError,
    Workbench,
    hook,
    require_extra,
)
from dialogue_models.bundle import is_current, open_bundle, save_bundle
from dialogue_models.understander.model import KIND, Prediction, Understander
from dialogue_models.understander.rows import SLOTS
from dialogue_models.understander.sharing import STRATEGIES, Strategy
from dialogue_plugins.model_errors import as_user_errors
from dialogue_plugins.understander.settings import UnderstanderSettings
from dialogue_plugins.understander.training_job import TrainingJob

_QUICK_TOKENS = 64
_WARNINGS_SHOWN = 5
_UNLIKELY = 0.001
"""Less likely labels aren't ranked: each would be checked, sent and stored with every turn."""


class UnderstanderPlugin:
    Settings = UnderstanderSettings
    model: Understander

    def __init__(self, settings: UnderstanderSettings, context: Context) -> None:
        self.settings = settings
        self.context = context

    @hook
    def start(self, catalog: Catalog) -> Catalog:
        with as_user_errors():
            bundle = open_bundle(self.settings.model, KIND)
            self._check_tokenizers(bundle.manifest["tokenizers"], catalog)
            if bundle.manifest["recipe"]["pretrained"]:
                require_extra("pretrained", "tokenizers")
            self.model = Understander(bundle.manifest, bundle.read)
        if self.settings.threshold is not None:
            self.model.threshold = self.settings.threshold
        labels = dict(self.model.labels)
        return Catalog(slots=labels.pop(SLOTS, []), labels=labels)

    def _check_tokenizers(self, trained_with: Mapping[str, str], catalog: Catalog) -> None:
        for lang, trained in trained_with.items():
            current = catalog.tokenizer(lang)
            if lang not in self.context.languages or current == trained or not catalog.tokenizers:
                continue
            if current.partition(" ")[0] != trained.partition(" ")[0]:
                raise UserError(
                    f"The understander in {self.settings.model} learnt {lang} with the tokenizer "
                    f"`{trained}`, but the bot has `{current}`. Run `dialogue train` on the config."
                )
            structlog.get_logger().warning(
                "the tokenizer's dictionary has changed; run `dialogue train`",
                lang=lang,
                trained=trained,
                current=current,
            )

    @hook
    async def understand(
        self, text: str, lang: str, tokens: list[Token], lang_options: list[str]
    ) -> Understanding:
        if len(tokens) > _QUICK_TOKENS or self.model.manifest["recipe"]["pretrained"]:
            return await asyncio.to_thread(self.parse, text, lang, tokens, lang_options)
        return self.parse(text, lang, tokens, lang_options)

    def parse(self, text: str, lang: str, tokens: list[Token], options: list[str]) -> Understanding:
        chosen = self.model.choose_language(tokens, options) if len(options) > 1 else None
        return _understanding(text, self.model.predict(text, chosen or lang, tokens), chosen)

    @hook
    def sharing_strategies(self) -> Mapping[str, Strategy]:
        return STRATEGIES

    @hook
    def train(self, bench: Workbench) -> str:
        began, folder = time.monotonic(), self.settings.model
        with as_user_errors():
            training = TrainingJob(self.settings, self.context, bench)
            digest = training.digest(training.recipe)
            if not bench.force and is_current(folder, KIND, data_digest=digest):
                return "up to date"
            manifest, files = training.train(
                training.corpus, training.recipe, folder, self.context.name
            )
            manifest["recipe"]["pretrained"] = training.recipe.pretrained  # As the config has it.
            facts = {"data_digest": digest, "tokenizers": training.tokenizers}
            save_bundle(folder, KIND, facts | manifest, files)
        counts = ", ".join(f"{task}: {len(names)}" for task, names in manifest["labels"].items())
        lines = [
            f"trained on {len(training.corpus.train):,} rows ({counts}) "
            f"in {time.monotonic() - began:.0f} s, saved in {folder}",
            *(f"warning: {warning}" for warning in training.warnings[:_WARNINGS_SHOWN]),
        ]
        if unshown := training.warnings[_WARNINGS_SHOWN:]:
            lines.append(f"and {len(unshown)} more warnings")
        return "\n".join(lines)

    @hook
    def evaluate(self, bench: Workbench) -> Report:
        require_extra("train", "sklearn", "matplotlib")
        from dialogue_plugins.understander.evaluation import cross_validate, predict_all
        from dialogue_plugins.understander.report import report

        with as_user_errors():
            training = TrainingJob(self.settings, self.context, bench)
            if not self.settings.test:
                method = f"{self.settings.folds}-fold cross-validation"
                return report(cross_validate(training, training.recipe), method, bench.plots)
            self.start(bench.catalog)
            method = "test files"
            if self.model.manifest["data_digest"] != training.digest(training.recipe):
                method += ", with a model that is out of date (run `dialogue train`)"
            rows = training.rows(training.read(self.settings.test, "test"))
            return report(predict_all(self.model, rows), method, bench.plots)


def _understanding(text: str, prediction: Prediction, lang: str | None) -> Understanding:
    ranking = {
        task: [Label(name=name, confidence=odds) for name, odds in best if odds >= _UNLIKELY]
        or [Label(name=best[0][0], confidence=best[0][1])]
        for task, best in prediction.ranking.items()
    }
    return Understanding(
        in_scope=prediction.in_scope,
        labels={task: best[0] for task, best in ranking.items()},
        ranking=ranking,
        slots=[
            Slot(name=name, start=start, end=end, text=text[start:end], value=text[start:end])
            for name, start, end in prediction.slots
        ],
        lang=lang,
    )
