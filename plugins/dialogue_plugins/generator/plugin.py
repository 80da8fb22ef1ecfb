"""The generator's hooks."""

from collections.abc import Mapping, Sequence

from dialogue import (
    Catalog,
    Context,
    Expectation,
    Report,
    Response,
    Turn,
    Understanding,
    UserError,
    Workbench,
    hook,
)
from dialogue_models.bundle import Bundle, open_bundle
from dialogue_models.generator.blocklist import BlockList, read_blocklist
from dialogue_models.generator.model import KIND, Generator
from dialogue_models.generator.replies import Replier
from dialogue_models.generator.vocabulary import asks, sentences
from dialogue_plugins.generator.settings import GeneratorSettings
from dialogue_plugins.generator.training_job import TrainingJob, confidences, word_edges
from dialogue_plugins.model_errors import as_user_errors

_LULL = 900
"""After this many seconds of silence, a new chat begins."""
_CHAT_INTENTS = ("small_talk", "chitchat")
_SHORT = 6
_SURE = 0.9


class GeneratorPlugin:
    Settings = GeneratorSettings

    def __init__(self, settings: GeneratorSettings, context: Context) -> None:
        self.settings = settings
        self.name, self._context = context.name, context
        # A model of a language that the bot has dropped costs nothing.
        self.models = {lang: m for lang, m in settings.models.items() if lang in context.languages}
        if not self.models:
            languages = ", ".join(context.languages)
            raise UserError(
                f"plugins.{self.name}.models has none of the bot's languages: {languages}"
            )
        self.repliers: dict[str, Replier] = {}

    @hook
    def start(self, catalog: Catalog) -> Catalog:
        for task, labels in self.settings.skip_labels.items():
            for label in labels:
                if catalog.labels and label not in catalog.labels.get(task, []):
                    raise UserError(
                        f"plugins.{self.name}.skip_labels: the understander has no {task} `{label}`"
                    )
        with as_user_errors():
            self.repliers = {lang: self.load(lang)[1] for lang in self.models}
        intents, kept = (
            catalog.labels.get("intent", []),
            self.settings.chat_labels.get("intent", []),
        )
        self._requests = [name for name in intents if name not in kept]
        return Catalog(plain_intents=self._requests, unused=[] if intents else ["refine"])

    @hook
    async def refine(self, turn: Turn) -> Understanding | None:
        """In a chat, keep rules from taking a remark or a short answer for a request."""
        intent, spoke = turn.understanding.labels.get("intent"), turn.state.get(self.name)
        if not (intent and turn.history and turn.history[-1].at == spoke and turn.idle < _LULL):
            return None
        is_request = intent.confidence >= _SURE and intent.name in self._requests
        if is_request or intent.name in _CHAT_INTENTS or _has(turn, self.settings.skip_labels):
            return None
        is_answer = turn.expects and len(turn.tokens) <= _SHORT
        if not (is_answer or _has(turn, self.settings.chat_labels)):
            return None
        turn.understanding.in_scope, turn.understanding.candidates = False, []
        intent.confidence = 0
        return turn.understanding

    @hook
    def respond(self, turn: Turn) -> Response | None:
        if turn.lang not in self.repliers or not turn.text or _has(turn, self.settings.skip_labels):
            return None
        earlier = [text for exchange in turn.history for text in (exchange.user, exchange.bot)]
        turns = [*earlier, turn.text] if turn.idle < _LULL else [turn.text]
        labels = confidences(turn.understanding, turn.understanding.ranking)
        replier = self.repliers[turn.lang]
        text = replier.reply(turns, lambda _: word_edges(turn.tokens), turn.key, labels).text
        if not text:
            return None
        question = sentences(text)[-1]
        expects = Expectation(question=question) if asks(question) else None
        # The time shows, at the next turn, that the latest reply was ours.
        return Response(text=text, expects=expects, state={self.name: turn.now})

    @hook
    def train(self, bench: Workbench) -> str:
        with as_user_errors():
            return "\n".join(
                f"{lang}: {self.job(lang, bench).train(f'{self.name} {lang}')}"
                for lang in self.models
            )

    @hook
    def evaluate(self, bench: Workbench) -> Report:
        from dialogue_plugins.generator.report import report

        with as_user_errors():
            reports = {
                lang: report(self.job(lang, bench), *self.load(lang)) for lang in self.models
            }
        metrics = {lang: one.metrics for lang, one in reports.items()}
        return Report(metrics, [part for one in reports.values() for part in one.parts])

    def job(self, lang: str, bench: Workbench) -> TrainingJob:
        return TrainingJob(lang, self.models[lang], bench, self._context)

    def load(self, lang: str) -> tuple[Bundle, Replier]:
        bundle = open_bundle(self.models[lang].bundle, KIND)
        if bundle.manifest["lang"] != lang:
            raise UserError(f"{bundle.folder} holds a {bundle.manifest['lang']} model, not {lang}.")
        names = {"max_surprise", "min_relevance", "max_doubt"}
        limits = {name: bundle.manifest[name] for name in names}
        return bundle, Replier(
            Generator(bundle.manifest, bundle.read),
            self.settings.search,
            read_blocklist(self.settings.blocklist) if self.settings.blocklist else BlockList(),
            min_fit=self.models[lang].min_fit,
            **limits | self.models[lang].model_dump(include=names, exclude_none=True),
        )


def _has(turn: Turn, labels: Mapping[str, Sequence[str]]) -> bool:
    found = turn.understanding.labels
    return any(task in found and found[task].name in names for task, names in labels.items())
