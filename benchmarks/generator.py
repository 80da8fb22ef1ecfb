"""The example's generators: held-out scores, and the speed of a turn, a search and training.

    python benchmarks/generator.py quality DATA
    python benchmarks/generator.py turns DATA
    python benchmarks/generator.py searching DATA
    python benchmarks/generator.py training DATA [--pairs 1000000]

DATA holds real-persona-chat/ja.*.jsonl.gz and self-dialogue/en.*.jsonl.gz. `turns` gives
wall time, and the others CPU time on one thread.
"""

import argparse
import resource
import statistics
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from dialogue import Catalog, load_plugin
from dialogue.config import load_config
from dialogue.testing import RunningBot
from dialogue_models.checkpoints import Checkpoint
from dialogue_models.data.conversations import read_conversations
from dialogue_models.generator.exporting import DecoderStep, Encoder
from dialogue_models.generator.network import Seq2Seq
from dialogue_models.generator.pairs import prepare, sample_pairs, usable_runs
from dialogue_models.generator.recipe import PRESETS
from dialogue_models.generator.search import Search, search
from dialogue_models.generator.training import fit
from dialogue_plugins.generator.report import report
from dialogue_plugins.trainer.setup import training_setup

EXAMPLE = Path(__file__).parent.parent / "examples" / "chat.toml"
CORPORA = {"ja": "real-persona-chat", "en": "self-dialogue"}


def corpus(data: Path, lang: str, split: str) -> Path:
    return data / CORPORA[lang] / f"{lang}.{split}.jsonl.gz"


def quality(arguments: argparse.Namespace) -> None:
    with training_setup(load_config(arguments.config)) as (plugins, bench):
        [plugin] = (one.instance for one in plugins if one.name == "generator")
        for lang, model in plugin.models.items():
            test = [corpus(arguments.data, lang, arguments.split)]
            plugin.models[lang] = model.model_copy(update={"test": test})
            metrics = report(plugin.job(lang, bench), *plugin.load(lang)).metrics
            print(lang, {k: round(v, 3) for k, v in metrics.items() if isinstance(v, float)})


def turns(arguments: argparse.Namespace) -> None:
    """One speaker's side of real dialogues, said to the running bot."""
    with ExitStack() as stack:
        bot = RunningBot(load_config(arguments.config), stack, scratch=True)
        for lang in CORPORA:
            dialogues = read_conversations([corpus(arguments.data, lang, "test")], lang)
            times = []
            for number, run in enumerate(usable_runs(dialogues, 60)[:60]):
                for text in run[::2]:
                    began = time.perf_counter()
                    reply = bot.say(text, session=f"{lang}{number}")
                    if reply.source == "generator":
                        times.append((time.perf_counter() - began) * 1000)
            median, slow = np.percentile(times, [50, 90])
            print(f"{lang}: {len(times)} generated turns, median {median:.1f} ms, p90 {slow:.1f}")


class Eager:
    """Runs the torch module in place of an ONNX session, on a second pass over the same prompt.

    A bundle holds no float weights, so the module's are random. The first pass's outputs are
    handed back instead of its own, which makes both passes search the same hypotheses.
    """

    def __init__(self, session, module: torch.nn.Module) -> None:
        self.session, self.module, self.outputs, self.replaying = session, module, [], False
        self.order = [one.name for one in session.get_inputs()]

    def run(self, names, inputs):
        if not self.replaying:
            outputs = self.session.run(names, inputs)
            self.outputs.append([output.copy() for output in outputs])
            return outputs
        self.module(*(torch.from_numpy(inputs[name]) for name in self.order))
        return self.outputs.pop(0)


@torch.inference_mode()
def searching(arguments: argparse.Namespace) -> None:
    plugin = load_plugin(load_config(arguments.config), "generator").instance
    plugin.start(Catalog())
    for lang, replier in plugin.repliers.items():
        model = replier.model
        network = Seq2Seq(model.recipe, model.vocabulary.size).eval()
        served = model.encoder, model.decoder
        eager = Eager(served[0], Encoder(network)), Eager(served[1], DecoderStep(network))
        runs = usable_runs(read_conversations([corpus(arguments.data, lang, "test")], lang), 60)
        times = []
        for *said, _ in sample_pairs(runs, 100, model.recipe.context):
            ours = milliseconds(model, said)
            model.encoder, model.decoder = eager
            for replaying in False, True:
                eager[0].replaying = eager[1].replaying = replaying
                theirs = milliseconds(model, said)
            model.encoder, model.decoder = served
            times.append((ours, theirs))
        int8, float32 = map(statistics.median, zip(*times, strict=True))
        print(f"{lang}: beam 4 {int8:.1f} ms, eager torch {float32:.1f} ms ({float32 / int8:.1f}x)")


def milliseconds(model, said: list[str]) -> float:
    began = time.process_time()
    source = model.encode(model.source_ids(said, list))
    search(model, source, Search(width=4), np.random.default_rng(0))
    return (time.process_time() - began) * 1000


def training(arguments: argparse.Namespace) -> None:
    """The prototype's size: one layer of 256 units, 5,000 subwords, batches of 64, AdamW."""
    recipe = replace(
        PRESETS["small"], vocabulary=5000, batch_size=64, optimizer="adamw", unprompted=0
    )
    runs = []
    while sum(len(run) - 1 for run in runs) < arguments.pairs:  # Read again, to make it larger.
        runs += usable_runs(read_conversations([corpus(arguments.data, "ja", "train")], "ja"), 60)
    lessons = prepare(runs, [], recipe, list)
    clock = []

    def progress(step: int, *_) -> None:
        clock.append(time.process_time())
        if step == arguments.steps:
            raise KeyboardInterrupt

    with tempfile.TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        fit(recipe, lessons, Checkpoint(Path(folder, "c"), ""), progress)
    speed = (len(clock) - 1) * recipe.batch_size / (clock[-1] - clock[0])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{len(lessons.training):,} pairs: {speed:.0f} pairs a second, {peak:.2f} GiB at the peak"
    )


def main() -> None:
    measures = {one.__name__: one for one in (quality, turns, searching, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("data", type=Path)
    parser.add_argument("--config", type=Path, default=EXAMPLE)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--pairs", type=int, default=1, help="the least to train on")
    parser.add_argument("--steps", type=int, default=500)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    measures[arguments.measure](arguments)


if __name__ == "__main__":
    main()
