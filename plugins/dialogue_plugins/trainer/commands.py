"""The `train` and `evaluate` commands."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dialogue.text import json_line
from dialogue_plugins.commands.options import AsJson, ConfigFile

if TYPE_CHECKING:
    from dialogue import Plugin, Workbench

Only = Annotated[
    list[str] | None, typer.Option(metavar="PLUGIN", help="Just this plugin. Repeatable.")
]


def train(
    config: ConfigFile,
    force: Annotated[bool, typer.Option("--force", help="Train even what is up to date.")] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Go back to the understander before the last training.")
    ] = False,
    only: Only = None,
    as_json: AsJson = False,
) -> None:
    """Train the models that are missing or out of date, and say what the new one gets wrong."""
    from dialogue import printable
    from dialogue_plugins.trainer.changes import describe_changes
    from dialogue_plugins.trainer.display import print_table

    try:
        results = _undo(config) if undo else _train(config, only, force)
    except KeyboardInterrupt:
        print("Stopped. The same command carries on from the last checkpoint.", file=sys.stderr)
        raise typer.Exit(130) from None
    if as_json:
        return print(json_line(results))
    changes = results.pop("changes", None)
    lines = [f"{name}: {summary}" for name, summary in results.items()]
    print(printable("\n".join(lines) or "Nothing to train."))
    for part in describe_changes(changes) if changes else ():
        if isinstance(part, str):
            print(part)
        else:
            print_table(part)


def _train(path: Path, only: list[str] | None, force: bool) -> dict[str, Any]:
    from dialogue import UserError, printable
    from dialogue_plugins.model_errors import as_user_errors
    from dialogue_plugins.trainer.changes import find_changes
    from dialogue_plugins.trainer.previous import History, find_understander

    results = {}
    with _chosen_plugins(path, only, force=force) as (plugins, bench):
        for plugin in plugins:
            understander = find_understander([plugin])
            history = understander and History(understander)
            with history.replacing() if history else nullcontext():
                results[plugin.name] = plugin.call_now("train", bench=bench)
            if understander and history and history.changed:
                try:
                    with as_user_errors():
                        results["changes"] = find_changes(understander, history, bench)
                except UserError as error:
                    print(printable(f"Can't compare with the old model: {error}"))
    return {name: result for name, result in results.items() if result is not None}


def _undo(path: Path) -> dict[str, Any]:
    from dialogue import UserError, local_plugins
    from dialogue.config import load_config
    from dialogue_plugins.model_errors import as_user_errors
    from dialogue_plugins.trainer.previous import History, find_understander

    if not (understander := find_understander(local_plugins(load_config(path)))):
        raise UserError(f"{path} has no [plugins.understander] table.")
    with as_user_errors():
        done = History(understander).undo()
    return {understander.context.name: " ".join([*done, "Reload the bot if it is running."])}


def evaluate(
    config: ConfigFile,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Also write a report with plots."),
    ] = None,
    only: Only = None,
    as_json: AsJson = False,
) -> None:
    """Score the trained models on their test files, or by cross-validation."""
    from dialogue import Table, UserError, printable
    from dialogue_plugins.trainer.display import print_table
    from dialogue_plugins.trainer.html_report import html_page

    if html and not html.parent.is_dir():
        raise UserError(f"--html: there is no folder {html.parent}")
    with _chosen_plugins(config, only, plots=html is not None) as (plugins, bench):
        results = {one.name: one.call_now("evaluate", bench=bench) for one in plugins}
    reports = {name: report for name, report in results.items() if report is not None}
    if not reports:
        raise UserError(f"No plugin in {config} has a model to evaluate.")
    if html:  # First, since a pipe such as `| head` may end the printing early.
        try:
            html.write_text(html_page(config.name, reports), encoding="utf-8")
        except OSError as error:
            raise UserError(f"Can't write {html}: {error.strerror}") from None
        print(printable(f"Wrote {html}"), file=sys.stderr)
    if as_json:
        print(json_line({name: one.metrics for name, one in reports.items()}))
    else:
        for name, report in reports.items():
            print(printable(f"[{name}]\n"))
            for part in report.parts:
                if isinstance(part, Table):
                    print_table(part)


@contextmanager
def _chosen_plugins(
    path: Path, only: list[str] | None, **options: bool
) -> "Iterator[tuple[list[Plugin], Workbench]]":
    from dialogue import UserError
    from dialogue.config import load_config
    from dialogue_plugins.trainer.setup import training_setup

    # Plugins' prints must not spoil --json.
    with (
        redirect_stdout(sys.stderr),
        training_setup(load_config(path), **options) as (plugins, bench),
    ):
        names = [plugin.name for plugin in plugins]
        for name in only or ():
            if name not in names:
                known = ", ".join(names)
                raise UserError(f"--only {name}: the config's local plugins are {known}.")
        yield [plugin for plugin in plugins if not only or plugin.name in only], bench
