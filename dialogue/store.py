"""Session stores: what one must do, and how to open a bot's."""

from pathlib import Path

from dialogue.api.store import HeldSession, Session, Store, StoreError, TurnRecord, split_key
from dialogue.config import Config
from dialogue.errors import UserError
from dialogue.hosting.loader import Plugin, load_plugin

__all__ = ["HeldSession", "Session", "Store", "StoreError", "TurnRecord", "open_store", "split_key"]


async def open_store(config: Config, state: Path, plugins: list[Plugin]) -> Store:
    """The store of the first of these plugins that offers one, or else SQLite."""
    offering = (plugin for plugin in plugins if "session_store" in plugin.hooks)
    plugin = next(offering, None) or load_plugin(config, "sqlite", state)
    try:
        store: Store = await plugin.call("session_store")
    except StoreError as error:
        raise UserError(f"Can't open the session store: {error}") from None
    return store
