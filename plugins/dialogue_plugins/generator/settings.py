"""The `[plugins.generator]` table."""

from dataclasses import asdict
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from dialogue import ConfigPath, Files, Settings
from dialogue_models.generator.recipe import PRESETS, Recipe
from dialogue_models.generator.search import Search


class ModelSettings(Settings):
    bundle: ConfigPath
    """The bundle's folder."""
    data: Files = []
    """Conversations to train on: files, folders or patterns."""
    voice: Files = []
    """Conversations whose replies the bot should sound like. `data` then only teaches language."""
    conditions: list[str] = []
    """The understander's tasks whose labels the voice learns to heed, such as a mood."""
    dev: Files = []
    """Conversations for stopping and calibration. Without them, 5% of `data` stands in."""
    test: Files = []
    """Conversations for `dialogue evaluate`. Without them, it uses the dev split."""
    encoding: str = "utf-8"
    """The encoding of tables and of Nagoya files. Japanese Excel uses cp932."""
    preset: Literal["small", "large", "thesis"] = "small"
    """Gives `training` its values, where the config doesn't."""
    training: Recipe = Field(default={})  # type: ignore[assignment]
    """The network's shape and how it is trained."""
    max_surprise: float | None = Field(default=None, gt=0)
    """Stranger prompts get no reply. Replaces the trained value; higher is more lenient."""
    min_relevance: float | None = None
    """Less relevant replies aren't said. Replaces the trained value; lower is more talkative."""
    max_doubt: float | None = Field(default=None, gt=0)
    """Less likely replies aren't said. Higher is more talkative."""
    min_fit: float = -2
    """No sentence that the judge scores lower is said. Lower is more talkative."""

    @field_validator("training", mode="before")
    @classmethod
    def _over_preset(cls, changes: Any, info: ValidationInfo) -> Any:
        preset = PRESETS[info.data.get("preset", "small")]
        return asdict(preset) | changes if isinstance(changes, dict) else changes


class GeneratorSettings(Settings):
    models: dict[str, ModelSettings] = Field(min_length=1)
    """A model for each language that should have one."""
    search: Search = Search()
    """How replies are searched for and ranked."""
    blocklist: ConfigPath | None = None
    """A file of phrases and patterns that are never answered, or never said."""
    chat_labels: dict[str, list[str]] = {
        "intent": ["yes", "no", "affirm", "deny", "inform"],
        "dialogue_act": ["statement"],
    }
    """By task, the labels that stay in the chat when they follow a reply of the generator's."""
    skip_labels: dict[str, list[str]] = {}
    """By task, the understander's best labels that get no reply, in scope or not."""
