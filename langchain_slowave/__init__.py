"""Long-term memory for LangChain agents and LangGraph workflows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .adapters.backfill import backfill
    from .adapters.channel import MemoryField
    from .adapters.middleware import SlowaveMiddleware
    from .adapters.nodes import SlowaveCommitNode, SlowaveNode
    from .adapters.retriever import SlowaveRetriever
    from .adapters.state import SlowaveState, with_memory
    from .adapters.store.store import SlowaveStore
    from .adapters.tools.toolkit import SlowaveToolkit
    from .core.errors import (
        ForbiddenError,
        IncompatibleStoreError,
        InvalidInputError,
        NotFoundError,
        SlowaveError,
        UnavailableError,
    )
    from .core.explanation import (
        CueWord,
        ExplainedMemory,
        ExplainedStatement,
        Explanation,
        LinkGain,
        WordMatch,
    )
    from .core.requests import Source
    from .core.results import (
        Activation,
        BackfillReport,
        BriefedMemory,
        Briefing,
        CommitReceipt,
        Correction,
        Document,
        FeedbackReceipt,
        Forgetting,
        Forgotten,
        HealthReport,
        HistoryEvent,
        ImportReport,
        Line,
        Link,
        MemoryDetail,
        MemoryPage,
        Provenance,
        RecalledMemory,
        RecalledProcedure,
        RecentAgent,
        Rejection,
        Remembered,
        ScopeWarning,
        SessionContext,
        StoredMemory,
        TaggedStatement,
        Turn,
        Vault,
        WorkingSet,
    )
    from .core.settings import Settings
    from .core.weights import Weights
    from .encoding import OnnxEmbeddings
    from .slowave import Slowave

__version__ = "0.1.0"

__all__ = [
    "Activation",
    "BackfillReport",
    "BriefedMemory",
    "Briefing",
    "CommitReceipt",
    "Correction",
    "CueWord",
    "Document",
    "ExplainedMemory",
    "ExplainedStatement",
    "Explanation",
    "FeedbackReceipt",
    "ForbiddenError",
    "Forgetting",
    "Forgotten",
    "HealthReport",
    "HistoryEvent",
    "ImportReport",
    "IncompatibleStoreError",
    "InvalidInputError",
    "Line",
    "Link",
    "LinkGain",
    "MemoryDetail",
    "MemoryField",
    "MemoryPage",
    "NotFoundError",
    "OnnxEmbeddings",
    "Provenance",
    "RecalledMemory",
    "RecalledProcedure",
    "RecentAgent",
    "Rejection",
    "Remembered",
    "ScopeWarning",
    "SessionContext",
    "Settings",
    "Slowave",
    "SlowaveCommitNode",
    "SlowaveError",
    "SlowaveMiddleware",
    "SlowaveNode",
    "SlowaveRetriever",
    "SlowaveState",
    "SlowaveStore",
    "SlowaveToolkit",
    "Source",
    "StoredMemory",
    "TaggedStatement",
    "Turn",
    "UnavailableError",
    "Vault",
    "Weights",
    "WordMatch",
    "WorkingSet",
    "backfill",
    "with_memory",
]

# Exports load on first use: importing Chroma, ONNX Runtime and LangChain takes seconds.
_HOMES = {
    "backfill": "adapters.backfill",
    "SlowaveStore": "adapters.store.store",
    "MemoryField": "adapters.channel",
    "SlowaveMiddleware": "adapters.middleware",
    "SlowaveCommitNode": "adapters.nodes",
    "SlowaveNode": "adapters.nodes",
    "SlowaveRetriever": "adapters.retriever",
    "SlowaveState": "adapters.state",
    "with_memory": "adapters.state",
    "SlowaveToolkit": "adapters.tools.toolkit",
    "OnnxEmbeddings": "encoding",
    "Slowave": "slowave",
}
_PLAIN_MODULES = (
    "core.errors",
    "core.results",
    "core.explanation",
    "core.requests",
    "core.settings",
)


def __dir__() -> list[str]:
    return list(__all__)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = [_HOMES[name]] if name in _HOMES else _PLAIN_MODULES
        modules = (import_module(f".{home}", __name__) for home in homes)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
