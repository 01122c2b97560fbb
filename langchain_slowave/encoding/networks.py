"""From token ids to token vectors on ONNX Runtime: a model's own graph, or one of ours."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .base import Vectors
from .bases import FITTED, Base, BaseWeights

_MOST_THREADS = 4
_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"


class ExportedNetwork:
    """A text encoder that someone has exported to ONNX."""

    def __init__(self, graph: Path) -> None:
        self._session = _new_session(graph, {})
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]

    def __call__(self, ids: Sequence[int]) -> Vectors:
        row = np.array([ids], np.int64)
        feed = {"input_ids": row, "attention_mask": row * 0 + 1, "token_type_ids": row * 0}
        states: Vectors = self._session.run(self._output, {n: feed[n] for n in self._inputs})[0][0]
        return states


class BaseNetwork:
    """A base model in our own graph. Adapters are merged in, so they cost nothing to run."""

    def __init__(self, base: Base, path: Path, adapters: Mapping[str, NDArray[Any]]) -> None:
        self._weights = BaseWeights(base, path)
        tensors: dict[str, NDArray[Any]] = {}
        for name in self._weights.layout:
            tensors[name] = tensor = self._weights.tensor(name)
            if tensor.ndim == 2 and name[0].isdigit():
                if f"{name}.a" in adapters:
                    narrow, wide = (adapters[f"{name}.{half}"].astype(np.float32) for half in "ab")
                    tensor += narrow @ wide
                tensors[name], tensors[f"{name}.scale"] = _quantized(tensor)
        self._session = _new_session((FITTED / f"{base.name}.onnx").read_bytes(), tensors)

    def __call__(self, ids: Sequence[int]) -> Vectors:
        words = self._weights.words(np.array([ids]))
        states: Vectors = self._session.run(None, {"words": words})[0][0]
        return states


def _quantized(matrix: Vectors) -> tuple[NDArray[np.uint8], Vectors]:
    """Unsigned, because products with signed bytes overflow on processors without VNNI."""
    scales = np.maximum(matrix.max(axis=0), -matrix.min(axis=0)) / 127
    matrix /= scales
    matrix += 128.5
    return matrix.astype(np.uint8, order="C"), scales


def _new_session(graph: Path | bytes, tensors: Mapping[str, NDArray[Any]]) -> Any:
    onnxruntime = _quiet_runtime()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = min(_usable_cores(), _MOST_THREADS)
    # Threads that spin between calls take the cores from the rest of the application.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Within a call they spin only briefly, which leaves the cores to other workers.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "20")
    # The runtime copies these while the session is made, and not after.
    values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, tensors.values()))
    if values:
        options.add_external_initializers(list(tensors), values)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _quiet_runtime() -> Any:
    """ONNX Runtime, with its telemetry off. It reads the variable once, as it starts."""
    was_set = _NO_TELEMETRY in os.environ
    os.environ.setdefault(_NO_TELEMETRY, "1")
    try:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
    finally:
        if not was_set:
            del os.environ[_NO_TELEMETRY]
    return onnxruntime


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
