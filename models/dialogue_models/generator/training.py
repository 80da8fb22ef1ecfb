"""The training loop: seeded, stopped early, resumable, and on CUDA where there is one."""

import math
import time
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any, NamedTuple, TypedDict

import numpy as np
import torch
from torch import Tensor

from dialogue_models.checkpoints import Checkpoint
from dialogue_models.generator.cuda_graphs import GraphedStep
from dialogue_models.generator.network import Seq2Seq
from dialogue_models.generator.pairs import Ids, Lessons, Pairs
from dialogue_models.generator.recipe import Recipe
from dialogue_models.generator.vocabulary import PAD
from dialogue_models.hardware import has_bfloat16

Progress = Callable[[int, int, str], None]
"""Takes the steps done, the steps in all, and a note."""

_SAVE_SECONDS = 120
_CHECKED_PAIRS = 2000
_VOICE_RATE = 0.25
"""The share of the learning rate at which the corpus ends and a voice begins."""
_BESIDE_MUON = 4
"""The embeddings learn best at this many times the rate that Muon gives the hidden matrices."""


class Check(TypedDict):
    step: int
    training: float
    """Perplexity of the batches since the previous check, as they were trained on."""
    held_out: float | None


class _Stage(NamedTuple):
    batches: Iterator[tuple[Pairs, Ids]]
    steps: int
    first_rate: float
    """After warming up, as a share of the recipe's."""
    last_rate: float
    patience: int = 0


def fit(
    recipe: Recipe,
    lessons: Lessons,
    checkpoint: Checkpoint,
    progress: Progress,
    *,
    before_voice: bool = False,
) -> tuple[Seq2Seq, list[Check]]:
    """The trained network, on the CPU, and its learning curve."""
    torch.manual_seed(recipe.seed)
    network = Seq2Seq(recipe, lessons.vocabulary.size)
    steps = max(recipe.epochs * _epoch_steps(lessons.training, recipe), recipe.min_steps)
    stage = _Stage(_endless(lessons.training, recipe), steps, 1, 0, recipe.patience)
    if before_voice:
        stage = stage._replace(last_rate=_VOICE_RATE, patience=0)
    return network, _run(network, stage, lessons.held_out, checkpoint, progress)


def fit_voice(
    network: Seq2Seq, lessons: Lessons, voice: Pairs, checkpoint: Checkpoint, progress: Progress
) -> list[Check]:
    """Go on from `fit` with the voice, mixed with more of the corpus."""
    assert voice.conditions is not None
    recipe = network.recipe
    torch.manual_seed(recipe.seed)
    network.add_conditioning(voice.conditions.shape[1])
    share, sources = (
        recipe.voice_share,
        (_endless(lessons.training, recipe), _endless(voice, recipe)),
    )
    steps = math.ceil(recipe.voice_epochs * _epoch_steps(voice, recipe) / share)
    batches = (next(sources[int(share * (n + 1)) - int(share * n)]) for n in count())
    stage = _Stage(batches, steps, _VOICE_RATE, 0)
    return _run(network, stage, lessons.held_out, checkpoint, progress)


def _run(
    network: Seq2Seq, stage: _Stage, held_out: Pairs, checkpoint: Checkpoint, progress: Progress
) -> list[Check]:
    stream = torch.cuda.Stream() if torch.cuda.is_available() else None
    torch.set_flush_denormal(True)  # Tiny probabilities would slow a CPU down.
    with torch.cuda.stream(stream):
        trainer = _Trainer(network, "cuda" if stream else "cpu")
        if saved := checkpoint.load():
            trainer.restore(saved)
        try:
            trainer.run(stage, held_out.sample(_CHECKED_PAIRS, 0), checkpoint, progress)
        finally:
            torch.set_flush_denormal(False)
            checkpoint.save(trainer.state())
        if trainer.best:
            network.load_state_dict(trainer.best)
        network.cpu().eval()
        return trainer.curve


class _Trainer:
    def __init__(self, network: Seq2Seq, device: str) -> None:
        self.recipe = recipe = network.recipe
        self.network, self.device = network.to(device).train(), device
        # These two are tensors so that a CUDA graph can read and write them.
        self.rates = torch.zeros(2, device=device)
        self.peak_rates = torch.tensor([1, _BESIDE_MUON], device=device) * recipe.learning_rate
        self.totals = torch.zeros(2, dtype=torch.float64, device=device)  # Loss and tokens.
        self.optimizers = _optimizers(self.network, self.rates)
        self.halved = device == "cpu" and has_bfloat16()
        self.step = 0
        self.curve: list[Check] = []
        self.best: dict[str, Tensor] = {}
        self.stale_checks = 0

    def run(self, stage: _Stage, held_out: Pairs, saves: Checkpoint, progress: Progress) -> None:
        recipe, (batches, steps, first, last, patience) = self.recipe, stage
        # Muon reads its rate on the host, which a graph can't, and a graph takes no conditions.
        graphed = self.device == "cuda" and recipe.optimizer != "muon"
        graphed &= not self.network.conditioning
        learn = GraphedStep(self._learn) if graphed else self._learn
        saved_at = time.monotonic()
        for pairs, spans in islice(batches, self.step, steps):
            if 0 < patience <= self.stale_checks:
                break
            done = (self.step + 0.5) / steps
            falling = min(first * done / 0.03, last + (first - last) * (1 - done) / 0.97)
            share = 1 if recipe.optimizer == "sgd" else falling
            self.rates.copy_(self.peak_rates * share)
            # Rounding the widths up leaves fewer shapes to capture or compile.
            learn(*map(torch.from_numpy, pairs.batch(spans, 8 if graphed else 2)))
            self.step += 1
            if self.step == steps or self.step % math.ceil(steps / recipe.checks) == 0:
                self._check(held_out, keep_best=patience > 0)
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                saves.save(self.state())
                saved_at = time.monotonic()
            progress(self.step, steps, self._note())

    def _learn(self, *batch: Tensor) -> None:
        source, target, *conditions = (one.to(self.device) for one in batch)
        self.network.zero_grad(set_to_none=False)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.halved):
            loss = self.network(source, target, *conditions)
        (loss / self.recipe.batch_size).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.clip)
        for optimizer in self.optimizers:
            optimizer.step()
        self.totals += _tally(loss, target)

    @torch.no_grad()
    def _check(self, held_out: Pairs, keep_best: bool) -> None:
        spans = held_out.spans(self.recipe.context)
        spans = spans[np.argsort(spans[:, 3] - spans[:, 2])]
        totals = torch.zeros_like(self.totals)
        self.network.eval()
        for start in range(0, len(spans), 200):
            batch = held_out.batch(spans[start : start + 200])
            source, target = (torch.from_numpy(ids).to(self.device) for ids in batch)
            totals += _tally(self.network(source, target), target)
        self.network.train()
        score = _perplexity(totals) if len(spans) else None
        if score and keep_best:
            self.stale_checks += 1
            if all(score < (check["held_out"] or math.inf) for check in self.curve):
                self.best = {name: w.clone() for name, w in self.network.state_dict().items()}
                self.stale_checks = 0
        self.curve.append(Check(step=self.step, training=_perplexity(self.totals), held_out=score))
        self.totals.zero_()

    def _note(self) -> str:
        if not self.curve:
            return ""
        training, held_out = self.curve[-1]["training"], self.curve[-1]["held_out"]
        return f"perplexity {training:.1f}" + (f", held out {held_out:.1f}" if held_out else "")

    def state(self) -> dict[str, Any]:
        return {
            "network": self.network.state_dict(),
            "moments": [optimizer.state_dict()["state"] for optimizer in self.optimizers],
            "totals": self.totals,
            "random": torch.get_rng_state(),
            "position": (self.step, self.curve, self.best, self.stale_checks),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        for optimizer, moments in zip(self.optimizers, state["moments"], strict=True):
            rate = optimizer.param_groups[0]["lr"]
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
            optimizer.param_groups[0]["lr"] = rate  # Loading made a copy of it.
        self.totals.copy_(state["totals"])
        torch.set_rng_state(state["random"])
        self.step, self.curve, self.best, self.stale_checks = state["position"]


def _epoch_steps(pairs: Pairs, recipe: Recipe) -> int:
    return sum(1 for _ in pairs.epoch(recipe, 0))


def _endless(pairs: Pairs, recipe: Recipe) -> Iterator[tuple[Pairs, Ids]]:
    return ((pairs, spans) for epoch in count() for spans in pairs.epoch(recipe, epoch))


def _optimizers(network: Seq2Seq, rates: Tensor) -> list[torch.optim.Optimizer]:
    recipe, weights = network.recipe, dict(network.named_parameters())
    options: dict[str, Any] = {"lr": rates[0], "weight_decay": recipe.weight_decay}
    if recipe.optimizer == "sgd":
        return [torch.optim.SGD(weights.values(), fused=True, **options)]
    optimizers: list[torch.optim.Optimizer] = []
    if recipe.optimizer == "muon":  # It is for hidden matrices, and leaves the rest to AdamW.
        outer = "embedding", "conditioning", "output"
        hidden = [name for name, w in weights.items() if w.ndim == 2 and not name.startswith(outer)]
        matrices = [weights.pop(name) for name in hidden]
        optimizers.append(torch.optim.Muon(matrices, adjust_lr_fn="match_rms_adamw", **options))
        options["lr"] = rates[1]
    options |= {"betas": (0.9, 0.98), "fused": True, "capturable": rates.is_cuda}
    return [*optimizers, torch.optim.AdamW(weights.values(), **options)]


def _tally(loss: Tensor, target: Tensor) -> Tensor:
    """The loss and the number of tokens. The kind that opens a reply isn't one."""
    return torch.stack([loss.detach(), (target[:, 1:] != PAD).sum()])


def _perplexity(totals: Tensor) -> float:
    return round(float((totals[0] / totals[1]).exp()), 3)  # (4)
