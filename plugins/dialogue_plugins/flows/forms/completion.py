"""Running a form's action at most once, however often the user says yes.

State is saved only with the reply, so it can't show that a turn died with its action under way.
An empty file in the state folder, made before the action starts, does.
"""

import asyncio
import copy
import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from dialogue_plugins.flows.actions import Call, OutcomeUnknown
from dialogue_plugins.flows.reply_builder import ReplyBuilder
from dialogue_plugins.flows.state import OpenForm

PATIENCE = 300
"""Seconds for which an action that has overrun may still report its result."""
_DAY = 86400


class Overran(Exception):
    """The action is still running."""


class _Run(NamedTuple):
    task: asyncio.Task[Any]
    call: Call
    state_before: dict[str, Any]


# These belong to the process, so that they outlast a reload.
_runs: dict[str, _Run] = {}
_swept: dict[Path, float] = {}


def running(reply: ReplyBuilder, form: OpenForm) -> asyncio.Task[Any] | None:
    """The form's action, if this process started it and hasn't reported its result."""
    run = _runs.get(_marker(reply, form).name)
    return run.task if run else None


async def run_once(reply: ReplyBuilder, form: OpenForm, action: str) -> Any:
    """The action's result. Raises `Overran`, `OutcomeUnknown`, or as `Actions.run` does."""
    marker = _marker(reply, form)
    run = _runs.get(marker.name) or _start(reply, form, action, marker)
    await asyncio.wait([run.task], timeout=reply.settings.action_timeout)
    if not run.task.done():
        asyncio.get_running_loop().call_later(_DAY, _runs.pop, marker.name, None)
        raise Overran
    _runs.pop(marker.name, None)
    if error := run.task.exception():
        if not isinstance(error, OutcomeUnknown):
            marker.unlink(missing_ok=True)
        raise error
    reply.completed.append(form)
    reply.take_changes(action, run.call, run.state_before)
    return run.task.result()


def _start(reply: ReplyBuilder, form: OpenForm, action: str, marker: Path) -> _Run:
    if form.key != reply.turn.key:  # A form that isn't in the saved state can't be retried.
        _sweep(marker.parent, reply.settings.idle_timeout + _DAY)
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            raise OutcomeUnknown(f"action {action} was started by a turn that didn't end") from None
    call = reply.new_call()
    # Other values are another request, which a service would refuse under the same key.
    call.turn.key = f"{form.key}:{_digest(form.name, form.values)}"
    timeout = reply.settings.action_timeout + PATIENCE
    task = asyncio.create_task(reply.flows.actions.run(action, call, timeout))
    run = _runs[marker.name] = _Run(task, call, copy.deepcopy(reply.state))
    return run


def _marker(reply: ReplyBuilder, form: OpenForm) -> Path:
    name = _digest(reply.turn.session, form.key, form.opened, form.name)
    return reply.flows.context.state / "completions" / name


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def _sweep(folder: Path, age: float) -> None:
    """Once an hour, delete the files of forms that lapsed long ago."""
    now = time.time()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if now - _swept.get(folder, 0) > 3600:
        _swept[folder] = now
        for marker in folder.iterdir():
            with suppress(FileNotFoundError):
                if now - marker.stat().st_mtime > age:
                    marker.unlink()
