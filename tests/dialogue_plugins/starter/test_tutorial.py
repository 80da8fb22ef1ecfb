"""Plays the manual's pages: their files are saved, and their commands print what they show."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"
BLOCK = re.compile(r"(?:`(?P<file>[^`\n]+)`:\n\n)?```(?P<kind>\w+)\n(?P<body>.*?)```", re.DOTALL)


def play(page, folder):
    """Output that is shown must be the whole of it. `…` stands for a part of a line that varies."""
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": search_path, "XDG_STATE_HOME": str(folder / "state")}
    checked = 0
    for block in BLOCK.finditer(page):
        if block["file"] and block["kind"] != "console":
            (folder / block["file"]).parent.mkdir(parents=True, exist_ok=True)
            (folder / block["file"]).write_text(block["body"], "utf-8")
        for step in re.split(r"(?m)^\$ ", block["body"])[1:] if block["kind"] == "console" else ():
            command, _, shown = step.partition("\n")
            done = subprocess.run(
                command,
                shell=True,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                timeout=300,
            )
            assert done.returncode == 0, f"{command}\n{done.stdout}"
            if shown:
                pattern = ".+".join(map(re.escape, shown.split("…")))
                assert re.fullmatch(pattern, done.stdout), f"{command}\n{done.stdout}"
                checked += 1
    return checked


@pytest.mark.parametrize("name", ["tutorial.md", "data.md", "ja/tutorial.md", "ja/data.md"])
def test_a_page_works_as_written(tmp_path, name):
    assert play((DOCS / name).read_text("utf-8"), tmp_path) >= 3


@pytest.mark.parametrize("shown", ["a1\nb2", "a1\nc3", "a\nb2\nc3", "a…3", "a1\nb2\nc3\nd4"])
def test_a_page_that_shows_other_output_fails(tmp_path, shown):
    page = "```console\n$ printf 'a1\\nb2\\nc3\\n'\n{}\n```"
    assert play(page.format("a1\nb…\nc3"), tmp_path) == 1
    with pytest.raises(AssertionError):
        play(page.format(shown), tmp_path)
