"""The messages on the plugin socket.

host → core   ["hello", {name, ticket, version, hooks, streams}]
              ["result", call, value]    ["delta", call, text]
              ["raised", call, summary, traceback]    ["refused", call, message]
core → host   ["call", call, hook, arguments]    ["stop", call]
"""

import functools
from collections.abc import Callable
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter

from dialogue.api import hooks

HOST_VERSION = 2


class Hello(BaseModel):
    name: str = ""
    ticket: str = ""
    version: int = 0
    hooks: dict[str, list[str]] = {}
    """The arguments that each hook takes."""
    streams: bool = False
    error: str | None = None
    """Why the plugin didn't load."""


@functools.cache
def validator(hook: str, name: str) -> Callable[[Any], Any]:
    """Checks and builds a hook's argument, or its "return", as its type declares."""
    # A model's own ban on NaN doesn't reach its JSON fields until that model has been built.
    finite = ConfigDict(allow_inf_nan=False) if name == "return" else None
    adapter = TypeAdapter[Any](get_type_hints(getattr(hooks, hook))[name], config=finite)
    adapter.rebuild()
    return adapter.validator.validate_python
