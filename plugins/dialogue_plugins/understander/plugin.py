"""The understander's hooks."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from dialogue import (
    Catalog,
    Context,
    Label,
    Report,
    Slot,
    Token,
    Turn,
    Understanding,
    UserError,
    Workbench,
    hook,
    in_thread,
    require_extra,
)
from dialogue_models.bundle import is_current, save_bundle
from dialogue_models.understander.model import KIND
from dialogue_models.understander.rows import SLOTS
from dialogue_models.understander.sharing import STRATEGIES, Strategy
from dialogue_plugins.model_errors import as_user_errors
from dialogue_plugins.understander.loading import WARNINGS_SHOWN, open_model
from dialogue_plugins.understander.model import Finding, Model
from dialogue_plugins.understander.payloads import read_payload
from dialogue_plugins.understander.settings import UnderstanderSettings

if TYPE_CHECKING:
    from dialogue_plugins.understander.index_file import IndexFile
    from dialogue_plugins.understander.training_job import TrainingJob

_QUICK_TOKENS = 24
_UNLIKELY = 0.001
"""Less likely labels aren't ranked: each would be checked, sent and stored with every turn."""
_FOLLOW_UP_TOKENS = 14
_TOPIC_SECONDS = 300
_TOPIC_TURNS = 2


class UnderstanderPlugin:
    Settings = UnderstanderSettings
    model: Model

    def __init__(self, settings: UnderstanderSettings, context: Context) -> None:
        self.settings = settings
        self.context = context
        self._tasks: dict[str, str] = {}

    @hook
    def start(self, catalog: Catalog) -> Catalog:
        with as_user_errors():
            self.model = open_model(self.settings, self.context, catalog)
        labels = self.model.labels
        slots = labels.pop(SLOTS, [])
        for task in sorted(labels, key=lambda task: task == "intent"):
            self._tasks |= dict.fromkeys(labels[task], task)
        return Catalog(slots=slots, labels=labels, unused=[] if self.model.faq else ["refine"])

    @hook
    async def understand(
        self, text: str, lang: str, tokens: list[Token], lang_options: list[str]
    ) -> Understanding:
        if payload := read_payload(text, self._tasks):
            return payload
        network, faq = self.model
        if (
            faq
            or len(tokens) > _QUICK_TOKENS
            or (network and network.manifest["recipe"]["pretrained"])
        ):
            return await in_thread(self.parse, text, lang, tokens, lang_options)
        return self.parse(text, lang, tokens, lang_options)

    def parse(self, text: str, lang: str, tokens: list[Token], options: list[str]) -> Understanding:
        chosen = self.model.choose_language(tokens, options) if len(options) > 1 else None
        return _understanding(text, self.model.predict(text, chosen or lang, tokens), chosen)

    @hook
    async def refine(self, turn: Turn) -> Understanding | None:
        """Read a short question in the light of the entry that was answered last."""
        faq, before = self.model.faq, turn.understanding
        if not faq or len(turn.tokens) > _FOLLOW_UP_TOKENS or turn.expects:
            return None
        if before.notes.get("payload") or turn.label(faq.task) in faq.intents:
            return None
        topics = [
            faq.by_answer[exchange.bot]
            for exchange in turn.history[-_TOPIC_TURNS:]
            if exchange.bot in faq.by_answer and turn.now - exchange.at < _TOPIC_SECONDS
        ]
        if not topics:
            return None
        hits = await in_thread(faq.search, turn.text, turn.lang, turn.tokens, topics[-1])
        after = _understanding(turn.text, faq.decide(hits), None)
        if not (after.in_scope or after.candidates) or after.labels[faq.task].name in faq.intents:
            return None
        before.in_scope, before.candidates = after.in_scope, after.candidates
        before.labels |= after.labels
        before.ranking |= after.ranking
        return before

    @hook
    def sharing_strategies(self) -> Mapping[str, Strategy]:
        return STRATEGIES

    @hook
    def train(self, bench: Workbench) -> str:
        with as_user_errors():
            training, index = self._prepare(bench)
            done = [self._train_network(training), self._index(training, index)]
        if not any(done):
            return "up to date"
        warnings = list(dict.fromkeys(training.warnings))
        lines = [*filter(None, done), *(f"warning: {one}" for one in warnings[:WARNINGS_SHOWN])]
        if unshown := warnings[WARNINGS_SHOWN:]:
            lines.append(f"and {len(unshown)} more warnings")
        return "\n".join(lines)

    def _prepare(self, bench: Workbench) -> "tuple[TrainingJob, IndexFile]":
        from dialogue_plugins.understander.index_file import IndexFile
        from dialogue_plugins.understander.training_data import TrainingData
        from dialogue_plugins.understander.training_job import TrainingJob

        index = IndexFile(self.settings, self.context, bench.catalog)
        data = TrainingData(self.settings, self.context, index.main_questions)
        return TrainingJob(data, bench), index

    def _train_network(self, training: "TrainingJob") -> str | None:
        began, folder = time.monotonic(), self.settings.model
        digest = training.digest(training.recipe)
        if not training.data.for_network or (
            not training.bench.force and is_current(folder, KIND, data_digest=digest)
        ):
            return None
        manifest, files = training.train(
            training.corpus, training.recipe, folder, self.context.name
        )
        manifest["recipe"]["pretrained"] = training.recipe.pretrained  # As the config has it.
        facts = {"data_digest": digest, "tokenizers": training.tokenizers}
        save_bundle(folder, KIND, facts | manifest, files)
        counts = ", ".join(f"{task}: {len(names)}" for task, names in manifest["labels"].items())
        return (
            f"trained on {len(training.corpus.train):,} rows ({counts}) "
            f"in {time.monotonic() - began:.0f} s, saved in {folder}"
        )

    def _index(self, training: "TrainingJob", index: "IndexFile") -> str | None:
        began, data, bench = time.monotonic(), training.data, training.bench
        try:
            if not data.entries:
                index.remove()
                return None
            if bench.force:
                index.analyses.clear()
            bench.progress(self.context.name, 0, 1, "indexing")
            _, changed = index.refresh(data, bench.tokenize)
            bench.progress(self.context.name, 1, 1, "")
            if not changed and index.path.exists():
                return None
            index.save()
        except OSError as error:
            raise UserError(f"Can't write {index.path}: {error.strerror}") from None
        return (
            f"indexed {len(data.entries):,} entries in {time.monotonic() - began:.0f} s, "
            f"saved in {index.path}"
        )

    @hook
    def evaluate(self, bench: Workbench) -> Report:
        require_extra("train", "sklearn", "matplotlib")
        from dialogue_plugins.understander.evaluation import predict_all, validate
        from dialogue_plugins.understander.report import report

        with as_user_errors():
            training, index = self._prepare(bench)
            if not self.settings.test:
                return report(*validate(training, index), bench.plots)
            self.start(bench.catalog)
            method, network = "test files", self.model.network
            if network and network.manifest["data_digest"] != training.digest(training.recipe):
                method += ", with a model that is out of date (run `dialogue train`)"
            rows = training.rows(training.data.read(self.settings.test, "test").examples)
            return report(predict_all(self.model, rows), method, bench.plots)


def _understanding(text: str, finding: Finding, lang: str | None) -> Understanding:
    prediction = finding.prediction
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
        candidates=list(finding.candidates),
        lang=lang,
    )
