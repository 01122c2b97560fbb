"""From a cue to a working set."""

from collections.abc import Sequence

from .index.scope_index import ScopeIndex
from .query import Query, Ranking
from .scoring import score_scopes
from .selection import select


def rank(indexes: Sequence[ScopeIndex], query: Query) -> Ranking:
    """The first index is the caller's own scope, which wins ties."""
    scored = score_scopes(indexes, query)
    picks = select(scored, query) if scored else []
    hits = [pick.hit() for pick in picks if pick.left_out is None]
    return Ranking(hits, any(pick.left_out in ("limit", "budget") for pick in picks))
