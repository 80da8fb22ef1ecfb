"""`dialogue test`."""

from pathlib import Path
from typing import Annotated

import typer

from dialogue import UserError
from dialogue_plugins.commands.options import ConfigFile


def test(
    config: ConfigFile,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Conversation files or folders. By default, the bot's `tests` folder."),
    ] = None,
) -> None:
    """Play conversation files to the bot, and show where it answers otherwise."""
    import asyncio

    from rich.console import Console

    from dialogue.config import load_config
    from dialogue.service import configure_logs
    from dialogue_plugins.conversation_tests.files import conversation_folders, read_conversation
    from dialogue_plugins.conversation_tests.player import play
    from dialogue_plugins.conversation_tests.report import show

    loaded = load_config(config)
    # The conversations are the author's own, so an action's error can be shown in full.
    configure_logs(loaded.log.model_copy(update={"level": "warning", "text": True}))
    places = files or conversation_folders(config)
    paths = [
        path
        for place in places
        for path in ([place] if files and not place.is_dir() else sorted(place.rglob("*.toml")))
    ]
    if not paths:
        raise UserError(
            f"There are no conversation files in {' or '.join(map(str, places))}. "
            "`/save` in the console writes one."
        )
    conversations = [read_conversation(path) for path in paths]
    console = Console(soft_wrap=True, highlight=False)

    async def results() -> list[bool]:
        names = map(str, paths)
        return [show(console, next(names), turns) async for turns in play(loaded, conversations)]

    passed = asyncio.run(results())
    console.print(f"\n{passed.count(True)} passed, {passed.count(False)} failed")
    raise typer.Exit(0 if all(passed) else 1)
