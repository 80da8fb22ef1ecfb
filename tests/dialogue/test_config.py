import pytest

from dialogue import UserError
from dialogue.config import load_config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('langauges = ["en"]', r"langauges: unknown key \(did you mean `languages`"),
        ('languages = ["English"]', r"languages\.0"),
        ('languages = ["en"]\n[limits]\nutterence = 5', r"limits\.utterence.*`utterance`"),
        ('languages = ["en"]\nhistory = x', "line 2"),
        ('languages = ["en"]\nplugins.english.where = "thread"', r"plugins\.english\.where"),
        ('languages = ["en"]\nplugins.english.replicas = 2', 'needs where = "process"'),
        ('languages = ["en"]\nplugins.english.where = "remote"', "plugin_bind"),
        ('languages = ["en"]\nplugins.english.timeot = 1', r"english\.timeot.*`timeout`"),
        ('languages = ["en"]\n[plugins.englsh]', "no such plugin.*did you mean `english`"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(start_bot, text, message):
    with pytest.raises(UserError, match=rf"(?s)bot\.toml.*{message}"):
        start_bot(text)


def test_paths_are_relative_to_a_config_saved_on_windows(tmp_path):
    text = '\ufefflanguages = ["en"]\r\nplugins.own.file = "own.py"\r\n'
    (tmp_path / "bot.toml").write_bytes(text.encode())
    assert load_config(tmp_path / "bot.toml").plugins["own"].file == tmp_path / "own.py"


@pytest.mark.parametrize(
    ("line", "name"),
    [('languages =\u3000["ja"]', "ideographic space"), ("languages = [“ja”]", "quotation mark")],
)
def test_a_character_that_only_looks_like_toml_is_named(tmp_path, line, name):
    (tmp_path / "chat.toml").write_text(f"# 設定\r\n{line}\n", encoding="utf-8")
    with pytest.raises(UserError, match=f"line 2.*{name}"):
        load_config(tmp_path / "chat.toml")
