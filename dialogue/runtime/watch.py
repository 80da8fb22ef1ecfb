"""Noticing that the files behind a bot have changed."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dialogue.config import Config

_INTERVAL = 0.5
_NEIGHBOURS = ("*.toml", "*.py", "manifest.json")


async def changes(config: Callable[[], Config]) -> AsyncIterator[None]:
    """Yields after each change, once the files have stopped changing."""
    loaded = seen = _stamps(config())
    while True:
        await asyncio.sleep(_INTERVAL)
        previous, seen = seen, _stamps(config())
        if seen == previous != loaded:
            loaded = seen
            yield


def _stamps(config: Config) -> dict[Path, int]:
    """The config, the files that it names, and the code, TOML and bundles beside those."""
    paths = {config.path}
    for text in _strings(config.model_dump(mode="json", include={"plugins", "keys"})):
        with suppress(OSError, ValueError):  # Most strings aren't paths.
            if (config.folder / text).exists():
                paths.add(config.folder / text)
    folders = {path if path.is_dir() else path.parent for path in paths}
    paths |= {path for folder in folders for kind in _NEIGHBOURS for path in folder.glob(kind)}
    stamps = {}
    for path in paths - folders:
        with suppress(OSError):
            stamps[path] = path.stat().st_mtime_ns
    return stamps


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
