"""The generator's hooks."""

from dialogue import Catalog, Context, Report, Turn, UserError, Workbench, hook
from dialogue_models.bundle import Bundle, open_bundle
from dialogue_models.generator.blocklist import BlockList, read_blocklist
from dialogue_models.generator.model import KIND, Generator
from dialogue_models.generator.recipe import Recipe
from dialogue_models.generator.replies import Replier
from dialogue_plugins.generator.settings import GeneratorSettings
from dialogue_plugins.generator.training_job import TrainingJob, word_edges
from dialogue_plugins.model_errors import as_user_errors


class GeneratorPlugin:
    Settings = GeneratorSettings

    def __init__(self, settings: GeneratorSettings, context: Context) -> None:
        self.settings = settings
        self.name = context.name
        # A model of a language that the bot has dropped costs nothing.
        self.models = {lang: m for lang, m in settings.models.items() if lang in context.languages}
        if not self.models:
            languages = ", ".join(context.languages)
            raise UserError(
                f"plugins.{self.name}.models has none of the bot's languages: {languages}"
            )
        self.repliers: dict[str, Replier] = {}

    @hook
    def start(self, catalog: Catalog) -> None:
        for task, labels in self.settings.skip_labels.items():
            for label in labels:
                if catalog.labels and label not in catalog.labels.get(task, []):
                    raise UserError(
                        f"plugins.{self.name}.skip_labels: the understander has no {task} `{label}`"
                    )
        with as_user_errors():
            self.repliers = {lang: self.load(lang)[1] for lang in self.models}

    @hook
    def respond(self, turn: Turn) -> str | None:
        if turn.lang not in self.repliers or not turn.text:
            return None
        for task, label in turn.understanding.labels.items():
            if label.name in self.settings.skip_labels.get(task, ()):
                return None
        earlier = [text for exchange in turn.history for text in (exchange.user, exchange.bot)]
        replier = self.repliers[turn.lang]
        return replier.reply(
            [*earlier, turn.text], lambda _: word_edges(turn.tokens), turn.key
        ).text

    @hook
    def train(self, bench: Workbench) -> str:
        with as_user_errors():
            return "\n".join(
                f"{lang}: {TrainingJob(lang, model, bench).train(f'{self.name} {lang}')}"
                for lang, model in self.models.items()
            )

    @hook
    def evaluate(self, bench: Workbench) -> Report:
        from dialogue_plugins.generator.report import report

        with as_user_errors():
            reports = {
                lang: report(TrainingJob(lang, model, bench), *self.load(lang))
                for lang, model in self.models.items()
            }
        metrics = {lang: one.metrics for lang, one in reports.items()}
        return Report(metrics, [part for one in reports.values() for part in one.parts])

    def load(self, lang: str) -> tuple[Bundle, Replier]:
        bundle = open_bundle(self.models[lang].bundle, KIND)
        if bundle.manifest["lang"] != lang:
            raise UserError(f"{bundle.folder} holds a {bundle.manifest['lang']} model, not {lang}.")
        names = {"max_surprise", "min_relevance", "max_doubt"}
        limits = {name: bundle.manifest[name] for name in names}
        return bundle, Replier(
            Generator(Recipe(**bundle.manifest["recipe"]), bundle.read),
            self.settings.search,
            read_blocklist(self.settings.blocklist) if self.settings.blocklist else BlockList(),
            **limits | self.models[lang].model_dump(include=names, exclude_none=True),
        )
