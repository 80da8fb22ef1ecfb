import random
from dataclasses import asdict

import pytest
import torch
from torch.nn import functional

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.generator.exporting import export_network
from dialogue_models.generator.model import Generator
from dialogue_models.generator.network import Seq2Seq
from dialogue_models.generator.output_loss import TargetProbability
from dialogue_models.generator.recipe import PRESETS
from dialogue_models.generator.training import fit, fit_voice
from dialogue_models.generator.vocabulary import REPLY
from dialogue_models.generator.voice import prepare_voice
from tests.dialogue_models.generator.toys import CHAT, cut, quietly, tiny


def train(folder, recipe, lessons):
    return fit(recipe, lessons, Checkpoint(folder / "checkpoint.pt", repr(recipe)), quietly)


def test_attention_wins_at_reversing_long_sequences(tmp_path):
    rng = random.Random(0)
    sequences = [rng.choices("abcdefgh", k=14) for _ in range(1500)]
    runs = [[" ".join(letters), " ".join(reversed(letters))] for letters in sequences]
    final, shape = {}, {"min_steps": 200, "unprompted": 0, "copying": False}
    for attention in ("general", "none"):
        task = tiny(runs[100:], runs[:100], attention=attention, **shape)
        final[attention] = train(tmp_path, *task)[1][-1]["held_out"]
    assert final["general"] < 1.5
    assert final["none"] > 2 * final["general"]


@pytest.mark.parametrize("optimizer", ["muon", "adamw", "sgd"])
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, optimizer):
    recipe, lessons = tiny(
        CHAT, CHAT, optimizer=optimizer, batch_size=40, dropout=0.2, voice_epochs=1
    )
    labels = {prompt: {} for prompt, _ in CHAT}
    voice = prepare_voice(CHAT[:3], labels, lessons.vocabulary, recipe, cut)

    def both_stages(folder, progress):
        first, second = (Checkpoint(folder / name, "") for name in "ab")
        network, curve = fit(recipe, lessons, first, progress, before_voice=True)
        return network, curve + fit_voice(network, lessons, voice.pairs, second, progress)

    whole, whole_curve = both_stages(tmp_path / "whole", quietly)
    steps = []

    def interrupt(step, *_):
        steps.append(step)
        if len(steps) in (7, 13):
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            both_stages(tmp_path, interrupt)
    resumed, curve = both_stages(tmp_path, interrupt)
    assert steps == [*range(1, 13), 1, 2]
    assert curve == whole_curve
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))


def test_training_stops_when_held_out_pairs_get_worse_and_keeps_the_best(tmp_path):
    backwards = [[prompt, "the the the Why"] for prompt, _ in CHAT]
    task = tiny(CHAT, backwards, min_steps=200, checks=50, patience=2)
    network, curve = train(tmp_path, *task)
    source, target = map(torch.from_numpy, task[1].held_out.batch(task[1].held_out.spans()))
    perplexity = (network(source, target) / target[:, 1:].numel()).exp().item()
    assert curve[-1]["step"] < 200
    assert perplexity == pytest.approx(min(check["held_out"] for check in curve), rel=0.01)


@pytest.mark.parametrize(
    "shape",
    [
        {"attention": "general", "layers": 2},
        {"attention": "dot", "copying": False},
        {"attention": "concat"},
        {
            "attention": "none",
            "layers": 2,
            "bidirectional": False,
            "tied": False,
            "shortcuts": False,
        },
    ],
)
def test_the_int8_model_scores_as_torch_does_a_padded_batch(shape):
    recipe, (vocabulary, pairs, _) = tiny(CHAT, **shape)
    torch.manual_seed(0)
    network = Seq2Seq(recipe, vocabulary.size).eval()
    files = export_network(network) | {"vocabulary.bin": vocabulary.data, "voice.txt": b""}
    model = Generator({"recipe": asdict(recipe)}, files.get)
    exported = 0
    for prompt, reply in CHAT:
        source = model.encode(model.source_ids([prompt], cut))
        exported -= model.score(source, [[REPLY, *vocabulary.reply_ids(reply, cut)]])[0]
    tight, loose = (
        network(*map(torch.from_numpy, pairs.batch(pairs.spans(), multiple))).item()
        for multiple in (1, 16)
    )
    assert loose == pytest.approx(tight, rel=1e-5)
    assert exported == pytest.approx(tight, rel=0.002)


def test_the_fused_output_layer_has_the_values_and_gradients_of_the_plain_one():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((300, 8), (50, 8), (50,))]
    target, upstream = torch.randint(50, (300,)), torch.randn(300)
    plain = -functional.cross_entropy(functional.linear(*inputs), target, reduction="none")
    fused = TargetProbability.apply(*inputs, target)
    torch.testing.assert_close(fused, plain)
    gradients = (torch.autograd.grad(scores, inputs, upstream) for scores in (fused, plain))
    torch.testing.assert_close(*gradients)


def test_the_thesis_preset_builds_the_thesiss_network():
    with torch.device("meta"):
        network = Seq2Seq(PRESETS["thesis"], 100)
    assert [layer.hidden_size for layer in network.decoder] == [512] * 4
    assert [len(layer.directions) for layer in network.encoder] == [1] * 4
