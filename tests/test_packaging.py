import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from dialogue import UserError, require_extra

ROOT = Path(__file__).parent.parent


def test_the_wheel_has_three_packages_and_the_example(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with ZipFile(*tmp_path.glob("*.whl")) as wheel:
        names = wheel.namelist()
    packages = {name.split("/")[0] for name in names if ".dist-info" not in name}
    assert packages == {"dialogue", "dialogue_models", "dialogue_plugins"}
    assert {"dialogue/py.typed", "dialogue/_examples/chat.toml"} <= set(names)
    assert sum(name.endswith("/manifest.json") for name in names) == 3


def test_a_missing_extra_names_its_requirements_and_never_our_name():
    with pytest.raises(UserError) as raised:
        require_extra("whisper", "no_such_module")
    command = str(raised.value).splitlines()[-1]
    assert "-m pip install" in command and "ctranslate2" in command and "soxr" in command
    assert "dialogue" not in command.partition(" install ")[2]
