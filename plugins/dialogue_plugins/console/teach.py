"""Improving the bot from inside a conversation."""

import asyncio
import shlex
import sys
import time
from pathlib import Path

from dialogue import UserError, suggestion
from dialogue.bot import Bot
from dialogue.messages import Reply
from dialogue.text import json_line


def correct(bot: Bot, text: str, reply: Reply, typed: str) -> Path:
    """Add the utterance to the training data with the labels typed, as `LABEL` or `TASK=LABEL`."""
    table, tasks = bot.config.plugins.get("understander"), bot.catalog.labels
    if table is None or not tasks:
        raise UserError("This bot has no understander to teach.")
    try:
        words = shlex.split(typed)
    except ValueError as error:
        raise UserError(f"{error}.") from None
    if not words:
        raise UserError("Say which label is right, as in /correct greet. Tab lists them.")
    labels = {}
    for word in words:
        task, _, label = word.rpartition("=")
        task = task or ("intent" if "intent" in tasks else next(iter(tasks)))
        if task not in tasks:
            raise UserError(f"There is no task `{task}`{suggestion(task, list(tasks))}.")
        if label not in tasks[task] and (len(label) < 2 or not label.startswith("+")):
            raise UserError(
                f"There is no {task} `{label}`{suggestion(label, tasks[task])}. "
                f"To start a new one, write +{label}."
            )
        labels[task] = label if label in tasks[task] else label[1:]
    path = bot.config.folder / str(
        (table.model_extra or {}).get("corrections", "corrections.jsonl")
    )
    row = json_line({"text": text, "lang": reply.lang, "labels": labels, "literal": True})
    earlier = path.read_bytes() if path.exists() else b""
    path.touch(0o600)  # It holds what users said.
    with path.open("a", encoding="utf-8") as file:
        file.write(("" if earlier[-1:] in (b"", b"\n") else "\n") + row + "\n")
    return path


async def retrain(bot: Bot) -> None:
    """Train in another process, so that the bot keeps answering, then swap the models in."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "dialogue", "train", bot.config.path),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        _, complaints = await process.communicate()
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()
    if process.returncode:
        cause = complaints.decode(errors="replace").rpartition("Error: ")[2].strip()
        raise UserError(f"Training failed, so the old model stays. {cause[-2000:]}")
    await bot.reload()


def save(bot: Bot, exchanges: list[tuple[str, Reply]], times: list[float], name: str) -> Path:
    """Write the conversation as a test for `dialogue test`."""
    from dialogue_plugins.conversation_tests.files import conversation_folders, save_conversation

    folders = conversation_folders(bot.config.path)
    folder = next((folder for folder in folders if folder.is_dir()), folders[0])
    path = folder / f"{name.removesuffix('.toml') or time.strftime('%Y-%m-%d-%H%M%S')}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    save_conversation(path, exchanges, times=times)
    return path
