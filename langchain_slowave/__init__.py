"""Long-term memory for LangChain agents and LangGraph workflows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .adapters.middleware import SlowaveMiddleware
    from .adapters.nodes import SlowaveCommitNode, SlowaveNode
    from .adapters.retriever import SlowaveRetriever
    from .adapters.state import SlowaveState, with_memory
    from .adapters.tools.toolkit import SlowaveToolkit
    from .core.errors import (
        ForbiddenError,
        IncompatibleStoreError,
        InvalidInputError,
        NotFoundError,
        SlowaveError,
        UnavailableError,
    )
    from .core.settings import Settings
    from .core.weights import Weights
    from .encoding import OnnxEmbeddings
    from .engine.slowave import Slowave

__version__ = "0.1.0"

# Exports load on first use: importing Chroma, ONNX Runtime and LangChain takes seconds.
_HOMES = {
    "ForbiddenError": "core.errors",
    "IncompatibleStoreError": "core.errors",
    "InvalidInputError": "core.errors",
    "NotFoundError": "core.errors",
    "OnnxEmbeddings": "encoding",
    "Settings": "core.settings",
    "Slowave": "engine.slowave",
    "SlowaveCommitNode": "adapters.nodes",
    "SlowaveError": "core.errors",
    "SlowaveMiddleware": "adapters.middleware",
    "SlowaveNode": "adapters.nodes",
    "SlowaveRetriever": "adapters.retriever",
    "SlowaveState": "adapters.state",
    "SlowaveToolkit": "adapters.tools.toolkit",
    "UnavailableError": "core.errors",
    "Weights": "core.weights",
    "with_memory": "adapters.state",
}

__all__ = [
    "ForbiddenError",
    "IncompatibleStoreError",
    "InvalidInputError",
    "NotFoundError",
    "OnnxEmbeddings",
    "Settings",
    "Slowave",
    "SlowaveCommitNode",
    "SlowaveError",
    "SlowaveMiddleware",
    "SlowaveNode",
    "SlowaveRetriever",
    "SlowaveState",
    "SlowaveToolkit",
    "UnavailableError",
    "Weights",
    "with_memory",
]


def __dir__() -> list[str]:
    return list(__all__)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
