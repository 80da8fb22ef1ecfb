"""Score the shipped encoder, or other exported graphs, on dev sets that it wasn't tuned on.

    python benchmarks/encoder.py DATA [GRAPH.onnx ...]

DATA holds faq/, massive/ and clinc150/. Figures are the percentage of queries whose first result is
right. `fused` adds BM25 over character n-grams, as z-scores, at a weight of 0.3.
"""

import argparse
import gzip
import json
import random
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.stats import zscore
from sklearn.feature_extraction.text import CountVectorizer

from dialogue_models.encoder.model import Encoder, load_encoder

ANSWER_PIECES = 40
WORD_WEIGHT = 0.3
DEV_ROWS = 1000
GRAMMAR = re.compile(r"[ぁ-ん\W]")


def read(path):
    with gzip.open(f"{path}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def bm25(documents, queries, sizes):
    counter = CountVectorizer(
        analyzer="char_wb",
        ngram_range=sizes,
        preprocessor=lambda text: GRAMMAR.sub(" ", unicodedata.normalize("NFKC", text).lower()),
    )
    counts = counter.fit_transform(documents).astype(float).tocoo()
    lengths, spread = np.asarray(counts.sum(1))[:, 0], np.bincount(counts.col)
    rarity = np.log(1 + (len(documents) - spread + 0.5) / (spread + 0.5))
    damping = 1.2 * (0.25 + 0.75 * lengths / lengths.mean())
    counts.data = rarity[counts.col] * counts.data / (counts.data + damping[counts.row])
    return (counter.transform(queries).sign() @ counts.T).toarray()


def search(encoder, folder, name, sizes):
    sheet = read(folder / f"{name}.sheet")
    rows = [row for row in read(folder / f"{name}.dev") if row["answered_by"]]
    queries = np.array([encoder.encode(row["text"]) for row in rows])
    questions = queries @ encoder.encode_many([one["question"] for one in sheet]).T
    answers = queries @ encoder.encode_many([one["answer"] for one in sheet], ANSWER_PIECES).T
    documents = [f"{one['question']} {one['question']} {one['answer']}" for one in sheet]
    words = bm25(documents, [row["text"] for row in rows], sizes)
    meaning = questions + answers / 2
    fused = zscore(meaning, 1) + WORD_WEIGHT * np.nan_to_num(zscore(words, 1))
    right = np.array([[one["id"] in row["answered_by"] for one in sheet] for row in rows])

    def found(scores, among=1):
        return percent(np.take_along_axis(right, (-scores).argsort(1)[:, :among], 1).any(1))

    figures = {"bm25": words, "questions": questions, "with answers": meaning, "fused": fused}
    return {key: found(scores) for key, scores in figures.items()} | {"of 3": found(fused, 3)}


def intents(encoder, folder, languages, shots):
    """By the nearest mean of a few training rows. `ja>en` asks in one language of the other's."""
    means, asked, figures = {}, {}, {}
    for lang in languages:
        train, dev = (
            [(row["text"], row["labels"]["intent"]) for row in read(folder / f"{lang}.{split}")]
            for split in ("train", "dev")
        )
        random.Random(0).shuffle(train)
        random.Random(0).shuffle(dev)
        texts = defaultdict(list)
        for text, label in train:
            texts[label].append(text)
        names = np.array(sorted(texts.keys() - {"oos"}))
        sums = np.array([sum(map(encoder.encode, texts[name][:shots])) for name in names])
        means[lang] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        dev = [(text, label) for text, label in dev if label != "oos"][:DEV_ROWS]
        asked[lang] = np.array([encoder.encode(text) for text, _ in dev]), [one for _, one in dev]
    for lang, (vectors, truth) in asked.items():
        for other in languages:
            key = lang if lang == other else f"{lang}>{other}"
            figures[key] = percent(names[(vectors @ means[other].T).argmax(1)] == truth)
    return figures


def percent(outcomes):
    return round(100 * float(np.mean(outcomes)), 1)


def measure(encoder, data):
    return {
        "amagasaki": search(encoder, data / "faq", "amagasaki", (2, 2)),
        "covid": search(encoder, data / "faq", "covid", (4, 4)),
        "massive, 5 rows": intents(encoder, data / "massive", ["ja", "en"], 5),
        "clinc150, 1 row": intents(encoder, data / "clinc150", ["en"], 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("graphs", nargs="*", type=Path)
    options = parser.parse_args()
    for graph in options.graphs or [None]:
        encoder = Encoder(graph.read_bytes()) if graph else load_encoder()
        print(graph or "shipped", json.dumps(measure(encoder, options.data)), flush=True)


if __name__ == "__main__":
    main()
