import os
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest


class Shell:
    """A throw-away environment that sees this one's packages, and installs with no index."""

    def __init__(self, folder):
        self.folder = folder
        home = folder / ".environment"
        venv.create(home, symlinks=True)
        packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
        inherit = "; ".join(f"site.addsitedir({path!r})" for path in site.getsitepackages())
        (packages / "outer.pth").write_text(f"import site; {inherit}\n")
        for program in ("pip", "pytest", "dialogue"):
            (home / "bin" / program).write_text(f'#!/bin/sh\nexec python -m {program} "$@"\n')
            (home / "bin" / program).chmod(0o755)
        self._variables = os.environ | {
            "PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PIP_NO_INDEX": "1",
            "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards.
        }

    def __call__(self, command):
        """The output of a command, which must succeed."""
        done = subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env=self._variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)
