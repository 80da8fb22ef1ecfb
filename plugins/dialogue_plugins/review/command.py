"""`dialogue review`."""

import sys
import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from dialogue import Table, UserError, printable
from dialogue.config import Config, load_config, validated
from dialogue.service import configure_logs
from dialogue.store import Store
from dialogue.text import json_line
from dialogue_plugins.commands.options import AsJson, ConfigFile, State
from dialogue_plugins.flows.settings import FlowsSettings
from dialogue_plugins.review.groups import Group, Items, group_items, item_id
from dialogue_plugins.review.spreadsheet import read_decisions, write_sheet
from dialogue_plugins.review.summary import Summary, tables
from dialogue_plugins.review.teacher import Decision, Teacher
from dialogue_plugins.review.trouble import find_trouble
from dialogue_plugins.review.turns import read_turns
from dialogue_plugins.stores.reading import sessions_with_turns, with_store
from dialogue_plugins.trainer.display import print_table

_GROUPS_PRINTED = 20


def review(
    config: ConfigFile,
    state: State = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the list as a new .xlsx or .csv file."),
    ] = None,
    sheet: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="Take such a file's decisions.")
    ] = None,
    encoding: Annotated[
        str, typer.Option(help="Of a CSV file to import, such as cp932.")
    ] = "utf-8",
    days: Annotated[float | None, typer.Option(min=0, help="Only the last so many days.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=5000, help="How many texts to list.")] = 300,
    as_json: AsJson = False,
) -> None:
    """Go through the stored turns that went wrong, and teach the bot. It may be running."""
    if export and (sheet or export.suffix.lower() not in (".xlsx", ".csv")):
        raise UserError("--export takes a file that ends in .xlsx or .csv, and no --import.")
    loaded = load_config(config)
    configure_logs(loaded.log.model_copy(update={"level": "warning"}))
    with ExitStack() as stack:
        with redirect_stdout(sys.stderr):  # Plugins' prints must not spoil --json.
            teacher = Teacher(loaded, state or loaded.state, stack)
        known = set(teacher.labels)
        if sheet:
            return _report(_import(sheet, encoding, teacher), known, teacher, config, as_json)
        summary, items = _read_store(loaded, state, teacher.task, days)
        waiting = items.waiting(teacher.reviewed())
        groups = group_items(waiting[:limit])
        figures = summary.figures(groups) | {"texts_to_review": len(waiting)}
        if export:
            rows = write_sheet(export, groups, teacher)
            print(printable(f"Wrote {rows:,} texts to {export}"), file=sys.stderr)
        if as_json:
            return print(json_line(figures | {"groups": [_json(one, teacher) for one in groups]}))
        for table in tables(figures):
            print_table(table)
        more = f" The commonest {limit:,} are listed." * (len(waiting) > limit)
        print(f"Texts to review: {len(waiting):,}.{more}")
        if groups and not export and sys.stdin.isatty() and sys.stdout.isatty():
            from dialogue_plugins.review.keyboard import Reviewer

            _report(Reviewer(teacher, groups).run(), known, teacher, config, as_json)
        elif groups and not export:
            print_table(_table(groups[:_GROUPS_PRINTED], teacher))


def _read_store(
    config: Config, state: Path | None, task: str, days: float | None
) -> tuple[Summary, Items]:
    table = config.plugins.get("flows")
    written = table.model_extra if table else {"files": []}
    flows = validated(FlowsSettings, written, config.path, "plugins.flows")
    summary, items = Summary(), Items(path for path in flows.files if path.is_file())
    since = 0 if days is None else time.time() - days * 86400

    async def read(store: Store) -> None:
        keys = [key for key, updated, _ in await store.sessions() if updated >= since]
        async for _, records in sessions_with_turns(store, keys):
            session = read_turns(records, flows.idle_timeout)
            turns = [turn for turn in session if turn.at >= since]
            items.add(find_trouble(turns, task), session)
            summary.add(turns)

    with_store(config, state, read)
    return summary, items


def _import(path: Path, encoding: str, teacher: Teacher) -> list[Decision]:
    """The decisions that are news, so that importing a file twice does no harm."""
    reviewed, new = teacher.reviewed(), []
    for decision in {one.id: one for one in read_decisions(path, encoding, teacher)}.values():
        id = item_id(decision.text, decision.lang)
        is_taught = decision.label and teacher.taught.get(id) == decision.label
        if not (is_taught if decision.label else decision.id in reviewed):
            new.append(decision)
            if decision.label and id != decision.id:
                note = f"“{decision.text}” isn't the exported text, and is taught as it now stands."
                print(printable(note), file=sys.stderr)
    teacher.record(new)
    return new


def _report(
    decisions: Sequence[Decision],
    known: Collection[str],
    teacher: Teacher,
    config: Path,
    as_json: bool,
) -> None:
    labels = [one.label for one in decisions if one.label]
    new = sorted(set(labels) - {*known, teacher.outside})
    dismissed = len(decisions) - len(labels)
    if as_json:
        return print(json_line({"taught": len(labels), "dismissed": dismissed, "new_labels": new}))
    lines = [f"Texts taught: {len(labels):,}. Dismissed: {dismissed:,}."]
    if new:
        lines.append(f"Give these new labels a rule, or a row in the sheet: {', '.join(new)}.")
    if labels:
        lines.append(f"Next, `dialogue train {config}` learns them and says what else changes.")
    print(printable("\n".join(lines)))


def _json(group: Group, teacher: Teacher) -> dict[str, Any]:
    first = group.items[0]
    return {
        "turns": group.turns,
        "lang": first.lang,
        "reasons": group.reasons,
        "question": first.question or None,
        "texts": {} if first.personal else {item.text: item.turns for item in group.items},
        "context": [] if first.personal else first.context,
        "suggestions": [one._asdict() for one in teacher.suggest(group)],
    }


def _table(groups: Sequence[Group], teacher: Teacher) -> Table:
    rows = [
        [
            one["turns"],
            "\n".join(list(one["texts"])[:3]) or f"(answers to {one['question']})",
            ", ".join(one["reasons"]),
            "\n".join(teacher.labels[s["label"]] or s["label"] for s in one["suggestions"]),
        ]
        for one in (_json(group, teacher) for group in groups)
    ]
    return Table("\nThe commonest groups", ["Turns", "Texts", "Trouble", "Likely labels"], rows)
