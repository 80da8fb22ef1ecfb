"""Japanese and English voice and text assistants that run on your own CPU."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialogue._api import *  # noqa: F403
else:
    # Loaded on first use, so that `dialogue --help` and the client start quickly.
    def __getattr__(name: str) -> object:
        return getattr(import_module("dialogue._api"), name)
