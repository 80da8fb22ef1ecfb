import json
import shutil

import pytest

from dialogue.cli import main
from dialogue_models.data.markup import parse_inline
from dialogue_plugins.understander import api

CONFIG = """
languages = ["ja", "en", "es"]
[plugins.japanese]
[plugins.english]
[plugins.understander]
data = "data.jsonl"
"""
TINY = "hidden = 8\nembedding = 8\nepochs = 1\n"
SENTENCES = {
    ("en", "greet"): "hello|hi there|good morning|hey|good evening",
    ("en", "weather"): "what's the weather in [Paris](city)|will it rain in [Tokyo](city) today|"
    "is it sunny in [Rome](city)|weather forecast for [London](city)|how is the weather|"
    "is it cold in [Oslo](city) today",
    ("en", "music"): "play some jazz|put on a song|I want to hear music|play my playlist",
    ("en", "thanks"): "thank you|thanks a lot",
    ("ja", "greet"): "こんにちは|おはようございます|こんばんは|やあ",
    ("ja", "weather"): "[東京](city)都の天気は|[大阪](city)は雨ですか|[京都](city)の天気を教えて|"
    "天気はどう|[札幌](city)は晴れますか",
    ("ja", "music"): "音楽をかけて|ジャズを流して|曲を再生して|歌が聞きたい",
    ("es", "greet"): "hola|buenos días|buenas tardes amigo",
    ("es", "music"): "pon música|quiero una canción",
}


def labelled_rows():
    """Only English has `act`, and Spanish has no slots."""
    for (lang, intent), sentences in SENTENCES.items():
        for text, slots in map(parse_inline, sentences.split("|")):
            act = {"act": "ask" if intent == "weather" else "tell"} if lang == "en" else {}
            row = {"text": text, "lang": lang, "labels": {"intent": intent, **act}}
            yield row | {"slots": [slot._asdict() for slot in slots]}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def configure(config, lines):
    config.write_text(CONFIG + lines)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The config of a bot with a trained default model. Don't change its folder."""
    folder = tmp_path_factory.mktemp("trained")
    write_rows(folder / "data.jsonl", labelled_rows())
    api.train(folder / "data.jsonl", folder / "models/understander", ["ja", "en", "es"])
    configure(folder / "bot.toml", "")
    return folder / "bot.toml"


@pytest.fixture
def config(trained, tmp_path):
    """A copy of that bot, with new paths and dates."""
    shutil.copytree(trained.parent, tmp_path, dirs_exist_ok=True, copy_function=shutil.copy)
    return tmp_path / "bot.toml"


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command in this process, to import torch once, and returns its status and output."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["dialogue", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return stop.value.code, err if stop.value.code else out

    return run
