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
    return Session(graph, options, providers=["CPUExecutionProvider"])
