"""The values that the `train` and `evaluate` hooks take and return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dialogue.api.values import Catalog, Token


@dataclass(frozen=True)
class Workbench:
    """What the trainer lends to a plugin."""

    tokenize: Callable[[str, str], list[Token]]
    """The bot's own tokenizers, called with a text and its language."""
    catalog: Catalog
    """Names those tokenizers."""
    strategies: Mapping[str, Any]
    """The sharing strategies of every configured plugin, by name."""
    progress: Callable[[str, int, int, str], None]
    """Reports a job's name, steps done, steps in all, and a note such as the loss."""
    force: bool = False
    """Train even if the model is up to date."""
    plots: bool = False
    """Whether a report's figures will be shown."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float | None]]


@dataclass(frozen=True)
class Figure:
    title: str
    svg: str


@dataclass(frozen=True)
class Report:
    metrics: dict[str, Any]
    """What `dialogue evaluate --json` prints."""
    parts: Sequence[Table | Figure]
