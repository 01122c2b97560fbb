"""A loaded ONNX model. Each is loaded once per process, however many engines use it."""

import os
import threading
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..core.errors import UnavailableError
from .base import Encoded, Vectors, unit
from .bases import MULTILINGUAL
from .files import find_model
from .networks import BaseNetwork, ExportedNetwork
from .tokenizer import Tokenizer, load_tokenizer

_MOST_KEPT = 32


class Model:
    def __init__(self, network: Callable[[list[int]], Vectors], tokenizer: Tokenizer) -> None:
        self._network, self._tokenizer = network, tokenizer
        # A turn's request is encoded as a cue, and a moment later as a memory.
        self.encode = lru_cache(_MOST_KEPT)(self._encode)

    def _encode(self, text: str, *, first_token_pools: bool) -> Encoded:
        """One text to a run: int8 scales are set per run, so a batch would change its vectors."""
        tokenizer = self._tokenizer
        tokens = tokenizer.split(text)
        states = self._network(tokenizer.opening + tokens.ids + tokenizer.closing)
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
        is_ours = graph.name == MULTILINGUAL.file_name
        network = BaseNetwork(MULTILINGUAL, graph, {}) if is_ours else ExportedNetwork(graph)
        loaded = Model(network, load_tokenizer(tokenizer))
        loaded.encode("ready", first_token_pools=False)
    except Exception as error:
        raise UnavailableError(
            f"could not run the embedding model {model} from {graph} ({error}). It must be a "
            "text encoder whose first output has a vector for each token. If the file is "
            "damaged, delete it and fetch it again."
        ) from error
    return loaded
