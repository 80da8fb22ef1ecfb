"""Train, load and use an understander from Python, without a bot or its bus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dialogue import LocalPipeline, Understanding, UserError, load_plugin
from dialogue.config import Config, load_config, parse_config
from dialogue_models.bundle import open_bundle
from dialogue_models.search import storage
from dialogue_models.understander.model import KIND
from dialogue_plugins.model_errors import as_user_errors
from dialogue_plugins.trainer.setup import training_setup
from dialogue_plugins.understander.settings import INDEX_FILE

_NAME = "understander"


class Predictor:
    def __init__(self, config: Config) -> None:
        plugins = {name: load_plugin(config, name) for name in config.plugins}
        if _NAME not in plugins:
            raise UserError(f"{config.path} has no [plugins.{_NAME}] table.")
        self.languages = config.languages
        tokenizers = [plugin for plugin in plugins.values() if "tokenize" in plugin.hooks]
        self._pipeline = LocalPipeline([*tokenizers, plugins[_NAME]], understand=True)
        self.catalog = self._pipeline.catalog
        """The model's `labels` by task, and its `slots`."""

    def predict(self, text: str, lang: str | None = None) -> Understanding:
        """Label one text, finding its language unless `lang` gives it."""
        if lang is not None and lang not in self.languages:
            raise UserError(f"The language {lang!r} isn't one of {', '.join(self.languages)}.")
        return self._pipeline.understand(text, [lang] if lang else self.languages)


def train(
    data: str | Path | Sequence[str | Path],
    model: str | Path,
    languages: Sequence[str] = ("ja", "en"),
    **settings: Any,
) -> Predictor:
    """Train into the folder `model`, unless it is up to date. `settings` are the plugin's."""
    config = _config(languages, {"data": data, "model": model, **settings})
    with training_setup(config) as (plugins, bench):
        plugins[-1].call_now("train", bench=bench)
    return Predictor(config)


def load(path: str | Path) -> Predictor:
    """Load a model's folder with the built-in tokenizers, or a bot's config with its own."""
    if Path(path).suffix == ".toml":
        return Predictor(load_config(path))
    if stored := storage.load(Path(path) / INDEX_FILE, {}):
        languages = stored.contents["languages"]
    else:
        with as_user_errors():
            languages = list(open_bundle(Path(path), KIND).manifest["routes"])
    return Predictor(_config(languages, {"model": path}))


def _config(languages: Sequence[str], settings: dict[str, Any]) -> Config:
    plugins = {"japanese": {}, "english": {}, _NAME: settings}
    return parse_config({"languages": list(languages), "plugins": plugins}, Path("settings"))
