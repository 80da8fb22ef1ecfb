"""The `dialogue` command. Only the subcommand that is asked for gets imported."""

import gc
import io
import signal
import sys
from importlib.metadata import EntryPoint, entry_points, version

from dialogue.errors import UserError
from dialogue.text import printable

COMMAND_GROUP = "dialogue.commands"

# Reading these from the commands would import them all. Others show their package's summary.
_SUMMARIES = {
    "init": "Write a working bot into a folder, from the example or your own files.",
    "run": "Talk to a bot in the console, or pipe utterances through it.",
    "serve": "Run a bot for ZeroMQ and HTTP clients.",
    "train": "Train the models that are missing or out of date.",
    "evaluate": "Score a bot's models.",
    "compare": "Compare sharing strategies over several seeds.",
    "test": "Run a bot's conversation tests.",
    "review": "Go through the turns that went wrong, and teach the bot.",
    "sessions": "List, export and delete stored conversations.",
    "asr": "Connect a speech recogniser to a running bot.",
    "plugins": "List, scaffold and check plugins.",
    "host": "Serve one plugin to a bot on another machine.",
    "keys": "Make the keys that connections beyond loopback need.",
}


def main() -> None:
    gc.set_threshold(20_000)  # Imports and turns make many objects, and hardly a cycle.
    if isinstance(sys.stdout, io.TextIOWrapper):  # An ASCII locale mustn't crash on Japanese.
        sys.stdout.reconfigure(errors="backslashreplace")
    commands = {point.name: point for point in entry_points(group=COMMAND_GROUP)}
    name, *arguments = sys.argv[1:] or ["--help"]
    try:
        if name in ("--help", "-h"):
            print(_overview(commands))
        elif name == "--version":
            print("dialogue", version("dialogue"))
        elif name in commands:
            _run(commands[name], arguments)
        else:
            raise UserError(f"There is no command `{name}`.\n\n{_overview(commands)}")
    except UserError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        gc.freeze()  # Python would otherwise search every module for garbage as it exits.


def _overview(commands: dict[str, EntryPoint]) -> str:
    summaries = {name: summary for name, summary in _SUMMARIES.items() if name in commands}
    for name in sorted(commands.keys() - summaries.keys()):
        package = commands[name].dist
        summaries[name] = printable((package and package.metadata["Summary"]) or "")
    lines = "\n".join(f"  {name:<10} {summary}" for name, summary in summaries.items())
    return (
        "Usage: dialogue COMMAND [ARGUMENTS]\n\n"
        "Japanese and English voice and text assistants that run on your own CPU.\n\n"
        f"Commands:\n{lines}\n\n`dialogue COMMAND --help` explains a command."
    )


def _run(point: EntryPoint, arguments: list[str]) -> None:
    import typer

    try:
        command = point.load()
    except Exception as error:
        raise UserError(
            f"The command `{point.name}` ({point.value}) is broken: {error!r}"
        ) from None
    if not isinstance(command, typer.Typer):
        function, command = command, typer.Typer(add_completion=False, rich_markup_mode=None)
        command.command()(function)
    typer.main.get_command(command).main(
        arguments, prog_name=f"dialogue {point.name}", help_option_names=["--help", "-h"]
    )
