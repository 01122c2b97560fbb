"""An order of every entry that may be returned, for a caller that pages through them all."""

import heapq
from collections.abc import Iterator

import numpy as np

from .ranking import Ranking
from .scoring import Scored

_Placed = tuple[int, str, float]
"""Which index holds the entry, its id, and its score."""


def full_order(ranking: Ranking) -> Iterator[_Placed]:
    """The picks, and then the rest by the first, rough scan. Scores are positive and never rise."""
    seen, lowest = set(), 1.0
    for pick in ranking.picks:
        seen.add(pick.entry.id)
        yield pick.scope.origin, pick.entry.id, (lowest := max(float(pick.score), 0))
    rough = map(_roughly, ranking.scored.scopes if ranking.scored else ())
    for origin, entry_id, likeness in heapq.merge(*rough, key=lambda one: -one[2]):
        if entry_id not in seen:
            seen.add(entry_id)
            yield origin, entry_id, lowest * min(max((1 + likeness) / 2, 0), 1)


def _roughly(scope: Scored) -> Iterator[_Placed]:
    index, candidates = scope.index, scope.candidates
    meaning = np.maximum.reduceat(candidates.meaning, index.rows["first_statement"])
    likeness = candidates.rough + meaning
    (rows,) = candidates.returnable.nonzero()
    for row in rows[np.argsort(-likeness[rows], kind="stable")]:
        yield scope.origin, index.entry_at(row).id, float(likeness[row])
