"""What goes into a ranking, and what comes out."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ..core.records import Memory, Procedure
from ..core.weights import Weights
from .cue import Cue
from .feedback import FeedbackTable


@dataclass(frozen=True, slots=True)
class Query:
    cue: Cue
    limit: int
    now: datetime
    weights: Weights
    feedback: FeedbackTable | None = None
    exclude: Set[str] = frozenset()
    """Ids not to return. They still pass activation to their neighbours."""
    types: Set[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    cosine_offset: float = 0.0
    """How much more alike this embedder finds unrelated texts than the default one does."""


@dataclass(frozen=True, slots=True)
class Hit:
    entry: Memory | Procedure
    origin: int
    """Which of the indexes holds it."""
    score: float
    pathway: Literal["direct", "associated"]
    passage: str


@dataclass(frozen=True, slots=True)
class Ranking:
    hits: list[Hit]
    more: bool
    """Relevant entries were left out for the limit or the character budget."""
