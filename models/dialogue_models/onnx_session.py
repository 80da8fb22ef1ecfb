"""The only module that imports ONNX Runtime, so that telemetry is off before it loads."""

import os
from typing import TypeAlias

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(graph: bytes) -> Session:
    """Load a graph from bytes, which also keeps it from reading any other file."""
    options = onnxruntime.SessionOptions()
    # More threads spin between calls and gain nothing on one utterance.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_cpu_mem_arena = False  # It would keep the memory of the longest input.
    session = Session(graph, options, providers=["CPUExecutionProvider"])
    # The session holds on to the bytes only to load them again for another provider.
    session.disable_fallback()
    session._model_bytes = None
    return session
