"""What the package's encoder adds, and when it runs."""

from dataclasses import replace

import pytest

from dialogue_models.data.markup import parse_inline
from dialogue_models.encoder.model import CURRENT, Encoder
from dialogue_models.errors import NewerBundleError
from dialogue_models.understander.encoder_view import ShippedView
from dialogue_models.understander.noise import noise_texts
from dialogue_models.understander.recipe import PRESETS, Recipe
from dialogue_models.understander.rows import Corpus, Row
from dialogue_models.understander.sharing import STRATEGIES
from dialogue_models.understander.training import Job, train
from dialogue_plugins.tokenizers.english import split_words

SMALL = {"embedding": 16, "hidden": 16, "context": 16}
TEXTS = {
    ("en", "greet"): "hello|hello there|hi|hi there|hey|good morning",
    ("en", "fault"): "the heater is broken|my tap is leaking|the lift is out of order|"
    "the light in the [hall](room) has stopped working|the [kitchen](room) sink is blocked",
    ("en", "rent"): "how much is the rent|when is my payment due|how do I pay|what do I owe",
    ("en", "leave"): "I want to move out|end my lease|cancel my tenancy|cancel my contract",
    ("fr", "greet"): "bonjour|salut",
    ("fr", "rent"): "combien coûte le loyer|payer le loyer",
}
MARKED = ["cancel my gym contract", "hi hi"]


def row(marked, lang="en", **labels):
    text, slots = parse_inline(marked)
    return Row(text, lang, split_words(text), labels, slots if labels else None)


def corpus():
    rows = [row(t, lang, intent=i) for (lang, i), texts in TEXTS.items() for t in texts.split("|")]
    marked = [row(text)._replace(outside=True) for text in MARKED]
    return Corpus(rows, (), [*marked, *map(row, noise_texts("en", 0))])


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("job"), "run")


@pytest.fixture(scope="module")
def trained(job):
    return train(corpus(), Recipe(**SMALL, epochs=6), STRATEGIES["d"], job)


@pytest.fixture
def runs(monkeypatch):
    """The batches that the encoder has been given."""
    batches, run = [], Encoder._run
    monkeypatch.setattr(Encoder, "_run", lambda self, rows: batches.append(rows) or run(self, rows))
    return batches


def predict(trained, text, lang="en"):
    return trained.open().predict(text, lang, split_words(text))


@pytest.mark.parametrize(
    ("text", "intent"),
    [("our radiator won't warm up", "fault"), ("I'm vacating the flat", "leave")],
)
def test_a_paraphrase_in_new_words_is_understood(trained, text, intent):
    assert predict(trained, text).ranking["intent"][0][0] == intent


def test_the_encoder_runs_only_on_a_doubtful_text_in_its_languages(trained, runs):
    assert predict(trained, "Hello!").in_scope
    assert predict(trained, "le loyer de ce mois", "fr").ranking["intent"][0][0] == "rent"
    assert not runs
    predict(trained, "our radiator won't warm up")
    assert len(runs) == 1


@pytest.mark.parametrize("text", ["Cancel my gym contract.", "hi hi", "cancel the gym contract"])
def test_what_was_marked_out_of_scope_is_turned_away(trained, text):
    assert not predict(trained, text).in_scope
    assert predict(trained, "cancel my contract").in_scope


@pytest.mark.parametrize("text", ["hhii", "hlo hj", "heyyj"])
def test_the_encoder_is_no_evidence_for_a_text_without_real_words(trained, text):
    model, words = trained.open(), split_words(text)
    scores = model.rescore(model.score(text, "en", words), ShippedView(CURRENT)(words))
    evidence = model.evidence(scores, "intent", model.labels["intent"].index("greet"), 1.0)
    assert (evidence.nonsense, evidence.nearest, evidence.discriminant) == (1, 0, 0)


def test_a_model_that_is_given_the_views_of_training_does_not_encode_again(trained, job, runs):
    text = "cancel my gym contract"
    assert not trained.open(job.views).predict(text, "en", split_words(text)).in_scope
    assert not runs


def test_runs_that_share_views_encode_each_row_once(trained, job, runs):
    train(corpus(), Recipe(**SMALL, epochs=1), STRATEGIES["a"], job)
    assert not runs


def test_the_papers_preset_never_uses_the_encoder(tmp_path, runs):
    recipe = replace(PRESETS["paper"], **SMALL, epochs=1)
    predict(train(corpus(), recipe, STRATEGIES["d"], Job(tmp_path, "run")), "something new")
    assert not runs


def test_a_bundle_is_refused_at_once_if_its_encoder_is_missing(trained):
    recipe = trained.manifest["recipe"] | {"encoder": "minilm-9"}
    with pytest.raises(NewerBundleError, match="minilm-9"):
        trained._replace(manifest=trained.manifest | {"recipe": recipe}).open()
