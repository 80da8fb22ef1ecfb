"""`dialogue sessions`. These work while the bot is running."""

import csv
import json
import sys
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from dialogue import UserError, printable
from dialogue.config import load_config
from dialogue.store import Store, TurnRecord, split_key
from dialogue.text import json_line
from dialogue_plugins.commands.options import ConfigFile, State, command_group
from dialogue_plugins.stores.reading import csv_cell, sessions_with_turns, with_store

app = command_group("List, export and delete stored conversations.")
Names = Annotated[list[str] | None, typer.Argument(help="Sessions, as `list` names them.")]
_COLUMNS = ("session", "id", "time", "user", "bot", "lang", "source", "labels")


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"


@app.command("list")
def list_sessions(config: ConfigFile, state: State = None) -> None:
    """Show each session's last change, number of turns and name, newest first."""

    async def show(store: Store) -> None:
        for key, updated, turns in await store.sessions():
            print(f"{_time(updated)}  {turns:>6}  {printable(_name(key))}")

    with_store(load_config(config), state, show)


@app.command()
def export(
    config: ConfigFile,
    names: Names = None,
    state: State = None,
    format: Annotated[
        Format, typer.Option(help="A line of JSON, or a row, per turn.")
    ] = Format.jsonl,
) -> None:
    """Print the turns of these sessions, or of all."""

    async def write(store: Store) -> None:
        keys = await _keys(store, names)
        table = csv.writer(sys.stdout)
        if format == Format.csv:
            sys.stdout.write("\ufeff")  # Without it Excel garbles Japanese.
            table.writerow(_COLUMNS)
        async for key, turns in sessions_with_turns(store, keys):
            for turn in turns:
                row = _row(key, turn)
                if format == Format.csv:
                    table.writerow(_cell(row[column]) for column in _COLUMNS)
                else:
                    print(json_line(row))

    with_store(load_config(config), state, write)


@app.command()
def delete(
    config: ConfigFile,
    names: Names = None,
    state: State = None,
    everything: Annotated[bool, typer.Option("--all", help="Delete every session.")] = False,
) -> None:
    """Forget these sessions: their turns, state and timers."""
    if bool(names) == everything:
        raise UserError("Name the sessions to delete, or give --all.")

    async def remove(store: Store) -> None:
        deleted = sum([await store.delete(key) for key in await _keys(store, names)])
        print(f"Deleted {deleted} session{'s' * (deleted != 1)}.")

    with_store(load_config(config), state, remove)


async def _keys(store: Store, names: list[str] | None) -> list[str]:
    keys = [key for key, _, _ in await store.sessions()]
    if unknown := set(names or ()) - set(map(_name, keys)):
        raise UserError(f"There is no session {', '.join(sorted(unknown))}.")
    return [key for key in keys if not names or _name(key) in names]


def _name(key: str) -> str:
    owner, session = split_key(key)
    return f"{session}@{owner}" if owner else session


def _row(key: str, turn: TurnRecord) -> dict[str, Any]:
    answer = turn.answer or {}
    understanding = answer.get("understanding", {})
    return {
        "session": _name(key),
        "id": turn.id,
        "time": _time(turn.at),
        "user": turn.request,
        "bot": answer.get("text", "")[: turn.delivered],
        "lang": answer.get("lang"),
        "source": answer.get("source") or answer.get("code"),
        "in_scope": understanding.get("in_scope"),
        "labels": {task: best["name"] for task, best in understanding.get("labels", {}).items()},
        "slots": understanding.get("slots", []),
    }


def _cell(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value or ""
    return csv_cell(text)


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
