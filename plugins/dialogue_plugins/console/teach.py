"""Improving the bot from inside a conversation."""

import asyncio
import json
import shlex
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from dialogue import UserError, load_plugin, suggestion
from dialogue.bot import Bot
from dialogue.messages import Reply
from dialogue_plugins.corrections import append_lines, correction


def correct(bot: Bot, text: str, reply: Reply, typed: str) -> tuple[Path, dict[str, str]]:
    """Add the utterance to the training data with the labels typed, as `LABEL` or `TASK=LABEL`.

    Returns the file and the labels, of which an utterance that is out of scope has none.
    """
    from dialogue_plugins.trainer.previous import History, find_understander

    named = bot.config.plugins.keys() & {"understander"}
    understander = find_understander(load_plugin(bot.config, name, bot.state) for name in named)
    if understander is None or not (tasks := bot.catalog.labels):
        raise UserError("This bot has no understander to teach.")
    path, outside = understander.settings.corrections, understander.settings.out_of_scope
    labels = _typed_labels(typed, tasks, outside)
    History(understander).keep_index()
    append_lines(path, [correction(text, reply.lang, labels)])
    return path, labels if set(outside).isdisjoint(labels.values()) else {}


def _typed_labels(
    typed: str, tasks: Mapping[str, Sequence[str]], outside: Sequence[str]
) -> dict[str, str]:
    # A sheet's labels are made from its answers, and so hold spaces, quotes and "=".
    if whole := label_choices(tasks).get(typed):
        return dict([whole])
    try:
        words = shlex.split(typed)
    except ValueError as error:
        raise UserError(f"{error}.") from None
    if not words:
        raise UserError("Say which label is right, as in /correct greet. Tab lists them.")
    labels = {}
    for word in words:
        task, _, label = word.rpartition("=")
        task = task or _main_task(tasks)
        if task not in tasks:
            raise UserError(f"There is no task `{task}`{suggestion(task, list(tasks))}.")
        known = [*tasks[task], *outside]
        if label not in known and (len(label) < 2 or not label.startswith("+")):
            raise UserError(
                f"There is no {task} `{label}`{suggestion(label, known)}. "
                f"To start a new one, write +{label}."
            )
        labels[task] = label if label in known else label[1:]
    return labels


def label_choices(tasks: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, str]]:
    """The task and label for each way to name one after `/correct`."""
    return {
        (label if task == _main_task(tasks) else f"{task}={label}"): (task, label)
        for task in tasks
        for label in tasks[task]
    }


def _main_task(tasks: Mapping[str, Sequence[str]]) -> str:
    return "intent" if "intent" in tasks else next(iter(tasks))


async def retrain(bot: Bot) -> list[dict[str, str]]:
    """Train in another process, so that the bot keeps answering, then swap the models in.

    Returns what the old model got right and the new one doesn't.
    """
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "dialogue", "train", "--json", bot.config.path),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        output, complaints = await process.communicate()
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()
    if process.returncode:
        cause = complaints.decode(errors="replace").rpartition("Error: ")[2].strip()
        raise UserError(f"Training failed, so the old model stays. {cause[-2000:]}")
    await bot.reload()
    changes = json.loads(output.splitlines()[-1]).get("changes", {})
    return [*changes.get("broken", ()), *changes.get("different", ())]


def save(
    bot: Bot,
    exchanges: list[tuple[str, Reply]],
    times: list[float],
    corrected: dict[int, dict[str, str]],
    name: str,
) -> tuple[Path, list[str]]:
    """Write the conversation as a test for `dialogue test`, and say what it leaves out."""
    from dialogue_plugins.conversation_tests.files import conversation_folders, save_conversation

    folders = conversation_folders(bot.config.path)
    folder = next((folder for folder in folders if folder.is_dir()), folders[0])
    path = folder / f"{name.removesuffix('.toml') or time.strftime('%Y-%m-%d-%H%M%S')}.toml"
    return path, save_conversation(path, exchanges, times=times, corrected=corrected)
