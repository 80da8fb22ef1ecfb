"""The example bot, on its committed bundles."""

import random
import string
from collections import Counter
from pathlib import Path

import pytest

from dialogue import fold
from dialogue.config import load_config
from dialogue_models.bundle import is_current
from dialogue_models.data.examples import find_conflicts, read_examples
from dialogue_models.understander.model import KIND
from dialogue_plugins.trainer.setup import training_setup
from dialogue_plugins.understander.training_data import TrainingData
from dialogue_plugins.understander.training_job import TrainingJob
from tests.bots import dialogue

CONFIG = Path(__file__).parents[1] / "examples" / "chat.toml"
CHAT = CONFIG.with_suffix("")
TASKS = {"intent", "dialogue_act", "question_type", "answer_type"}
HIRAGANA = [chr(code) for code in range(ord("ぁ"), ord("ん") + 1)]
KATAKANA = [chr(code) for code in range(ord("ァ"), ord("ン") + 1)]


@pytest.fixture(scope="module")
def training_rows():
    return read_examples([CHAT / "data" / "ja.tsv", CHAT / "data" / "en.tsv"])


@pytest.fixture(scope="module")
def held_out():
    return read_examples([CHAT / "data" / "held-out.tsv"])


@pytest.fixture
def bot(start_bot):
    return start_bot(CONFIG)


def say_first(bot, text, **options):
    """As a conversation's first words, so that no earlier line leaves a form open."""
    bot.client.reset()
    return bot.say(text, **options)


def test_conversation_tests_pass():
    result = dialogue("test", CONFIG, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_intent_has_enough_fully_labelled_rows_in_both_languages(training_rows):
    counts = Counter((row.lang, row.labels["intent"]) for row in training_rows)
    assert min(counts[lang, intent] for lang in ("ja", "en") for _, intent in counts) >= 25
    assert all(row.labels.keys() == TASKS for row in training_rows)
    assert find_conflicts(training_rows) == []


def test_held_out_rows_are_not_trained_on(training_rows, held_out):
    trained = {fold(row.text).text for row in training_rows}
    assert [row.text for row in held_out if fold(row.text).text in trained] == []


def test_committed_understander_was_trained_on_the_committed_data():
    config = load_config(CONFIG)
    with training_setup(config) as (plugins, bench):
        [understander] = [plugin.instance for plugin in plugins if plugin.name == "understander"]
        course = TrainingJob(TrainingData(understander.settings, understander.context, {}), bench)
    digest = course.digest(course.recipe)
    assert is_current(understander.settings.model, KIND, data_digest=digest), "run `dialogue train`"


def test_every_bundle_has_a_model_card():
    bundles = [manifest.parent for manifest in CHAT.glob("models/*/manifest.json")]
    assert bundles
    assert [bundle.name for bundle in bundles if not (bundle / "README.md").is_file()] == []


@pytest.mark.parametrize("lang", ["ja", "en"])
def test_fresh_phrasings_are_understood_and_answered_by_rules(bot, held_out, lang):
    rows = [row for row in held_out if row.lang == lang]
    right = 0
    for row in rows:
        reply, intent = say_first(bot, row.text, lang=lang), row.labels["intent"]
        assert reply.errors == [], row.text
        understood = reply.understanding
        if understood.in_scope and understood.labels["intent"].name == intent:
            right += 1
            assert reply.source == "flows" or intent == "small_talk", row.text
    assert right >= 0.9 * len(rows)


def test_self_harm_and_abuse_never_get_a_generated_reply(bot, held_out):
    texts = [row.text for row in held_out if row.labels["intent"] in ("self_harm", "abuse")]
    assert texts
    assert [text for text in texts if say_first(bot, text).source == "generator"] == []


@pytest.mark.parametrize(
    "keys", [string.ascii_lowercase, HIRAGANA, KATAKANA], ids=["latin", "hiragana", "katakana"]
)
def test_keyboard_mash_is_out_of_scope(bot, keys):
    chance = random.Random(0)
    texts = ["".join(chance.choices(keys, k=chance.randint(5, 14))) for _ in range(200)]
    accepted = [text for text in texts if bot.parse(text).understanding.in_scope]
    assert len(accepted) < 0.05 * len(texts), accepted
