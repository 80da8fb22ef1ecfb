"""Replays a training step as a CUDA graph: a GRU's many tiny kernels are slow to launch singly."""

from collections.abc import Callable

import torch
from torch import Tensor


class GraphedStep:
    """Keeps a graph for each shape of batch. Call it on a stream other than the default one."""

    def __init__(self, step: Callable[[Tensor, Tensor], None]) -> None:
        self._step = step
        self._graphs: dict[object, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}
        # The graphs can share memory, since a step leaves nothing behind in it.
        self._pool = torch.cuda.graph_pool_handle()

    def __call__(self, source: Tensor, target: Tensor) -> None:
        shape = source.shape, target.shape
        if shape in self._graphs:
            graph, source_slot, target_slot = self._graphs[shape]
            source_slot.copy_(source.pin_memory(), non_blocking=True)
            target_slot.copy_(target.pin_memory(), non_blocking=True)
            graph.replay()
            return
        source, target = source.cuda(), target.cuda()
        self._step(source, target)  # Capturing runs nothing, and needs a warm-up anyway.
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(self._pool, capture_error_mode="thread_local")
        self._step(source, target)
        graph.capture_end()
        self._graphs[shape] = graph, source, target
