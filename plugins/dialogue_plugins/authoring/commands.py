"""`dialogue plugins new`, `list` and `check`."""

import shlex
import sys
from collections import Counter
from contextlib import redirect_stdout
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from dialogue.text import json_line, printable
from dialogue_plugins.commands.options import command_group

app = command_group("List, scaffold and check plugins.")


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="dialogue-foo makes `foo`.")],
) -> None:
    """Write an installable package with a hook, settings and tests."""
    from dialogue_plugins.authoring.scaffold import write_package

    name = write_package(folder)
    steps = [
        shlex.join(["cd", str(folder)]),
        "pip install -e '.[test]'",
        "pytest",
        f"dialogue plugins check {name}",
        "dialogue run bot.toml",
    ]
    print(printable("\n  ".join([f"Wrote the plugin `{name}` in {folder}. Next:", *steps])))


@app.command("list")
def list_plugins(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """Show the installed plugins, without importing any."""
    points = sorted(entry_points(group="dialogue.plugins"), key=lambda point: point.name)
    counts = Counter(point.name for point in points)
    rows = [
        {
            "name": point.name,
            "package": f"{point.dist.name} {point.dist.version}" if point.dist else "",
            "object": point.value,
            "problem": _problem(point, counts[point.name]),
        }
        for point in points
    ]
    if as_json:
        print(json_line(rows))
        return
    lines = [["NAME", "PACKAGE", "OBJECT", ""], *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(printable("  ".join(map(str.ljust, line, widths)).rstrip()))


def _problem(point: EntryPoint, namesakes: int) -> str:
    if namesakes > 1:
        return "clash: another package has a plugin of this name"
    # Finding anything below the top-level package would import that package.
    package = point.value.partition(":")[0].partition(".")[0].strip()
    return "" if package.isidentifier() and find_spec(package) else "broken: its module is missing"


@app.command()
def check(
    name: Annotated[str, typer.Argument(help="The plugin's name, or its .py file.")],
    config: Annotated[
        Path | None, typer.Option(help="A bot's config, for the plugin's settings and languages.")
    ] = None,
) -> None:
    """Run a plugin through the conformance suite. It really answers turns. Exits 1 on a failure."""
    from dialogue_plugins.authoring.conformance import check_plugin

    with redirect_stdout(sys.stderr):  # Where a bot sends a plugin's prints.
        findings = check_plugin(name, config)
    for finding in findings:
        lines = [f"{'FAIL' if finding.faults else 'ok':<6}{finding.check}", *finding.faults[:5]]
        if unshown := finding.faults[5:]:
            lines.append(f"and {len(unshown)} more")
        print(printable("\n".join(lines).replace("\n", "\n        ")))
    failed = sum(bool(finding.faults) for finding in findings)
    print(printable(f"`{name}` failed {failed} of the checks." if failed else f"`{name}` passed."))
    raise typer.Exit(1 if failed else 0)
