"""The user's Python functions."""

import asyncio
import importlib
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from dialogue import (
    Event,
    Timer,
    Turn,
    UserError,
    describe,
    import_file,
    in_thread,
    suggestion,
)


@dataclass
class Call:
    """What an action is given. Its changes take effect only if the whole turn succeeds."""

    turn: Turn
    slots: dict[str, Any]
    state: dict[str, Any]
    """A copy of the session's state, to change in place."""
    now: datetime
    """In the bot's time zone."""
    timers: dict[str, Timer | None] = field(default_factory=dict)
    """Timers that this turn sets, or with None cancels, by name."""

    @property
    def lang(self) -> str:
        return self.turn.lang

    def set_timer(
        self,
        seconds: float,
        event: str,
        data: dict[str, Any] | None = None,
        name: str | None = None,
    ) -> str:
        """Run the event's rule later. Returns the timer's name; a name in use is replaced."""
        if not name:
            taken = {*self.timers, *(timer.name for timer in self.turn.timers)}
            names = (f"{event}-{number}" for number in range(1, len(taken) + 2))
            name = next(free for free in names if free not in taken)
        due = self.turn.now + max(seconds, 0)
        self.timers[name] = Timer(name=name, due=due, event=Event(name=event, data=data or {}))
        return name

    def cancel_timer(self, name: str) -> None:
        self.timers[name] = None


class Refused(Exception):
    """Raise this in a form's `action` or `validate` to turn down one field and keep the others."""

    def __init__(self, field: str, alternatives: Iterable[Any] = (), say: str = "") -> None:
        """`alternatives` are values as the slot holds them. `say` replaces the `invalid` text."""
        super().__init__(field)
        self.field = field
        self.alternatives = list(alternatives)
        self.say = say


class ActionFailed(Exception):
    """Its message names the action and the error's type and place, and never quotes a user."""


class OutcomeUnknown(ActionFailed):
    """The action was started, and whether it took effect can't be told."""


class Actions:
    def __init__(self) -> None:
        self._files: dict[Path, Any] = {}
        self._functions: dict[str, Callable[[Call], Any]] = {}

    def load(self, reference: str, folder: Path) -> None:
        source, _, name = reference.rpartition(":")
        if not source:
            raise UserError(f'write the action as "actions.py:{name}" or "package.module:{name}"')
        try:
            module = self._module(source, folder)
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, UserError) else f"{describe(error)}: {error}"
            raise UserError(f"the action `{reference}` failed to load: {cause}") from error
        function = getattr(module, name, None)
        if not callable(function):
            raise UserError(f"{source} has no action `{name}`{suggestion(name, dir(module))}")
        try:
            inspect.signature(function).bind(None)
        except TypeError:
            raise UserError(f"the action `{reference}` must take one argument, the call") from None
        if self._functions.setdefault(reference, function) is not function:
            raise UserError(f"`{source}` names two different files; rename one")

    async def run(self, reference: str, call: Call, timeout: float) -> Any:
        function = self._functions[reference]
        deadline = asyncio.timeout(timeout)
        try:
            async with deadline:
                if inspect.iscoroutinefunction(function):
                    result = function(call)
                else:
                    result = await in_thread(function, call)
                return await result if inspect.isawaitable(result) else result
        except Refused:
            raise
        except (Exception, SystemExit) as error:
            failure = OutcomeUnknown if deadline.expired() else ActionFailed
            raise failure(f"action {reference} failed: {describe(error)}") from error

    def _module(self, source: str, folder: Path) -> Any:
        if not source.endswith(".py"):
            return importlib.import_module(source)
        path = (folder / source).resolve()
        if path not in self._files:
            self._files[path] = import_file(path)
        return self._files[path]
