import tomllib

import pytest

from dialogue import UserError
from dialogue_plugins.authoring.scaffold import write_package


def test_a_new_package_installs_and_passes_its_tests_without_an_index(shell):
    shell("dialogue plugins new dialogue-foo-bar")
    shell("pip install ./dialogue-foo-bar")
    assert "4 passed" in shell("cd dialogue-foo-bar && pytest")
    assert shell("echo hi | dialogue run dialogue-foo-bar/bot.toml") == "You said: hi\n"


@pytest.mark.parametrize("folder", ["dialogue-foo", "Dialogue_Foo", "foo"])
def test_the_folder_names_the_plugin_and_pip_is_never_sent_for_dialogue(tmp_path, folder):
    (tmp_path / folder / ".git").mkdir(parents=True)
    assert write_package(tmp_path / folder) == "foo"
    project = tomllib.loads((tmp_path / folder / "pyproject.toml").read_text())["project"]
    assert project["entry-points"]["dialogue.plugins"] == {"foo": "dialogue_foo:FooPlugin"}
    assert project["dependencies"] == []


@pytest.mark.parametrize("folder", ["dialogue-", "天気", "a b", "2go", "flows", "dialogue-plugins"])
def test_an_unusable_name_is_refused_before_anything_is_written(tmp_path, folder):
    with pytest.raises(UserError, match="name"):
        write_package(tmp_path / folder)
    assert not (tmp_path / folder).exists()


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "foo").mkdir()
    (tmp_path / "foo" / "README.md").write_text("mine")
    (tmp_path / "bar").write_text("mine")
    with pytest.raises(UserError, match="isn't empty"):
        write_package(tmp_path / "foo")
    with pytest.raises(UserError, match="Not a directory"):
        write_package(tmp_path / "bar")
    assert (tmp_path / "foo" / "README.md").read_text() == "mine"
