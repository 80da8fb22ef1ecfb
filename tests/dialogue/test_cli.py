import os
import subprocess
import sys

from tests.bots import dialogue


def test_help_lists_commands_without_importing_them_or_a_broken_one(tmp_path):
    info = tmp_path / "broken-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\nSummary: Never works.\n")
    (info / "entry_points.txt").write_text("[dialogue.commands]\nbroken = no_such_module:main\n")
    env = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONPROFILEIMPORTTIME": "1"}
    shown = dialogue("--help", env=env, text=True)
    assert "serve" in shown.stdout and "Never works." in shown.stdout
    assert "pydantic" not in shown.stderr
    ran = dialogue("broken", env=env, text=True)
    assert ran.returncode == 2 and "`broken` (no_such_module:main) is broken" in ran.stderr


def test_a_users_mistake_exits_2_without_a_traceback(tmp_path):
    for arguments in (["run", tmp_path / "none.toml"], ["run"], ["rnu"]):
        result = dialogue(*arguments, text=True, stdin=subprocess.DEVNULL)
        assert (result.returncode, result.stdout) == (2, "")
        assert "Error" in result.stderr and "Traceback" not in result.stderr


def test_the_client_imports_none_of_the_bot():
    code = "import sys, dialogue.client; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"structlog", "pluggy", "numpy", "dialogue.bot"} & set(modules)
