import random
from dataclasses import replace

import numpy as np
import pytest

from dialogue_models.data.markup import Span
from dialogue_models.understander.calibration import fit_weights
from dialogue_models.understander.encoder_training import fit_encoder_scorer
from dialogue_models.understander.lexicon import Meaning
from dialogue_models.understander.metrics import Outcome, measure
from dialogue_models.understander.model import Prediction
from dialogue_models.understander.recipe import PRESETS, Recipe
from dialogue_models.understander.rows import Corpus, Row, folds, task_labels
from dialogue_models.understander.scope import choose_threshold
from dialogue_models.understander.sharing import STRATEGIES
from dialogue_models.understander.training import Job, train
from dialogue_plugins.tokenizers.english import split_words

SMALL = {"embedding": 16, "hidden": 16, "context": 16}


def row(text, **labels):
    return Row(text, "en", split_words(text), labels)


def order_rows(count, seed):
    """Rows whose label is which of two words comes first, so that a bag of words can't tell."""
    chance = random.Random(seed)
    for _ in range(count):
        words = ["cat", "dog", *chance.choices(["a", "the", "my", "big", "old"], k=3)]
        chance.shuffle(words)
        yield row(" ".join(words), first=min(["cat", "dog"], key=words.index))


def test_the_papers_method_learns_word_order(tmp_path):
    recipe = replace(PRESETS["paper"], **SMALL, epochs=4, batch=8)
    corpus = Corpus(list(order_rows(800, 0)), list(order_rows(60, 1)))
    trained = train(corpus, recipe, STRATEGIES["g"], Job(tmp_path, "run"))
    assert trained.manifest["metrics"]["en"]["tasks"]["first"]["accuracy"] > 0.95


def test_training_stops_early_when_the_dev_loss_only_rises(tmp_path):
    rows = [row("yes yes", intent="yes"), row("no no", intent="no")]
    recipe = replace(PRESETS["paper"], **SMALL)
    corpus = Corpus(rows, [row("yes yes", intent="no")])
    trained = train(corpus, recipe, STRATEGIES["a"], Job(tmp_path, "run"))
    assert trained.manifest["epochs"] == 1 + recipe.patience


@pytest.mark.parametrize("stage", ["checkpoint-learning.pt", "checkpoint-finishing.pt"])
def test_an_interrupted_run_resumes_to_the_very_same_model(tmp_path, stage):
    recipe, corpus = Recipe(**SMALL, epochs=3), Corpus(list(order_rows(800, 0)))
    steps, all_steps = [], []

    def interrupt(*_):
        if (tmp_path / stage).exists():
            raise KeyboardInterrupt

    def run(progress):
        return train(corpus, recipe, STRATEGIES["d"], Job(tmp_path, "run", progress))

    whole = run(lambda *step: all_steps.append(step))
    with pytest.raises(KeyboardInterrupt):
        run(interrupt)
    assert run(lambda *step: steps.append(step)) == whole
    assert len(steps) < len(all_steps) * 0.8
    assert not list(tmp_path.iterdir())


def test_folds_spread_labels_keep_twins_together_and_spare_lone_rows():
    rows = [row(f"text {n}", intent="ab"[n % 2]) for n in range(20)]
    numbers = folds([*rows, row("TEXT 0!", intent="a"), row("alone", intent="c")], 5, seed=0)
    assert sorted(numbers[:20:2]) == sorted(numbers[1:20:2]) == sorted([*range(5)] * 2)
    assert numbers[20:] == [numbers[0], None]


def test_calibration_recovers_the_temperature_of_an_overconfident_network():
    chance = np.random.default_rng(0)
    logits = 2 * chance.normal(size=(3000, 5))
    truth = (logits + chance.gumbel(size=logits.shape)).argmax(1)
    assert fit_weights(4 * logits[:, None], truth) == pytest.approx([0.25], abs=0.02)


def test_a_large_easy_label_does_not_hide_that_a_small_one_is_turned_away():
    scores = [0.9] * 960 + [0.2] * 40
    assert choose_threshold(scores, ["chat"] * 1000) == 0.5
    assert choose_threshold(scores, ["chat"] * 960 + ["timer"] * 40) == 0.2


def test_the_discriminants_match_their_definition_whichever_rows_a_task_labels():
    chance = np.random.default_rng(0)
    kinds = np.arange(90) % 3
    points = (chance.normal(size=(90, 8)) + 2 * np.eye(3, 8)[kinds]).astype(np.float32)
    every = [{"all": "abc"[kind], "same": "xxy"[kind]} for kind in kinds]
    rows = [
        row("a", **one, **({"few": one["all"]} if n < 45 else {})) for n, one in enumerate(every)
    ]
    seen = [(one, Meaning(point[None], point)) for one, point in zip(rows, points, strict=True)]
    fitted = fit_encoder_scorer(seen, task_labels(rows))["discriminant_weights"]
    for start, count in (0, 90), (3, 45):
        own = points[:count] - points[:count].mean(0)
        centres = np.array([own[kinds[:count] == kind].mean(0) for kind in range(3)])
        within = np.cov((own - centres[kinds[:count]]).T, bias=True)
        within += np.eye(8) * max(within.trace(), own.var(0).sum()) / 8
        for column, weights in enumerate(np.linalg.solve(within, centres.T).T, start):
            assert np.corrcoef(fitted[:, column], weights)[0, 1] > 0.999


def test_metrics_match_figures_worked_out_by_hand():
    def outcome(truth, label, confidence, scope, marked=None, found=()):
        example = Row("", "en", [], {"intent": truth} if truth else {}, marked, not truth)
        said = Prediction({"intent": [(label, confidence)]}, list(found), scope, scope >= 0.5)
        return Outcome(example, said)

    slot, longer = Span("city", 0, 2), Span("city", 0, 3)
    measured = measure(
        [
            outcome("a", "a", 0.9, 0.9, [slot], [slot]),
            outcome("a", "a", 0.9, 0.25, [slot], [longer]),
            outcome("a", "b", 0.9, 0.9, [slot]),
            outcome("b", "b", 0.5, 0.9, None, [slot]),
            *(outcome(None, "a", 0.9, scope) for scope in (0.1, 0.2, 0.3, 0.95)),
        ]
    )["en"]
    assert measured["tasks"]["intent"] == pytest.approx(
        {"rows": 4, "accuracy": 0.75, "macro_f1": (4 / 5 + 2 / 3) / 2, "calibration_error": 0.3}
    )
    assert measured["slots"]["f1"] == pytest.approx(2 / 5)
    assert measured["rejection"]["in_scope_accepted"] == 0.75
    assert measured["rejection"]["out_of_scope_rejected"] == 0.75
    assert measured["rejection"]["accuracy_at_70_recall"] == 0.5
