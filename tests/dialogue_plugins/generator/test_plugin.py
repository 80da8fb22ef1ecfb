import base64
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dialogue import Catalog, Label, Turn, Understanding, UserError
from dialogue.config import load_config
from dialogue.hosting.loader import load_plugin
from dialogue_plugins.trainer.commands import evaluate, train

PAIRS = {
    "en": {"I saw a film": "Which one?", "It is raining": "Stay dry!", "I am tired": "Rest well."},
    "ja": {
        "映画を見た": "どんな話？",
        "雨が降っている": "傘が要りますね。",
        "疲れた": "お大事に！",
    },
}
CONFIG = """
languages = ["ja", "en"]
[plugins.japanese]
[plugins.english]
[plugins.generator]
blocklist = "blocklist.txt"
skip_labels = { act = ["request"] }
[plugins.generator.models.ja]
bundle = "ja"
data = "ja.tsv"
test = "ja.tsv"
training = { tokens = "word", TINY }
[plugins.generator.models.en]
bundle = "en"
data = "en.tsv"
training = { context = 1, TINY }
""".replace(
    "TINY", "hidden = 32, embedding = 24, min_steps = 80, learning_rate = 0.03, dropout = 0"
)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generator")
    (folder / "chat.toml").write_text(CONFIG)
    (folder / "blocklist.txt").write_text("[prompts]\n疲れた\n", encoding="utf-8")
    for lang, pairs in PAIRS.items():
        rows = "".join(f"{prompt}\t{reply}\n" for prompt, reply in pairs.items())
        (folder / f"{lang}.tsv").write_text(rows, encoding="utf-8")
    train(folder / "chat.toml")
    return folder


@pytest.fixture
def config(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "bot") / "chat.toml"


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_bot_replies_in_the_language_spoken_or_falls_back(start_bot, config):
    bot = start_bot(config)
    for prompt, reply in [("IT IS RAINING!", "Stay dry!"), ("映画 を 見た。", "どんな話？")]:
        answer = bot.say(prompt)
        assert (answer.source, answer.text) == ("generator", reply)
    for prompt in "zxqv kkjw", "疲れた":
        assert bot.say(prompt).source == "fallback"
    assert bot.say("It is raining").text != "Stay dry!"


def test_skipped_labels_and_events_get_no_reply(config):
    plugin = load_plugin(load_config(config), "generator").instance
    plugin.start(Catalog(labels={"act": ["request", "statement"]}))

    def reply(act):
        understanding = Understanding(labels={"act": Label(name=act, confidence=0.5)})
        return plugin.respond(Turn(text="I saw a film", lang="en", understanding=understanding))

    assert (reply("statement"), reply("request")) == ("Which one?", None)
    assert plugin.respond(Turn(lang="en")) is None
    with pytest.raises(UserError, match="no act `request`"):
        plugin.start(Catalog(labels={"act": ["statement"]}))


def test_only_a_model_whose_data_changed_is_retrained(config, capsys):
    edit(config.parent / "en.tsv", "Which one", "What kind")
    train(config)
    summary = capsys.readouterr().out
    assert "ja: up to date" in summary
    assert "en: trained on 3 pairs" in summary
    assert not list(config.parent.rglob("checkpoint*"))


def test_without_its_corpus_a_model_is_kept_but_a_damaged_one_is_an_error(
    config, capsys, start_bot
):
    for lang in PAIRS:
        (config.parent / f"{lang}.tsv").unlink()
    before = (config.parent / "en" / "manifest.json").read_bytes()
    train(config, force=True)
    assert capsys.readouterr().out.count("kept the trained model") == 2
    assert (config.parent / "en" / "manifest.json").read_bytes() == before
    next((config.parent / "en").glob("decoder.*")).write_bytes(b"cut short")
    with pytest.raises(UserError, match=r"missing or damaged.*en\.tsv"):
        train(config)
    with pytest.raises(UserError, match=r"damaged.*dialogue train"):
        start_bot(config)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("context = 1", "contxt = 1", r"models\.en\.training\.contxt"),
        ("context = 1", 'attention = "soft"', r"training\.attention.*'concat'"),
        ("hidden = 32", "hidden = 33", "hidden must be even"),
        ("[plugins.generator]", "[plugins.generator]\nsearch.width = 0", "from 1 to 256"),
        ('bundle = "en"', 'bundle = "ja"', "holds a ja model, not en"),
        ('bundle = "en"', 'bundle = "nowhere"', "no trained generator.*dialogue train"),
    ],
)
def test_a_mistake_in_the_config_is_named(config, start_bot, old, new, message):
    edit(config, old, new)
    with pytest.raises(UserError, match=message):
        start_bot(config)


def test_evaluate_scores_test_files_and_plots_readable_japanese(config, capsys):
    evaluate(config, html=config.parent / "report.html", as_json=True)
    scores = json.loads(capsys.readouterr().out)["generator"]["ja"]
    assert scores["perplexity"] < 1.2
    assert scores["picks_true_prompt_among_10"] == 1
    assert scores["answered"] == pytest.approx(2 / 3)
    assert {"prompt": "映画を見た", "reply": "どんな話？"} in scores["samples"]
    images = re.findall(r"base64,([^\"]+)", (config.parent / "report.html").read_text())
    curve, attention = (base64.b64decode(image).decode() for image in images[:2])
    assert ">perplexity<" in curve
    assert ">映画<" in attention or ">雨<" in attention


def test_serving_imports_no_training_library(config):
    script = (
        "import sys, pathlib, dialogue, dialogue.config, dialogue.hosting.loader\n"
        "config = dialogue.config.load_config(pathlib.Path(sys.argv[1]))\n"
        "plugin = dialogue.hosting.loader.load_plugin(config, 'generator').instance\n"
        "plugin.start(dialogue.Catalog())\n"
        "print(plugin.respond(dialogue.Turn(text='I am tired', lang='en')))\n"
        "assert not {'torch', 'onnx', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, config]) == b"Rest well.\n"


def test_a_bundle_of_format_1_still_loads_and_replies(start_plugin):
    # Never rebuild this one: it stands for the bundles that users have already trained.
    frozen = Path(__file__).parent / "format_1"
    bot = start_plugin("generator", languages=("en",), models={"en": {"bundle": str(frozen)}})
    assert bot.say("It is raining").text == "Stay dry!"
    assert bot.say("I saw a film").text == "Which one?"
