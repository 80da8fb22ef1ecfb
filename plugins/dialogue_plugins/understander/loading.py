"""Opening a bot's model: the trained network, and the search over its sheet as it is now."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import cache
from typing import TYPE_CHECKING

import structlog

from dialogue import Catalog, Context, LocalPipeline, Token, UserError, require_extra
from dialogue_models.bundle import MANIFEST, open_bundle
from dialogue_models.understander.model import KIND, Understander
from dialogue_plugins.understander.model import Model
from dialogue_plugins.understander.settings import UnderstanderSettings, index_paths

if TYPE_CHECKING:
    from dialogue_plugins.understander.faq import Faq

WARNINGS_SHOWN = 5
log = structlog.get_logger()


def open_model(settings: UnderstanderSettings, context: Context, catalog: Catalog) -> Model:
    indexed = any(path.exists() for path in index_paths(settings, context))
    network_only = (settings.model / MANIFEST).exists() and not indexed
    flows = context.config.plugins.get("flows")
    faq, needs_network = None, True
    # Reading the data takes time, which a trained bot that shows no sign of a sheet is spared.
    if not network_only or (flows and "answers" in (flows.model_extra or {})):
        try:
            faq, needs_network = _open_search(settings, context, catalog)
        except UserError as error:
            if not network_only:
                raise
            log.warning("can't read the data, so only the network answers", cause=str(error))
    return Model(_open_network(settings, context, catalog) if needs_network else None, faq)


def _open_search(
    settings: UnderstanderSettings, context: Context, catalog: Catalog
) -> "tuple[Faq | None, bool]":
    """The search if there are entries, and whether the network is needed."""
    from dialogue_plugins.understander.index_file import IndexFile
    from dialogue_plugins.understander.training_data import TrainingData

    with ExitStack() as stack:

        @cache
        def pipeline() -> LocalPipeline:
            return stack.enter_context(closing(LocalPipeline.of_bot(context, catalog)))

        def tokenize(text: str, lang: str) -> list[Token]:
            return pipeline().tokenize(text, lang)

        index = IndexFile(settings, context, catalog)
        if not settings.data:
            saved = index.contents
            return (index.restore(tokenize), saved["network"]) if saved else (None, True)
        data = TrainingData(settings, context, index.main_questions)
        if not data.entries:
            return None, True
        faq, changed = index.refresh(data, tokenize)
    for warning in data.warnings[:WARNINGS_SHOWN]:
        log.warning("a row of the data needs a look", cause=warning)
    if changed:
        try:
            index.save(spare=True)
        except OSError as error:
            log.warning("can't keep the search's index for the next start", cause=str(error))
    return faq, bool(data.for_network)


def _open_network(
    settings: UnderstanderSettings, context: Context, catalog: Catalog
) -> Understander:
    bundle = open_bundle(settings.model, KIND)
    _check_tokenizers(bundle.manifest["tokenizers"], settings, context, catalog)
    if bundle.manifest["recipe"]["pretrained"]:
        require_extra("pretrained", "tokenizers")
    network = Understander(bundle.manifest, bundle.read)
    if settings.threshold is not None:
        network.threshold = settings.threshold
    return network


def _check_tokenizers(
    trained_with: Mapping[str, str],
    settings: UnderstanderSettings,
    context: Context,
    catalog: Catalog,
) -> None:
    for lang, trained in trained_with.items():
        current = catalog.tokenizer(lang)
        if lang not in context.languages or current == trained or not catalog.tokenizers:
            continue
        if current.partition(" ")[0] != trained.partition(" ")[0]:
            raise UserError(
                f"The understander in {settings.model} learnt {lang} with the tokenizer "
                f"`{trained}`, but the bot has `{current}`. Run `dialogue train` on the config."
            )
        log.warning(
            "the tokenizer's dictionary has changed; run `dialogue train`",
            lang=lang,
            trained=trained,
            current=current,
        )
