"""A loaded ONNX model. Each is loaded once per process, however many engines use it."""

import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import UnavailableError
from .base import Encoded, unit
from .files import find_model
from .tokenizer import Tokenizer

_MOST_TOKENS = 512
_MOST_THREADS = 4
_MOST_KEPT = 32
_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"


class Model:
    def __init__(self, graph: Path, tokenizer: Path) -> None:
        onnxruntime = _quiet_runtime()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = min(_usable_cores(), _MOST_THREADS)
        # Threads that spin between calls take the cores from the rest of the application.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # Within a call they spin only briefly, which leaves the cores to other workers.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "20")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        self._tokenizer = Tokenizer(tokenizer, _MOST_TOKENS)
        # A turn's request is encoded as a cue, and a moment later as a memory.
        self.encode = lru_cache(_MOST_KEPT)(self._encode)

    def _encode(self, text: str, *, first_token_pools: bool) -> Encoded:
        """One text to a run: int8 scales are set per run, so a batch would change its vectors."""
        tokenizer = self._tokenizer
        tokens = tokenizer.split(text)
        ids = np.array([tokenizer.opening + tokens.ids + tokenizer.closing], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(self._output, {name: feed[name] for name in self._inputs})[0][0]
        pooled = unit(states[0] if first_token_pools else states.sum(axis=0))
        own = states[len(tokenizer.opening) :][: len(tokens.ids)]
        if not all(tokens.known):
            own[np.logical_not(tokens.known)] = 0
        return Encoded(pooled, own, tokens.ends)


_models: dict[tuple[int, str, str | None], Model] = {}
_loading: dict[int, threading.Lock] = {}


def load_model(model: str, file_name: str | None) -> Model:
    # Keyed by process: a forked child has neither its parent's threads nor a usable lock.
    key = (os.getpid(), model, file_name)
    if key not in _models:
        with _loading.setdefault(key[0], threading.Lock()):
            if key not in _models:
                _models[key] = _load(model, file_name)
    return _models[key]


def _load(model: str, file_name: str | None) -> Model:
    graph, tokenizer = find_model(model, file_name)
    try:
        loaded = Model(graph, tokenizer)
        loaded.encode("ready", first_token_pools=False)
    except Exception as error:
        raise UnavailableError(
            f"could not run the embedding model {model} from {graph} ({error}). It must be a "
            "text encoder whose first output has a vector for each token. If the file is "
            "damaged, delete it and fetch it again."
        ) from error
    return loaded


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
