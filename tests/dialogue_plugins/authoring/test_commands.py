import json
import os

import pytest

from tests.bots import dialogue


@pytest.fixture
def broken(tmp_path):
    """The environment of a process that sees a package of faulty plugins."""
    (tmp_path / "faulty.py").write_text("open(__file__ + '.imported', 'w')\nraise KeyError('boom')")
    metadata = tmp_path / "faulty-1.2.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: faulty\nVersion: 1.2\n")
    (metadata / "entry_points.txt").write_text(
        "[dialogue.plugins]\nraises = faulty:Plugin\nlost = nowhere:Plugin\nflows = faulty:Flows\n"
    )
    return os.environ | {"PYTHONPATH": str(tmp_path)}


def test_list_and_help_import_no_plugin(broken, tmp_path):
    rows = {
        row["name"]: row
        for row in json.loads(dialogue("plugins", "list", "--json", env=broken).stdout)
    }
    assert (rows["raises"]["package"], rows["japanese"]["problem"]) == ("faulty 1.2", "")
    assert rows["lost"]["problem"].startswith("broken")
    assert rows["flows"]["problem"].startswith("clash")
    assert b"faulty:Plugin" in dialogue("plugins", "list", env=broken).stdout
    assert dialogue("--help", env=broken).returncode == 0
    assert dialogue("plugins", "--help", env=broken).returncode == 0
    assert not (tmp_path / "faulty.py.imported").exists()


def test_check_names_a_broken_plugin(broken):
    done = dialogue("plugins", "check", "raises", env=broken, text=True)
    assert done.returncode == 1
    assert "Plugin `raises` failed to load: KeyError at faulty.py:2: 'boom'" in done.stdout
    assert "Traceback" not in done.stderr


def test_check_suggests_a_name():
    done = dialogue("plugins", "check", "japanes", text=True)
    assert done.returncode == 2
    assert "did you mean `japanese`" in done.stderr
