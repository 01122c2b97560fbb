"""Long-term memory for LangChain agents and LangGraph workflows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core.errors import (
        ForbiddenError,
        IncompatibleStoreError,
        InvalidInputError,
        NotFoundError,
        SlowaveError,
        UnavailableError,
    )
    from .core.settings import Settings
    from .engine.slowave import Slowave

__version__ = "0.1.0"

# Exports load on first use: importing Chroma, ONNX Runtime and LangChain takes seconds.
_HOMES = {
    "ForbiddenError": "core.errors",
    "IncompatibleStoreError": "core.errors",
    "InvalidInputError": "core.errors",
    "NotFoundError": "core.errors",
    "Settings": "core.settings",
    "Slowave": "engine.slowave",
    "SlowaveError": "core.errors",
    "UnavailableError": "core.errors",
}

__all__ = [
    "ForbiddenError",
    "IncompatibleStoreError",
    "InvalidInputError",
    "NotFoundError",
    "Settings",
    "Slowave",
    "SlowaveError",
    "UnavailableError",
]


def __dir__() -> list[str]:
    return list(__all__)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
