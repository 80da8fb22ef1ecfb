"""The thesis's comparison: the same Seq2Seq with and without attention, as in its Figure 3.

    python benchmarks/thesis.py DATA --out runs/thesis

DATA holds nucc/ and real-persona-chat/, each with ja.train.jsonl.gz and ja.dev.jsonl.gz, or with
the corpus as it is downloaded. Run it again to resume. --shrink makes it fit a CPU.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from rich.progress import Progress

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.data.conversations import (
    find_conversations,
    read_conversations,
    split_dialogues,
)
from dialogue_models.generator.pairs import Lessons, prepare, usable_runs
from dialogue_models.generator.plots import learning_curves
from dialogue_models.generator.recipe import PRESETS, Recipe
from dialogue_models.generator.training import Check, fit
from dialogue_plugins.tokenizers.japanese import JapaneseSettings, JapaneseTokenizer

CORPORA = ("nucc", "real-persona-chat")
# Three epochs, in minutes on one core. SGD on batches of 8 would hardly have begun by then.
SHRUNK = {"layers": 1, "hidden": 128, "embedding": 128, "batch_size": 64, "min_steps": 2064}
SHRUNK |= {"optimizer": "muon", "learning_rate": 0.002, "clip": 25, "checks": 12}


def load(folder: Path, recipe: Recipe) -> Lessons:
    if (folder / "ja.train.jsonl.gz").exists():
        splits = [read_conversations([folder / f"ja.{s}.jsonl.gz"], "ja") for s in ("train", "dev")]
    else:
        splits = list(split_dialogues(read_conversations(find_conversations([folder]), "ja")))
    tokenizer = JapaneseTokenizer(JapaneseSettings())
    training, held_out = (usable_runs(split, recipe.max_characters) for split in splits)
    return prepare(
        training,
        held_out,
        recipe,
        cut=lambda text: [edge for word in tokenizer.split(text) for edge in word[1:3]],
    )


def curve(corpus: Path, recipe: Recipe, out: Path) -> list[Check]:
    name = f"{corpus.name}-{recipe.attention}"
    result, run = out / f"{name}.json", repr(recipe)
    if not result.exists() or json.loads(result.read_text())["run"] != run:
        checkpoint = Checkpoint(out / f"checkpoint-{name}.pt", run)
        with Progress() as bar:
            task = bar.add_task(name, total=None)
            _, checks = fit(
                recipe,
                load(corpus, recipe),
                checkpoint,
                lambda done, total, note: bar.update(
                    task, completed=done, total=total, description=f"{name} {note}"
                ),
            )
        result.write_text(json.dumps({"run": run, "curve": checks}))
        checkpoint.discard()
    return json.loads(result.read_text())["curve"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/thesis"))
    parser.add_argument("--corpus", choices=CORPORA, action="append")
    parser.add_argument("--shrink", action="store_true", help=f"train with {SHRUNK}")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    recipe = replace(PRESETS["thesis"], **(SHRUNK if arguments.shrink else {}))
    for corpus in arguments.corpus or CORPORA:
        curves = {
            label: curve(arguments.data / corpus, replace(recipe, attention=kind), arguments.out)
            for label, kind in (("with attention", "general"), ("without attention", "none"))
        }
        (arguments.out / f"thesis-{corpus}.svg").write_text(learning_curves(curves))
        for label, checks in curves.items():
            best = min(checks, key=lambda check: check["held_out"])
            print(
                f"{corpus}, {label}: final perplexity {checks[-1]['training']:.2f} in training and "
                f"{checks[-1]['held_out']:.2f} held out; best held out {best['held_out']:.2f} at "
                f"step {best['step']}"
            )


if __name__ == "__main__":
    main()
