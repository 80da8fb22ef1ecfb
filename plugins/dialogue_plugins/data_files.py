"""Reads the data files that a plugin's settings name, with the bot's languages and formats."""

import functools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Protocol

from dialogue import Context, UserError, guess_language, local_plugins
from dialogue_models.data.dataset import Dataset
from dialogue_models.data.examples import Formats, ReadOptions, read_dataset
from dialogue_models.data.languages import Detector
from dialogue_plugins.model_errors import as_user_errors


class DataSettings(Protocol):
    @property
    def lang(self) -> str | None: ...
    @property
    def encoding(self) -> str: ...
    @property
    def columns(self) -> Mapping[str, str] | None: ...


def read_data(
    paths: Iterable[Path], settings: DataSettings | None, context: Context, partition: str = "train"
) -> Dataset:
    options = ReadOptions(
        lang=settings.lang if settings else None,
        encoding=settings.encoding if settings else "utf-8",
        columns=(settings and settings.columns) or {},
        detector=Detector(guess_language, context.languages),
        formats=functools.cache(lambda: _formats(context)),
    )
    with as_user_errors():
        return read_dataset(paths, options, partition)


def _formats(context: Context) -> Formats:
    """Where two plugins offer a suffix, the first in the config reads it."""
    return {
        "." + suffix.lower().lstrip("."): functools.partial(_read_with, plugin.name, reader)
        for plugin in reversed(local_plugins(context.config, context.state))
        for suffix, reader in (plugin.call_now("data_formats") or {}).items()
    }


def _read_with(
    plugin: str, reader: Callable[[Path], Iterable[Mapping[str, str]]], path: Path
) -> list[dict[str, str]]:
    try:
        return [dict(row) for row in reader(path)]
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"Plugin `{plugin}` couldn't read {path}: {error!r}") from error
