import base64
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from dialogue import Catalog, Label, Turn, Understanding, UserError
from dialogue.config import load_config
from dialogue.hosting.loader import load_plugin
from dialogue_plugins.trainer.commands import evaluate, train
from dialogue_plugins.trainer.setup import training_setup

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

    assert (reply("statement").text, reply("request")) == ("Which one?", None)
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
        "print(plugin.respond(dialogue.Turn(text='I am tired', lang='en')).text)\n"
        "assert not {'torch', 'onnx', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, config]) == b"Rest well.\n"


def test_a_bundle_of_format_1_still_loads_and_replies(start_plugin):
    # Never rebuild this one: it stands for the bundles that users have already trained.
    frozen = Path(__file__).parent / "format_1"
    bot = start_plugin("generator", languages=("en",), models={"en": {"bundle": str(frozen)}})
    assert bot.say("It is raining").text == "Stay dry!"
    assert bot.say("I saw a film").text == "Which one?"


VOICED = """
languages = ["en"]
[plugins.english]
[plugins.labels]
file = "labels.py"
[plugins.flows]
files = ["flows.toml"]
[plugins.generator.models.en]
bundle = "en"
data = "corpus.txt"
voice = "voice.txt"
conditions = ["intent"]
max_surprise = 99
[plugins.generator.models.en.training]
hidden = 32
embedding = 24
dropout = 0
context = 2
learning_rate = 0.02
min_steps = 70
voice_epochs = 15
"""
LABELS = """
from dialogue import Catalog, Label, Understanding, hook

KNOWN = {"yes": ("yes", 1), "milk": ("shop", 0.6), "buy milk": ("shop", 0.99)}

@hook
def start():
    return Catalog(labels={"intent": ["yes", "shop", "chat"]})

@hook
def understand(text):
    name, confidence = KNOWN.get(text, ("chat", 1))
    best = Label(name=name, confidence=confidence)
    return Understanding(in_scope=True, labels={"intent": best}, ranking={"intent": [best]})
"""


@pytest.fixture(scope="module")
def voiced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voiced")
    talk = "".join(f"I had tea\nWith what?\n{answer}\nLovely.\n\n" for answer in ("yes", "milk"))
    rule = '[[rule]]\nintent = ["yes", "shop"]\nsay = "A rule."'
    files = {"chat.toml": VOICED, "labels.py": LABELS, "flows.toml": rule}
    for name, text in (files | {"corpus.txt": talk, "voice.txt": talk * 20}).items():
        (folder / name).write_text(text)
    train(folder / "chat.toml")
    return folder


def test_a_short_answer_to_its_question_stays_in_the_chat_but_a_request_leaves(start_bot, voiced):
    bot = start_bot(voiced / "chat.toml")
    for answer, reply in ("yes", "Lovely"), ("milk", "Lovely"), ("buy milk", "A rule."):
        assert bot.say(answer, session=f"first {answer}").text == "A rule."
        assert bot.say("I had tea", session=answer).expects.question.startswith("With what")
        assert bot.say(answer, session=answer).text.startswith(reply)


def test_a_changed_voice_is_learnt_without_the_corpus_starting_again(voiced, tmp_path):
    folder = shutil.copytree(voiced, tmp_path / "bot")
    before = json.loads((folder / "en" / "manifest.json").read_text())
    assert before["labels"] == ["intent=chat", "intent=shop", "intent=yes"]
    edit(folder / "voice.txt", "Lovely.", "With milk.")
    totals = set()
    with training_setup(load_config(folder / "chat.toml")) as (plugins, bench):
        bench = replace(bench, progress=lambda job, done, total, note: totals.add(total))
        assert "trained on" in plugins[-1].call_now("train", bench=bench)
    assert 70 not in totals
    assert json.loads((folder / "en" / "manifest.json").read_text())["files"] != before["files"]


def test_a_condition_that_is_no_task_is_named_before_training_starts(voiced, tmp_path):
    config = (
        shutil.copytree(voiced, tmp_path / "bot", ignore=lambda *_: ["en", ".dialogue"])
        / "chat.toml"
    )
    edit(config, '["intent"]', '["mood"]')
    with pytest.raises(UserError, match="no task `mood`"):
        train(config)
    assert not list(config.parent.rglob("checkpoint*"))
