"""The hooks that a plugin can implement. Each may be `def` or `async def`."""

from collections.abc import Mapping
from typing import Any

import pluggy

from dialogue.store import Store
from dialogue.training import Report, Workbench
from dialogue.turn import Catalog, Response, Token, Turn, Understanding

hook = pluggy.HookimplMarker("dialogue")
_spec = pluggy.HookspecMarker("dialogue")

TURN_HOOKS = ("tokenize", "understand", "respond")


@_spec
def start(catalog: Catalog) -> Catalog | None:
    """Load what serving needs, and return what the plugin adds to the catalog.

    Tokenizers start first, then understanders, then the rest. Raise `UserError` to refuse.
    """


@_spec
def stop() -> None:
    """Release what `start` took."""


@_spec
def tokenize(text: str, lang: str) -> list[Token] | None:
    """Split the text into words, or return None to leave it to the next tokenizer."""


@_spec
def understand(
    text: str, lang: str, tokens: list[Token], lang_options: list[str]
) -> Understanding | None:
    """Label the text. This also runs on partials and alternatives, so it must change nothing.

    `lang_options` holds every language that the text could be in, the session's first.
    """


@_spec
def respond(turn: Turn) -> Response | str | None:
    """Answer the turn, or return None to leave it to the next responder. Never retried.

    To stream, yield strings instead, and optionally a last `Response` whose text is one more piece.
    """


@_spec
def sharing_strategies() -> Mapping[str, Any] | None:
    """Ways for the understander to share blocks across languages and tasks, by name."""


@_spec
def train(bench: Workbench) -> str | None:
    """Train what is missing or out of date, and say in a line what was done."""


@_spec
def evaluate(bench: Workbench) -> Report | None:
    """Score the plugin's trained model."""


@_spec
def session_store() -> Store | None:
    """Open the store that keeps the bot's sessions."""
