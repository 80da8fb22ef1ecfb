"""Fit the scope score's weights, and write them to the package's scope.json.

    python benchmarks/understander_scope.py DATA

It trains small bots on a few intents and rows of MASSIVE's training split or the example's data.
Each is asked other rows of its intents, and then rows of the intents that it lacks, lines of
conversations and keyboard mash. CLINC150 is left out, so that it can test the result.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from understander_mash import KEYBOARDS, mash

from dialogue.config import load_config
from dialogue_models.data.examples import read_examples
from dialogue_models.data.files import read_objects
from dialogue_models.understander.encoder_view import ShippedView
from dialogue_models.understander.noise import noise_texts
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.rows import Corpus, Row
from dialogue_models.understander.scope import WEIGHTS, Evidence
from dialogue_models.understander.sharing import STRATEGIES
from dialogue_models.understander.training import Job, train
from dialogue_plugins.trainer.setup import training_setup

EXAMPLE = Path(__file__).parents[1] / "examples" / "chat.toml"
SHAPES = [(4, 4), (5, 30), (12, 10), (30, 3), (35, 25)]
"""A bot's intents, and its rows for each."""
CONVERSATIONS = {"ja": "real-persona-chat", "en": "self-dialogue"}
ASKED = {"inside": 240, "other intents": 120, "conversation": 60, "mash": 90}
KIND_WEIGHTS = {"inside": 2.0, "other intents": 1.0, "conversation": 1.0, "mash": 8.0}
"""Turning a user away is worse than answering a near miss, and answering mash looks worst."""
ENCODER_EVIDENCE = ("nearest", "discriminant")


def intents(data, lang):
    """Each source's texts, by intent."""
    for path in (
        data / "massive" / f"{lang}.train.jsonl.gz",
        EXAMPLE.with_suffix("") / "data" / f"{lang}.tsv",
    ):
        texts = defaultdict(list)
        for example in read_examples([path]):
            texts[example.labels["intent"]].append(example.text)
        yield {name: rows for name, rows in texts.items() if name != "oos" and len(rows) > 30}


def cut_bot(texts, lang, shape, talk, chance):
    """Labelled texts to train on, and each kind of text to ask, with its label."""
    chosen = chance.sample(sorted(texts), shape[0])
    shuffled = {name: chance.sample(rows, len(rows)) for name, rows in texts.items()}
    keyboards = [keys for keys in KEYBOARDS.values() if keys.isascii() == (lang == "en")]
    pools = {
        "inside": [(text, name) for name in chosen for text in shuffled[name][shape[1] :][:60]],
        "other intents": [(t, "") for name in texts if name not in chosen for t in texts[name]],
        "conversation": [(text, "") for text in talk],
        "mash": [(mash(chance.choice(keyboards), 3, 10, chance), "") for _ in range(ASKED["mash"])],
    }
    asked = [
        (kind, *one)
        for kind, pool in pools.items()
        for one in chance.sample(pool, min(len(pool), ASKED[kind]))
    ]
    return [(text, name) for name in chosen for text in shuffled[name][: shape[1]]], asked


def observe(bench, lang, studied, asked):
    """For each text: its kind, and the evidence of the quick pass and of the full one."""

    def row(text, name=""):
        return Row(text, lang, bench.tokenize(text, lang), {"intent": name} if name else {})

    noise = [row(text) for text in noise_texts(lang, len(studied))]
    corpus = Corpus([one for one in (row(*pair) for pair in studied) if one.words], (), noise)
    with tempfile.TemporaryDirectory() as folder:
        model = train(corpus, Recipe(), STRATEGIES["d"], Job(Path(folder), "")).open()
    rows = [(kind, one, name) for kind, text, name in asked if (one := row(text)).words]
    views = ShippedView(Recipe().encoder).many([one.words for _, one, _ in rows])
    for (kind, one, name), view in zip(rows, views, strict=True):
        quick = model.score(one.text, lang, one.words)
        for stage, scores in ("quick", quick), ("full", model.rescore(quick, view)):
            label, confidence = model.decide(scores).ranking["intent"][0]
            if kind != "inside" or label == name:  # A misread row is no loss to turn away.
                number = model.labels["intent"].index(label)
                yield stage, kind, model.evidence(scores, "intent", number, confidence)


def fit(stage, observations):
    skipped = ("bias", *ENCODER_EVIDENCE * (stage == "quick"))
    names = [name for name in Evidence._fields if name not in skipped]
    kinds = np.array([kind for of, kind, _ in observations if of == stage])
    table = [[getattr(one, n) for n in names] for of, _, one in observations if of == stage]
    model = LogisticRegression(C=10, max_iter=1000)
    model.fit(table, kinds == "inside", [KIND_WEIGHTS[kind] for kind in kinds])
    scores = model.predict_proba(table)[:, 1]
    accepted = {kind: round(float(np.mean(scores[kinds == kind] >= 0.5)), 3) for kind in ASKED}
    print(stage, f"AUROC {roc_auc_score(kinds == 'inside', scores):.3f}, accepted:", accepted)
    weights = [*model.intercept_, *model.coef_[0]]
    return {name: round(float(w), 3) for name, w in zip(["bias", *names], weights, strict=True)}


def collect(data):
    chance, observations = random.Random(0), []
    with training_setup(load_config(EXAMPLE)) as (_, bench):
        for lang, corpus in CONVERSATIONS.items():
            dialogues = read_objects(data / corpus / f"{lang}.dev.jsonl.gz")
            # From the middle, since the ends are greetings, which some bots know.
            talk = [turn["text"] for _, one in dialogues for turn in one["turns"][4:-4]]
            talk = [text for text in talk if 12 < len(text) < 60]
            for texts in intents(data, lang):
                for shape in SHAPES:
                    observations += observe(bench, lang, *cut_bot(texts, lang, shape, talk, chance))
    return observations


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    observations = collect(parser.parse_args().data)
    weights = {stage: fit(stage, observations) for stage in ("quick", "full")}
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
