"""What the commands that read stored conversations share."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path

from dialogue import UserError, local_plugins, printable
from dialogue.config import Config
from dialogue.store import Store, StoreError, TurnRecord, open_store
from dialogue_plugins.stores.sql import SqlStore

_SESSIONS_A_QUERY = 100


def with_store(
    config: Config, state: Path | None, work: Callable[[Store], Awaitable[None]]
) -> None:
    """Do the work on the bot's store, whether or not the bot is running."""
    folder = state or config.state
    plugins = [
        plugin for plugin in local_plugins(config, folder) if "session_store" in plugin.hooks
    ]
    if not plugins and not folder.is_dir():
        raise UserError(f"No sessions are stored in {folder}. Did the bot run with --state?")

    async def main() -> None:
        store = await open_store(config, folder, plugins)
        try:
            await work(store)
        finally:
            await store.close()

    try:
        asyncio.run(main())
    except StoreError as error:
        raise UserError(f"The session store failed: {error}") from None


async def sessions_with_turns(
    store: Store, keys: Sequence[str]
) -> AsyncIterator[tuple[str, list[TurnRecord]]]:
    """The built-in stores are read many sessions at a time, since a database may be far away."""
    if not isinstance(store, SqlStore):
        for key in keys:
            yield key, [record async for record in store.turns(key)]
        return
    for start in range(0, len(keys), _SESSIONS_A_QUERY):
        for session in (await store.turns_of(keys[start : start + _SESSIONS_A_QUERY])).items():
            yield session


def csv_cell(text: str) -> str:
    """The text, with a quote before it if a spreadsheet would run it as a formula."""
    return "'" * text.lstrip().startswith((*"=+-@＝＋－＠",)) + printable(text)
