"""Joint training of the network (the paper's section 3.4), resumable at each epoch."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.understander.batches import Batch, Dataset, Sample, collate
from dialogue_models.understander.network import Inputs, Network
from dialogue_models.understander.optimiser import Optimiser
from dialogue_models.understander.recipe import Recipe
from dialogue_models.understander.rows import SLOTS

Progress = Callable[[int, int, str], None]
"""Takes the steps done, the steps in all, and a note."""
_LEAST_STEPS = 24  # In an epoch. Less data than that is gone over several times.
_SLOT_WEIGHT = 0.5


class Learner(nn.Module):
    """Everything that gradients reach, and its loss."""

    def __init__(self, network: Network, recipe: Recipe) -> None:
        super().__init__()
        self.network = network
        self.recipe = recipe

    def forward(self, dataset: Dataset, samples: Sequence[Sample]) -> tuple[Tensor, Tensor]:
        """The batch's mean loss and its share of mistakes."""
        batch = collate(samples, self.network.chain.learned.device)
        inputs = Inputs(batch.words, batch.vectors, batch.view, batch.units, batch.mask)
        if self.training and self.recipe.word_dropout:
            inputs = _disguise(batch, self.recipe)
        outputs, losses = self.network(dataset.lang, dataset.tasks, inputs)
        mistakes = []
        for task, logits in zip(dataset.tasks, outputs, strict=True):
            target = torch.cat([batch.targets[task]] * (len(logits) // len(samples)))
            if task == SLOTS:
                each = self.network.chain(logits, target)
                losses.append(_SLOT_WEIGHT * each.mean())
                wrong = each > math.log(2)  # The right tags have under half of the probability.
            else:
                smoothing = self.recipe.label_smoothing
                each = nn.functional.cross_entropy(
                    logits, target, ignore_index=-1, reduction="none", label_smoothing=smoothing
                )
                losses.append(each.mean())
                wrong = (logits.argmax(1) != target) & (target >= 0)
            mistakes.append(wrong.float().mean())
        return torch.stack(losses).sum(), torch.stack(mistakes).mean()

    def weights(self) -> dict[str, Tensor]:
        return {n: w.detach().clone() for n, w in self.named_parameters()}

    @torch.no_grad()
    def check(self, dataset: Dataset) -> tuple[float, float]:
        """The mean loss and share of mistakes on the data set's dev rows."""
        self.eval()
        samples = sorted(dataset.dev, key=lambda sample: len(sample.words))
        batches = [samples[start : start + 128] for start in range(0, len(samples), 128)]
        sums = torch.stack([torch.stack(self(dataset, one)) * len(one) for one in batches]).sum(0)
        loss, mistakes = (sums / len(samples)).tolist()
        return loss, mistakes


def _disguise(batch: Batch, recipe: Recipe) -> Inputs:
    """Make some words unknown, and some rows' slot values strange, so that context must tell."""
    vectors = batch.vectors
    luck = torch.rand(batch.mask.shape, device=vectors.device)
    forgotten, blank = luck < recipe.word_dropout, luck < recipe.word_dropout / 4
    if SLOTS in batch.targets:
        tagged = (batch.targets[SLOTS] > 0).float()
        in_slot = torch.zeros_like(luck).scatter_add(1, batch.units[:, :, 0], tagged) > 0
        luck = torch.rand_like(luck[:, :1])
        forgotten |= in_slot & (luck < recipe.slot_dropout)
        others = vectors[batch.mask]
        others = others[torch.randint_like(batch.words[:, :, 0], len(others))]
        blurred = in_slot & (luck < recipe.slot_dropout / 2)
        vectors = torch.where(blurred[:, :, None], (vectors + others) / 2, vectors)
    words, vectors = batch.words * ~forgotten[:, :, None], vectors * ~blank[:, :, None]
    return Inputs(words, vectors, batch.view, batch.units, batch.mask)


@dataclass
class _Standing:
    """How far training has come."""

    rates: list[float]
    """Each data set's own factor on the learning rate."""
    losses: list[float]
    """Each data set's best dev loss."""
    epoch: int = 0
    best: float = math.inf
    best_epoch: int = 0
    best_weights: Any = None


def fit(
    learner: Learner,
    datasets: Sequence[Dataset],
    recipe: Recipe,
    checkpoint: Checkpoint,
    progress: Progress,
) -> int:
    """Train, leave the best weights in `learner`, and return the number of epochs run."""
    learner.to("cuda" if torch.cuda.is_available() else "cpu")
    optimiser = Optimiser(list(learner.parameters()), sgd=recipe.method == "paper")
    standing = _Standing([1.0] * len(datasets), [math.inf] * len(datasets))
    if saved := checkpoint.load():
        learner.load_state_dict(saved["weights"], strict=False)
        optimiser.restore(saved["optimiser"])
        standing = _Standing(**saved["standing"])
    note = f"resumed after epoch {standing.epoch}" if saved else ""
    sizes = [len(dataset.train) for dataset in datasets]
    # Equation 19 gives every data set the same total weight.
    balance = 1.0 if recipe.method == "paper" else 0.5
    weights = [(fmean(sizes) / size) ** balance for size in sizes]

    while standing.epoch < recipe.epochs and not _stalled(standing, recipe):
        seed = recipe.seed * 1000 + standing.epoch
        torch.manual_seed(seed)
        batches = _interleaved(datasets, recipe.batch, random.Random(seed))
        total = len(batches) * recipe.epochs
        learner.train()
        for step, (index, samples) in enumerate(batches, standing.epoch * len(batches)):
            progress(step, total, note)
            rate = standing.rates[index] if recipe.method == "paper" else _cycle(step, total)
            (learner(datasets[index], samples)[0] * weights[index]).backward()
            optimiser.step(rate * recipe.learning_rate)
        note = _review(learner, datasets, standing, recipe)
        state = {"weights": learner.weights(), "optimiser": optimiser.moments}
        checkpoint.save({**state, "standing": vars(standing)})

    if standing.best_weights:
        learner.load_state_dict(standing.best_weights, strict=False)
    learner.cpu().eval()
    return standing.epoch


def _cycle(step: int, total: int) -> float:
    done = (step + 0.5) / total
    return min(done / 0.1, (1 - done) / 0.9)


def _interleaved(
    datasets: Sequence[Dataset], size: int, chance: random.Random
) -> list[tuple[int, list[Sample]]]:
    batches: list[tuple[int, list[Sample]]] = []
    while len(batches) < _LEAST_STEPS:
        for index, dataset in enumerate(datasets):
            batches += [(index, batch) for batch in _batches(dataset.train, size, chance)]
    chance.shuffle(batches)
    return batches


def _batches(samples: Sequence[Sample], size: int, chance: random.Random) -> Iterator[list[Sample]]:
    """Batches of roughly equal lengths: little padding, but still a mix of labels."""
    ordered = sorted(samples, key=lambda sample: len(sample.words) * chance.uniform(0.75, 1.25))
    count = math.ceil(len(ordered) / size)
    for index in range(count):
        yield ordered[index * len(ordered) // count : (index + 1) * len(ordered) // count]


def _review(
    learner: Learner, datasets: Sequence[Dataset], standing: _Standing, recipe: Recipe
) -> str:
    """Close an epoch: slow the data sets that got worse, and keep the weights if they are best."""
    standing.epoch += 1
    checks = {index: learner.check(data) for index, data in enumerate(datasets) if data.dev}
    if not checks:
        standing.best_epoch = standing.epoch
        return f"epoch {standing.epoch}"
    for index, (loss, _) in checks.items():
        if loss >= standing.losses[index]:
            standing.rates[index] /= 2
        standing.losses[index] = min(loss, standing.losses[index])
    loss, mistakes = map(fmean, zip(*checks.values(), strict=True))
    # A cycle's dev loss rises while its accuracy still improves, and its first half is no guide.
    score = loss if recipe.method == "paper" else mistakes
    warming = recipe.method == "cycle" and standing.epoch <= recipe.epochs // 2 + 1
    if score <= standing.best or warming:
        standing.best, standing.best_epoch = score, standing.epoch
        standing.best_weights = learner.weights()
    return f"epoch {standing.epoch}, dev loss {loss:.3f}, {mistakes:.1%} wrong"


def _stalled(standing: _Standing, recipe: Recipe) -> bool:
    return standing.epoch - standing.best_epoch >= recipe.patience
