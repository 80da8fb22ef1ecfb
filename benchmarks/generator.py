"""The example's generators: held-out scores, reply time against eager torch, and training speed.

    python benchmarks/generator.py quality DATA
    python benchmarks/generator.py replying DATA
    python benchmarks/generator.py training DATA [--pairs 1000000]

DATA holds real-persona-chat/ja.*.jsonl.gz and self-dialogue/en.*.jsonl.gz. Times are CPU time on
one thread.
"""

import argparse
import resource
import statistics
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch

from dialogue import Catalog, load_plugin
from dialogue.config import load_config
from dialogue_models.checkpoints import Checkpoint
from dialogue_models.data.conversations import read_conversations
from dialogue_models.generator.exporting import DecoderStep, Encoder
from dialogue_models.generator.network import Seq2Seq
from dialogue_models.generator.pairs import prepare, sample_pairs, usable_runs
from dialogue_models.generator.recipe import PRESETS
from dialogue_models.generator.training import fit
from dialogue_plugins.generator.report import report
from dialogue_plugins.generator.training_job import TrainingJob
from dialogue_plugins.trainer.setup import training_setup

EXAMPLE = Path(__file__).parent.parent / "examples" / "chat.toml"
CORPORA = {"ja": "real-persona-chat", "en": "self-dialogue"}


def corpus(data: Path, lang: str, split: str) -> Path:
    return data / CORPORA[lang] / f"{lang}.{split}.jsonl.gz"


def quality(arguments: argparse.Namespace) -> None:
    with training_setup(load_config(arguments.config)) as (plugins, bench):
        [plugin] = (one.instance for one in plugins if one.name == "generator")
        for lang, model in plugin.models.items():
            settings = model.model_copy(update={"test": [corpus(arguments.data, lang, "test")]})
            metrics = report(TrainingJob(lang, settings, bench), *plugin.load(lang)).metrics
            print(lang, {k: round(v, 3) for k, v in metrics.items() if isinstance(v, float)})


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
def replying(arguments: argparse.Namespace) -> None:
    plugin = load_plugin(load_config(arguments.config), "generator").instance
    plugin.start(Catalog())
    for lang, shipped in plugin.repliers.items():
        replier = replace(shipped, settings=replace(shipped.settings, method="beam", width=4))
        model = replier.model
        network = Seq2Seq(model.recipe, model.vocabulary.size).eval()
        served = model.encoder, model.decoder
        eager = Eager(served[0], Encoder(network)), Eager(served[1], DecoderStep(network))
        runs = usable_runs(read_conversations([corpus(arguments.data, lang, "test")], lang), 60)
        times = []
        for prompt, _ in sample_pairs(runs, 200):
            if not replier.reply([prompt], list).text:
                continue
            row = [milliseconds(one, prompt) for one in (shipped, replier)]
            model.encoder, model.decoder = eager
            for replaying in False, True:
                eager[0].replaying = eager[1].replaying = replaying
                last = milliseconds(replier, prompt)
            model.encoder, model.decoder = served
            times.append([*row, last])
        configured, int8, float32 = map(statistics.median, zip(*times, strict=True))
        print(
            f"{lang}: median of {len(times)} replies at beam 4: {int8:.1f} ms, eager torch "
            f"{float32:.1f} ms ({float32 / int8:.1f}x); as configured {configured:.1f} ms"
        )


def milliseconds(replier, prompt: str) -> float:
    began = time.process_time()
    replier.reply([prompt], list)
    return (time.process_time() - began) * 1000


def training(arguments: argparse.Namespace) -> None:
    """The prototype's size: one layer of 256 units, 5,000 subwords, batches of 64, AdamW."""
    recipe = replace(
        PRESETS["small"], vocabulary=5000, batch_size=64, optimizer="adamw", unprompted=0
    )
    runs = []
    while sum(len(run) - 1 for run in runs) < arguments.pairs:  # Read again, to make it larger.
        runs += usable_runs(read_conversations([corpus(arguments.data, "ja", "train")], "ja"), 60)
    lessons = prepare(runs, [], [], recipe, list)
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
    measures = {one.__name__: one for one in (quality, replying, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("data", type=Path)
    parser.add_argument("--config", type=Path, default=EXAMPLE)
    parser.add_argument("--pairs", type=int, default=1, help="the least to train on")
    parser.add_argument("--steps", type=int, default=500)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    measures[arguments.measure](arguments)


if __name__ == "__main__":
    main()
