"""The output layer and its softmax in one step, which is a third of training's time otherwise."""

from typing import Any

import torch
from torch import Tensor

_ROWS = 128
"""This many rows of scores stay in a core's cache."""


class TargetProbability(torch.autograd.Function):
    """`log_softmax(states @ weight.T + bias)` at each row's target."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, target: Tensor) -> Tensor:
        weight, bias = weight.to(states.dtype), bias.to(states.dtype)
        errors = states.new_empty(len(states), len(weight))
        size = len(states) if states.is_cuda else _ROWS
        for rows, out in zip(states.split(size), errors.split(size), strict=True):
            torch.softmax(torch.addmm(bias, rows, weight.T), 1, out=out)
        places = torch.arange(len(target), device=target.device), target
        chosen = errors[places].float()
        errors[places] -= 1
        ctx.save_for_backward(states, weight, errors)
        return chosen.clamp(min=1e-30).log()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        states, weight, errors = ctx.saved_tensors
        scale = -gradients[0][:, None].to(states.dtype)
        both = torch.cat([states * scale, scale], 1).T @ errors
        return errors @ weight * scale, both[:-1].T, both[-1], None
