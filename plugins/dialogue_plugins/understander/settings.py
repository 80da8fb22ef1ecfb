"""The `[plugins.understander]` table."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from pydantic import Field

from dialogue import ConfigPath, Context, Files, Settings
from dialogue_models.understander.recipe import Recipe, preset_for

INDEX_FILE = "search.npz"


class UnderstanderSettings(Settings):
    data: Files = []
    """Labelled files to train on, or patterns that match them."""
    dev: Files = []
    """Files for stopping and calibration. Without them, part of `data` stands in."""
    test: Files = []
    """Files for `dialogue evaluate`. Without them, it cross-validates."""
    corrections: ConfigPath = Path("corrections.jsonl")
    """Where `/correct` writes. It is read if it exists, and its labels win over those in `data`."""
    model: ConfigPath = Path("models/understander")
    """The folder of the bundle, and of the search's index."""
    lang: str | None = None
    """The language of rows that don't state one."""
    encoding: str = "utf-8"
    """The files' encoding. Japanese Excel uses cp932."""
    columns: dict[str, str] | None = None
    """What a table's headers mean: text, lang, response, id, ignore, or a task's name."""
    out_of_scope: list[str] = ["oos"]
    """Labels that mark a row as something to turn away."""
    threshold: float | None = Field(default=None, ge=0, le=1)
    """The least scope score that is in scope, in place of the trained one. Higher is stricter."""
    folds: int = Field(default=5, ge=2)
    """How many parts cross-validation splits the data into."""
    preset: Literal["default", "paper"] = "default"
    """Gives the settings below their values, where the config doesn't."""
    sharing: str | None = None
    """A row of the paper's table, `a` to `g`, or a plugin's strategy."""
    pretrained: str | None = None
    """An encoder to use in place of the package's, for every language: a hub name or a folder."""
    seed: int | None = Field(default=None, ge=0, lt=2**32)
    """The same seed, data and machine give the same model."""
    embedding: int | None = Field(default=None, gt=0)
    """The size of the learnt word embeddings."""
    hidden: int | None = Field(default=None, gt=0)
    """LSTM units in each direction."""
    context: int | None = Field(default=None, gt=0)
    """The size of the attention's context vector."""
    epochs: int | None = Field(default=None, gt=0)
    """The most passes over the data."""
    batch: int | None = Field(default=None, gt=0)
    """Rows in a minibatch."""
    learning_rate: float | None = Field(default=None, gt=0)
    """The highest that it gets."""
    dropout: float | None = Field(default=None, ge=0, lt=1)
    """The share of features dropped in training."""

    def recipe(self, rows: int, has_slots: bool) -> Recipe:
        given = self.model_dump(include={field.name for field in fields(Recipe)}, exclude_none=True)
        return replace(preset_for(self.preset, rows, has_slots), **given)


def index_paths(settings: UnderstanderSettings, context: Context) -> tuple[Path, Path]:
    """Where the search's index is kept, and where it goes if that folder is read-only."""
    return settings.model / INDEX_FILE, context.state / f"{quote(context.name, '')}-{INDEX_FILE}"
