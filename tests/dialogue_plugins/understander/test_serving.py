import subprocess
import sys
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from dialogue import Catalog, UserError
from dialogue.config import load_config
from dialogue.hosting.loader import load_plugin
from dialogue_plugins.understander import api
from tests.dialogue_plugins.understander.conftest import configure, labelled_rows


@pytest.fixture(scope="module")
def model(trained):
    return api.load(trained.parent / "models/understander")


def test_every_training_sentence_is_understood(model):
    for row in labelled_rows():
        said = model.predict(row["text"], row["lang"])
        assert said.in_scope, row
        assert {task: label.name for task, label in said.labels.items()} == row["labels"]
        assert [slot.model_dump(exclude={"text", "value"}) for slot in said.slots] == row["slots"]


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Hello there!", "greet"),
        ("could you play a tune", "music"),
        ("is it going to rain", "weather"),
        ("thanks so much", "thanks"),
        ("何か曲をかけてください", "music"),
        ("明日の天気を教えてほしい", "weather"),
    ],
)
def test_paraphrases_are_in_scope(model, text, intent):
    said = model.predict(text)
    assert (said.labels["intent"].name, said.in_scope) == (intent, True)


@pytest.mark.parametrize(
    "text",
    ["asdfgh jkl", "ぬふあうえおやゆ", "my invoice has the wrong address", "年金の手続きが難しい"],
)
def test_mash_and_other_subjects_are_rejected_but_still_ranked(model, text):
    said = model.predict(text)
    confidences = [label.confidence for label in said.ranking["intent"]]
    assert not said.in_scope
    assert said.labels["intent"] == said.ranking["intent"][0]
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("text", ["", " ", "?!…", "😀", "\u200d", "ﷺ" * 300, "あ" * 1000])
def test_odd_text_is_out_of_scope(model, text):
    assert not model.predict(text).in_scope


def test_an_unseen_slot_value_is_found_at_its_place_in_the_original_text(model):
    (slot,) = model.predict("  WHAT’S the weather in Ｂｅｒｌｉｎ?").slots
    assert (slot.name, slot.start, slot.text, slot.value) == ("city", 24, *["Ｂｅｒｌｉｎ"] * 2)


def test_vocabulary_tells_two_latin_languages_apart(model):
    assert [model.predict(text).lang for text in ("pon una canción", "play a song")] == ["es", "en"]


def test_the_bot_serves_it_over_the_bus(trained, start_bot):
    bot = start_bot(trained)
    reply = bot.say("東京都の天気は？")
    assert reply.understanding.labels["intent"].name == "weather"
    assert [slot.text for slot in reply.understanding.slots] == ["東京"]
    assert bot.say("hello").lang == "en"


def test_the_catalog_lists_labels_and_slots(model):
    assert model.catalog.labels["act"] == ["ask", "tell"]
    assert (list(model.catalog.labels), model.catalog.slots) == (["act", "intent"], ["city"])


def test_a_threshold_in_the_config_needs_no_training(config, cli):
    configure(config, "threshold = 0")
    assert api.load(config).predict("asdfgh").in_scope
    assert "up to date" in cli("train", config)[1]


def test_another_tokenizer_is_refused_and_another_dictionary_is_only_logged(trained):
    plugin = load_plugin(load_config(trained), "understander").instance
    with pytest.raises(UserError, match=r"sudachi-small.*juman 1.*dialogue train"):
        plugin.start(Catalog(tokenizers={"ja": "juman 1", "*": "english 1"}))
    with capture_logs() as logs:
        plugin.start(Catalog(tokenizers={"ja": "sudachi-small 1999", "*": "english 1"}))
    assert [(log["log_level"], log["lang"]) for log in logs] == [("warning", "ja")]


def test_serving_imports_no_training_library_and_turns_telemetry_off(trained):
    script = (
        "import os, sys; from dialogue_plugins.understander.api import load;"
        "load(sys.argv[1]).predict('hi'); print(os.environ['ORT_DISABLE_TELEMETRY'],"
        "*{'torch', 'sklearn', 'scipy', 'matplotlib', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, trained], env={}) == b"1\n"


def test_a_bundle_of_format_1_keeps_its_answers():
    """If this fails, users' bundles have broken: don't rebuild the fixture to make it pass."""
    model = api.load(Path(__file__).with_name("format1"))
    for text, city in ("will it rain in Paris", "Paris"), ("東京都の天気は", "東京"):
        said = model.predict(text)
        assert (said.labels["intent"].name, said.in_scope) == ("weather", True)
        assert said.labels["intent"].confidence > 0.9
        assert [slot.text for slot in said.slots] == [city]
    assert not model.predict("asdfgh").in_scope
