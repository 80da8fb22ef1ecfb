"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from dialogue import UserError

ConfigFile = Annotated[Path, typer.Argument(metavar="CONFIG", help="The bot's TOML config.")]
State = Annotated[
    Path | None,
    typer.Option(help="Folder for sessions and sockets. [default: .dialogue/NAME by the config]"),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as one JSON object.")]


def check_session(name: str) -> None:
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise UserError("--session must be 1 to 200 printable characters.")


def command_group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary, add_completion=False, rich_markup_mode=None, no_args_is_help=True
    )
