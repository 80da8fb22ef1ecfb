import os
import re
import subprocess
import sys
from pathlib import Path

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorial.md"
BLOCK = re.compile(r"(?:`(?P<file>[^`\n]+)`:\n\n)?```(?P<kind>\w+)\n(?P<body>.*?)```", re.DOTALL)


def test_the_tutorial_works_as_written(tmp_path):
    """Its files are saved and its commands run, and each prints the lines shown, in order."""
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": search_path, "XDG_STATE_HOME": str(tmp_path / "state")}
    commands = []
    for block in BLOCK.finditer(TUTORIAL.read_text("utf-8")):
        if block["kind"] != "console":
            (tmp_path / block["file"]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / block["file"]).write_text(block["body"], "utf-8")
            continue
        for step in re.split(r"(?m)^\$ ", block["body"])[1:]:
            command, *shown = step.splitlines()
            done = subprocess.run(
                command,
                shell=True,
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                encoding="utf-8",
                timeout=300,
            )
            assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
            assert re.search(".*".join(map(re.escape, shown)), done.stdout, re.DOTALL), done.stdout
            commands.append(command)
    assert commands[-1] == "dialogue test cafe/chat.toml"
