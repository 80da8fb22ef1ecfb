"""The hooks that a plugin can implement. Each may be `def` or `async def`."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from dialogue.api.store import Store
from dialogue.api.training import Report, Workbench
from dialogue.api.values import Catalog, Response, Token, Turn, Understanding

if TYPE_CHECKING:
    from dialogue.bot import Bot

hook = pluggy.HookimplMarker("dialogue")
"""Marks a function or method as a hook."""
_spec = pluggy.HookspecMarker("dialogue")

TURN_HOOKS = ("tokenize", "understand", "refine", "respond", "revise")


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
def refine(turn: Turn) -> Understanding | None:
    """Improve `turn.understanding` in the light of the conversation, or return None to leave it.

    Every refiner is asked in turn. This also runs for `parse`, so it must change nothing.
    """


@_spec
def respond(turn: Turn) -> Response | str | None:
    """Answer the turn, or return None to leave it to the next responder. Never retried.

    To stream, yield strings instead, and optionally a last `Response` whose text is one more piece.
    """


@_spec
def revise(turn: Turn, response: Response) -> Response | str | None:
    """Change a reply before it is sent, give it a new text, or return None to leave it.

    Every reviser sees every reply in turn, and a streamed one a sentence at a time.
    """


@_spec
def channel(bot: "Bot") -> AsyncIterator[None]:
    """Bring users to the bot: start listening, yield once, and close when resumed."""
    raise NotImplementedError


@_spec
def data_formats() -> Mapping[str, Callable[[Path], Iterable[Mapping[str, str]]]] | None:
    """Readers of training data by file suffix, such as ".qna". Each gives rows by column name."""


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
