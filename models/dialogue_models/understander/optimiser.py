"""AdamW and SGD through torch's functions.

Its optimiser classes import the compiler, which takes a quarter of a small bot's training time.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class Optimiser:
    def __init__(self, groups: Sequence[tuple[list[Tensor], float]], *, sgd: bool) -> None:
        """Each group is some weights and their peak learning rate."""
        self._groups = groups
        self._sgd = sgd
        self.moments = [
            [(torch.zeros_like(w), torch.zeros_like(w), w.new_zeros(())) for w in weights]
            for weights, _ in groups
        ]
        """By group and weight: its gradient's running mean and square, and its steps."""

    def restore(self, moments: list[list[tuple[Tensor, Tensor, Tensor]]]) -> None:
        device = self._groups[0][0][0].device
        self.moments = [
            [(a.to(device), b.to(device), c.to(device)) for a, b, c in group] for group in moments
        ]

    @torch.no_grad()
    def step(self, share: float) -> None:
        """Move the weights that the loss reached, at this share of their peak rate."""
        for (group, peak), moments in zip(self._groups, self.moments, strict=True):
            reached = [
                (w, w.grad, *m) for w, m in zip(group, moments, strict=True) if w.grad is not None
            ]
            if self._sgd:
                for weight, gradient, *_ in reached:
                    weight.add_(gradient, alpha=-peak * share)
            elif reached:
                weights, gradients, means, squares, steps = map(list, zip(*reached, strict=True))
                adamw(
                    *(weights, gradients, means, squares, [], steps),
                    lr=peak * share,
                    beta1=0.9,
                    beta2=0.98,
                    weight_decay=0.05,
                    eps=1e-8,
                    fused=True,
                    amsgrad=False,
                    maximize=False,
                )
