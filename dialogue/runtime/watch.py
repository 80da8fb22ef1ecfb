"""Noticing that the files behind a bot have changed."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path

from dialogue.config import Config

_INTERVAL = 0.25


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
    stamps = {}
    for path in config.files():
        with suppress(OSError):
            stamps[path] = path.stat().st_mtime_ns
    return stamps
