"""Train the understander on public corpora and score the exported model on their test splits.

    python benchmarks/understander.py DATA [WORK ...] [--set KEY=TOML ...] [--split dev]

DATA holds CORPUS/LANG.SPLIT.jsonl.gz. Each work leaves its bundle and a config in runs/WORK/, which
`dialogue evaluate` and `dialogue compare` also take.
"""

import argparse
import json
import random
import resource
import statistics
import time
import tomllib
from collections import Counter
from itertools import product
from pathlib import Path

import tomlkit

from dialogue.config import load_config
from dialogue_models.data.files import read_objects
from dialogue_plugins.trainer.setup import training_setup
from dialogue_plugins.understander import api

BOTH = ["ja", "en"]
# The paper's tasks each have sentences of their own: by corpus, its label and our name for it.
OWN_SENTENCES = {
    "massive": ("intent", "intent"),
    "mintaka": ("question_type", "question_type"),
    "ms-personality-chat": ("intent", "chat"),
}
WORKS = {
    "massive": (["massive"], BOTH),
    "massive-en": (["massive"], ["en"]),
    "massive-10": (["massive"], BOTH),
    "mintaka": (["mintaka"], BOTH),
    "mintaka-low": (["mintaka"], BOTH),
    "three-tasks": (OWN_SENTENCES, BOTH),
    "three-tasks-tenth": (OWN_SENTENCES, BOTH),
    "clinc150": (["clinc150"], ["en"]),
    "asdc": (["asdc"], ["ja"]),
    "niilc": (["niilc"], ["ja"]),
}
IMPLIED_BY_INTENT = {"scenario", "domain"}


def read(path):
    rows = [row for _, row in read_objects(path)] if path.exists() else []
    for row in rows:
        row["labels"] = {k: v for k, v in row["labels"].items() if k not in IMPLIED_BY_INTENT}
    return rows


def one_task(rows, label, task):
    return [
        {"text": row["text"], "lang": row["lang"], "labels": {task: row["labels"][label]}}
        for row in rows
    ]


def studied(work, rows, lang, split, seed):
    """What training may see: no out-of-scope rows, and for some works only a few of the rest."""
    rows = [row for row in rows if row["labels"].get("intent") != "oos"]
    few = work == "three-tasks-tenth" or (work, lang) == ("mintaka-low", "en")
    if few and split == "train":
        return rows[::10]
    if work != "massive-10":
        return rows
    # The same shuffle in both languages, so that neither learns from the other's extra sentences.
    random.Random(seed).shuffle(rows)
    seen, kept = Counter(), []
    for row in rows if split == "train" else ():
        seen[row["labels"]["intent"]] += 1
        if seen[row["labels"]["intent"]] <= 10:
            kept.append(row)
    return kept


def prepare(data, work, folder, settings, scored_split):
    corpora, languages = WORKS[work]
    folder.mkdir(parents=True, exist_ok=True)
    for key, split in ("data", "train"), ("dev", "dev"), ("test", scored_split):
        rows = []
        for corpus, lang in product(corpora, languages):
            found = read(data / corpus / f"{lang}.{split}.jsonl.gz")
            if corpora is OWN_SENTENCES:
                found = one_task(found, *corpora[corpus])
            seed = settings.get("seed", 0)
            rows += found if key == "test" else studied(work, found, lang, split, seed)
        if rows:
            (folder / f"{key}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            settings = {key: f"{key}.jsonl", **settings}
    control = {"file": str(Path(__file__).resolve().with_name("understander_doubled.py"))}
    plugins = {"japanese": {}, "english": {}, "doubled": control, "understander": settings}
    (folder / "bot.toml").write_text(tomlkit.dumps({"languages": languages, "plugins": plugins}))
    return folder / "bot.toml"


def measure(config):
    with training_setup(load_config(config), force=True) as (plugins, bench):
        began = time.process_time()
        plugins[-1].call_now("train", bench=bench)
        cost = {
            "train_cpu_s": round(time.process_time() - began),
            "peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        }
        metrics = plugins[-1].call_now("evaluate", bench=bench).metrics["languages"]
    return cost | {"parse_ms": parse_time(config, read(config.parent / "test.jsonl"))} | metrics


def parse_time(config, rows):
    """Median CPU time from text to `Understanding`, with language guessing and tokenizing."""
    model, times = api.load(config), []
    for row in random.Random(0).sample(rows, min(len(rows), 500)):
        began = time.thread_time()
        model.predict(row["text"])
        times.append(time.thread_time() - began)
    return round(1000 * statistics.median(times), 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("works", nargs="*", help=", ".join(WORKS))
    parser.add_argument("--set", action="append", default=[], help="an understander setting")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--out", type=Path, default=Path("runs"))
    parser.add_argument("--prepare", action="store_true", help="only write the configs")
    options = parser.parse_args()
    settings = tomllib.loads("\n".join(options.set))
    for work in options.works or WORKS:
        config = prepare(options.data, work, options.out / work, settings, options.split)
        result = {"config": str(config)} if options.prepare else measure(config)
        print(json.dumps({"work": work, **settings, **result}), flush=True)


if __name__ == "__main__":
    main()
