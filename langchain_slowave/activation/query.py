"""What goes into a ranking, and what comes out."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from ..core.records import Memory, Procedure
from ..core.weights import Weights
from ..encoding import Vectors
from ..index.placed import Placed
from .cue import Cue
from .feedback import FeedbackTable


class Gist(NamedTuple):
    """What a request is about, scaled so that a statement's product with it is like a cosine."""

    vectors: Vectors
    need: Vectors | float = 0.0
    """What such a request tends to need, where that has been fitted for the embedder."""
    by_chance: float = 0.0


@dataclass(frozen=True, slots=True)
class Query:
    cue: Cue
    cosine_offset: float
    """How much more alike the embedder finds unrelated texts than the default one does."""
    gist: Callable[[], Gist]
    foreign_gist: Callable[[], Gist | None]
    """For the statements that the default embedder cannot read."""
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


@dataclass(frozen=True, slots=True)
class Hit:
    entry: Memory | Procedure
    origin: int
    """Which of the indexes holds it."""
    score: float
    pathway: Literal["direct", "associated"]
    passage: Placed
    statement: Placed | None = None
    """The statement of the passage that fits the cue best; None if it was found by words alone."""
    by_words: tuple[str, ...] = ()
    """The words of the cue that it holds, if it was found by those alone."""
