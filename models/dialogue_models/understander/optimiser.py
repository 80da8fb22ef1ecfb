"""AdamW and SGD through torch's functions.

Its optimiser classes import the compiler, which takes a quarter of a small bot's training time.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils import get_total_norm
from torch.optim.adamw import adamw

_MOST_NORM = 2.0


class Optimiser:
    def __init__(self, weights: Sequence[Tensor], *, sgd: bool) -> None:
        self._weights = weights
        self._sgd = sgd
        self.moments = [
            (torch.zeros_like(w), torch.zeros_like(w), w.new_zeros(())) for w in weights
        ]
        """For each weight: its gradient's running mean and square, and its steps."""

    def restore(self, moments: list[tuple[Tensor, Tensor, Tensor]]) -> None:
        device = self._weights[0].device
        self.moments = [(a.to(device), b.to(device), c.to(device)) for a, b, c in moments]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Move the weights that the loss reached, by their clipped gradient, and clear it."""
        pairs = zip(self._weights, self.moments, strict=True)
        reached = [(w, w.grad, *moments) for w, moments in pairs if w.grad is not None]
        weights, gradients, means, squares, steps = map(list, zip(*reached, strict=True))
        excess = (get_total_norm(gradients, foreach=True) / _MOST_NORM).clamp(min=1)
        for weight in weights:
            weight.grad = None
        if self._sgd:
            for weight, gradient in zip(weights, gradients, strict=True):
                weight.add_(gradient, alpha=-rate / float(excess))
        else:
            adamw(
                *(weights, gradients, means, squares, [], steps),
                lr=rate,
                grad_scale=excess,
                beta1=0.9,
                beta2=0.98,
                weight_decay=0.05,
                eps=1e-8,
                fused=True,
                amsgrad=False,
                maximize=False,
            )
