"""What goes into a ranking, and what comes out."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from ..core.arrays import Array
from ..core.records import Memory, Procedure
from ..core.weights import Weights
from ..index.scope_index import ScopeIndex
from ..reading.traces import NEEDS_CONTEXT
from ..text.sentences import Span
from .cue import Cue
from .feedback import FeedbackTable

_PLACING_COLUMNS = ("start", "end", "wording", "flags")


@dataclass(frozen=True, slots=True)
class Query:
    cue: Cue
    limit: int
    now: datetime
    weights: Weights
    feedback: FeedbackTable | None = None
    exclude: Set[str] = frozenset()
    """Ids not to return. They still pass activation to their neighbours."""
    visible: Set[int] = frozenset()
    """The wordings of sentences that the model can see, whose exact copies it does not need."""
    speaker: str | None = None
    """Who is asking, where several people share a scope."""
    only: Set[str] | None = None
    """If given, no other id is returned."""
    types: Set[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    cosine_offset: float = 0.0
    """How much more alike this embedder finds unrelated texts than the default one does."""


class Placed(NamedTuple):
    """A statement within its entry."""

    span: Span
    wording: int
    needs_context: bool


@dataclass(frozen=True, slots=True)
class Hit:
    entry: Memory | Procedure
    origin: int
    """Which of the indexes holds it."""
    score: float
    pathway: Literal["direct", "associated"]
    passage: Span
    statement: Placed | None = None
    """The statement of the passage that fits the cue best; None if it was found by words alone."""
    by_words: tuple[str, ...] = ()
    """The words of the cue that it holds, if it was found by those alone."""
    needs_context: bool = True
    """False where the passage is known to stand alone."""


def placed(index: ScopeIndex, statement: int) -> Placed:
    return all_placed(index, slice(statement, statement + 1))[0]


def all_placed(index: ScopeIndex, statements: Array | slice) -> list[Placed]:
    columns = (index.statements[name][statements].tolist() for name in _PLACING_COLUMNS)
    return [
        Placed((start, end), wording, bool(flags & NEEDS_CONTEXT))
        for start, end, wording, flags in zip(*columns, strict=True)
    ]
