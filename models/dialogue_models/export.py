"""From a torch module to an int8 ONNX graph."""

import io
import logging
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import dialogue_models.onnx_session  # noqa: F401  (turns telemetry off before the quantiser loads)

# The name of each input or output, in order, and the names of its axes that vary.
Axes = Mapping[str, Mapping[int, str]]


def to_onnx(
    module: torch.nn.Module, example: tuple[torch.Tensor, ...], inputs: Axes, outputs: Axes
) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The newer exporter takes seconds, fails on packed sequences and leaves LSTMs in float.
        torch.onnx.export(
            module.eval(),
            example,
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: dict(axes) for name, axes in {**inputs, **outputs}.items()},
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()


def to_int8(graph: bytes, **options: Any) -> bytes:
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(graph)
        logging.disable(logging.WARNING)  # It advises a pre-processing step that we don't need.
        try:
            # Full-range signed weights saturate on AVX2.
            quantize_dynamic(source, target, reduce_range=True, **options)
        finally:
            logging.disable(logging.NOTSET)
        return target.read_bytes()


def quantise(
    matrix: NDArray[Any], axis: int, levels: int = 127
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Int8 values, and the scales that restore them, taken along `axis`, which they keep."""
    scales = (np.abs(matrix).max(axis, keepdims=True, initial=1e-9) / levels).astype(np.float32)
    return np.rint(matrix / scales).astype(np.int8), scales
