import pytest

from dialogue import UserError
from dialogue.config import load_config
from dialogue_plugins.data_files import read_data

PLUGIN = """
from dialogue import hook


def read(path):
    for line in path.read_text().splitlines():
        question, answer = line.split(" -> ")
        yield {"question": question, "answer": answer}


@hook
def data_formats():
    return {".qa": read}
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "qa.py").write_text(PLUGIN)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.qa").write_text("When do you open? -> At nine.\nAny parking? -> No.\n")
    (path := tmp_path / "chat.toml").write_text(
        'languages = ["en"]\n[plugins.qa]\nfile = "qa.py"\n[plugins.english]\n'
        '[plugins.understander]\ndata = "data/a.qa"\n'
        '[plugins.flows]\nfiles = []\nanswers.data = "data"\n'
    )
    return path


def read(config, name):
    return read_data([config.parent / name], None, load_config(config).context("flows"))


@pytest.mark.parametrize("name", ["data", "data/a.qa", "data/*.qa"])
def test_a_plugin_adds_a_format(config, name):
    entries = read(config, name).entries()
    assert [entry.answers for entry in entries] == [{"en": ["At nine."]}, {"en": ["No."]}]


def test_a_bot_answers_from_a_plugins_format(config, start_bot):
    assert start_bot(config).say("When do you open?").text == "At nine."


def test_a_reader_that_fails_is_named_with_its_file(config):
    (config.parent / "data/a.qa").write_text("no arrow")
    with pytest.raises(UserError, match=r"Plugin `qa` couldn't read .*a\.qa"):
        read(config, "data")


def test_plugins_are_not_loaded_for_a_built_in_format(config):
    (config.parent / "qa.py").write_text("raise SystemExit")
    (config.parent / "a.csv").write_text("question,answer\nWhen do you open?,At nine.\n")
    assert len(read(config, "a.csv").examples) == 1
