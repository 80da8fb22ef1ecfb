"""The `train` and `evaluate` commands."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dialogue.text import json_line
from dialogue_plugins.commands.options import AsJson, ConfigFile

if TYPE_CHECKING:
    from dialogue import Plugin

Only = Annotated[
    list[str] | None, typer.Option(metavar="PLUGIN", help="Just this plugin. Repeatable.")
]


def train(
    config: ConfigFile,
    force: Annotated[bool, typer.Option("--force", help="Train even what is up to date.")] = False,
    only: Only = None,
    as_json: AsJson = False,
) -> None:
    """Train the models that are missing or out of date."""
    from dialogue import printable

    try:
        results = _call_all(config, "train", only, force=force)
    except KeyboardInterrupt:
        print("Stopped. The same command carries on from the last checkpoint.", file=sys.stderr)
        raise typer.Exit(130) from None
    if as_json:
        print(json_line(results))
    else:
        lines = [f"{name}: {summary}" for name, summary in results.items()]
        print(printable("\n".join(lines) or "Nothing to train."))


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
    reports = _call_all(config, "evaluate", only, plots=html is not None)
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


def _call_all(path: Path, hook: str, only: list[str] | None, **options: bool) -> dict[str, Any]:
    """The results, by name, of the plugins that had something to say."""
    from dialogue.config import load_config
    from dialogue_plugins.trainer.setup import training_setup

    # Plugins' prints must not spoil --json.
    with (
        redirect_stdout(sys.stderr),
        training_setup(load_config(path), **options) as (plugins, bench),
    ):
        results = {one.name: one.call_now(hook, bench=bench) for one in _chosen(plugins, only)}
    return {name: result for name, result in results.items() if result is not None}


def _chosen(plugins: "list[Plugin]", only: list[str] | None) -> "list[Plugin]":
    from dialogue import UserError

    names = [plugin.name for plugin in plugins]
    for name in only or ():
        if name not in names:
            raise UserError(f"--only {name}: the config's local plugins are {', '.join(names)}.")
    return [plugin for plugin in plugins if not only or plugin.name in only]
