"""The gate, as a torch module."""

import torch
from torch import Tensor, nn


class Gate(nn.Module):
    """Decides, for each word and feature, how much to take from the private and shared blocks."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.decide = nn.Linear(2 * width, width)
        # It starts as the plain sum, and leaves that only where the loss gains by it.
        nn.init.zeros_(self.decide.weight)
        nn.init.zeros_(self.decide.bias)

    def forward(self, states: list[Tensor]) -> Tensor:
        private, shared = states  # Each (batch, time, width).
        share = torch.sigmoid(self.decide(torch.cat(states, dim=-1)))
        return 2 * ((1 - share) * private + share * shared)
