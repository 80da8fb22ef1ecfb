import re
from pathlib import Path

TUTORIAL = Path(__file__).parents[3] / "docs" / "plugins.md"


def test_the_tutorial_works_as_written(shell):
    """A block with a title is a file, and a console block is commands with what they print."""
    blocks = re.findall(
        r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', TUTORIAL.read_text(), re.M | re.S
    )
    commands = 0
    for language, title, text in blocks:
        if title:
            (shell.folder / title).write_text(text, encoding="utf-8")
        for step in text.split("$ ")[1:] if language == "console" else ():
            command, _, shown = step.partition("\n")
            commands += 1
            if command.startswith("cd "):
                shell.folder /= command.removeprefix("cd ")
            elif command.startswith("pytest") and shown:  # Its last line, less the time taken.
                assert shell(command).splitlines()[-1].partition(" in ")[0] == shown.strip()
            else:
                assert shown in ("", shell(command))
    assert commands >= 8
