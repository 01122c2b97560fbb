"""The numbers behind a ranking."""

from collections.abc import Callable, Sequence

from ..core.explanation import CueWord, ExplainedMemory
from ..core.results import RecalledMemory
from .index import ScopeIndex
from .query import Hit, Query
from .ranking import rank


def explain(
    indexes: Sequence[ScopeIndex], query: Query, view: Callable[[Hit], RecalledMemory]
) -> tuple[list[CueWord], list[ExplainedMemory], list[ExplainedMemory]]:
    memories = [
        ExplainedMemory(**dict(view(hit)), matches=[], links=[], terms={"match": hit.score})
        for hit in rank(indexes, query).hits
    ]
    return [], memories, []
