"""Picks the few rows of a scope that are worth matching word by word."""

import numpy as np

from .fitted_cue import FittedCue
from .index.arrays import Array, Found, compare, largest
from .index.scope_index import NO_ROW, TYPE_CODES, ScopeIndex
from .matching import date_match
from .query import Query

_CANDIDATES = 44
"""Matching word by word is the costly step, so it gets this many rows and twice the limit."""
_LEADERS = 20
"""The best candidates, whose neighbours are matched too."""
_LENDERS = 3
"""Replaced and visible memories are never returned, so only the best few are worth matching."""
_CLAIMS = 8
"""However many messages repeat a claim, this many claims are looked at."""

_EXACT_WORDS = 0.7
"""Beside 1 for the pooled vectors. Any higher, and rows that only share words crowd in."""
_DATE = 0.5
"""A date counts for less here than in the final score, as a whole day of rows shares it."""


def choose_candidates(
    index: ScopeIndex, query: Query, fitted: FittedCue, holders: Found
) -> tuple[Array, Array]:
    """The rows to match, and for every row of the scope whether it may be returned."""
    rows = index.rows
    rough = _rough_scores(index, query, fitted, holders)
    current = rows["until"] > query.now.timestamp()
    returnable = current & _passes_filters(index, query)

    # These are not returned, but what they are linked to may be.
    lenders = [(rows["replaced"] & ~current).nonzero()[0]] if index.replaced_by else []
    if query.exclude:
        excluded = index.all_rows_of(query.exclude)
        returnable[excluded] = False
        lenders.append(excluded[current[excluded]])
    chosen = [some[largest(rough[some], _LENDERS)] for some in lenders]

    rough[~returnable] = -np.inf
    best = _best_rows(index, rough, _CANDIDATES + 2 * query.limit)
    chosen.append(best)
    if index.has_messages:
        claims = (returnable & ~index.is_message(slice(None))).nonzero()[0]
        chosen.append(claims[largest(rough[claims], _CLAIMS)])

    leaders = best[largest(rough[best], _LEADERS)]
    near = neighbours(index, leaders).ravel()
    near = near[near != NO_ROW]
    return np.unique(np.concatenate([*chosen, near[current[near]]])), returnable


def neighbours(index: ScopeIndex, rows: Array) -> Array:
    """Four arrays: the row before each, the row after, two before and two after."""
    previous, following = index.rows["previous"], index.rows["next"]
    before, after = previous[rows], following[rows]
    near = np.array([before, after, previous[before], following[after]])
    near[2:][near[:2] == NO_ROW] = NO_ROW
    return near


def _rough_scores(index: ScopeIndex, query: Query, fitted: FittedCue, holders: Found) -> Array:
    """A score for every row, from pooled vectors, exact words and dates."""
    centred = len(fitted.vectors) // 2
    dots = compare(fitted.vectors[:centred], index.rows["vector"], "dot")
    rough: Array = (dots * fitted.scales[:centred, None]).max(axis=0) * index.rows["scale"]
    words, holding = holders.pairs(fitted.places)
    np.add.at(rough, holding >> 1, (_EXACT_WORDS * fitted.shares)[words])
    if query.cue.periods:
        rough += _DATE * query.weights.date * date_match(index, slice(None), fitted)
    return rough


def _passes_filters(index: ScopeIndex, query: Query) -> Array | bool:
    passes: Array | bool = True
    if query.types is not None:
        passes &= np.isin(index.rows["type"], [TYPE_CODES.get(name, -2) for name in query.types])
    if query.since is not None:
        passes &= index.rows["when"] >= query.since.timestamp()
    if query.until is not None:
        passes &= index.rows["when"] <= query.until.timestamp()
    return passes


def _best_rows(index: ScopeIndex, rough: Array, count: int) -> Array:
    owners = index.rows["owner"]
    best = largest(rough, count)
    if len(rough) > len(index.entries) and 2 * len(set(owners[best].tolist())) < len(best):
        # A few long entries took the places, so let each entry put up only its best passage.
        starts = np.diff(owners, prepend=-1).nonzero()[0]
        peaks = (rough == np.maximum.reduceat(rough, starts)[owners]).nonzero()[0]
        peaks = peaks[np.diff(owners[peaks], prepend=-1) > 0]
        best = peaks[largest(rough[peaks], count)]
    kept: Array = best[rough[best] > -np.inf]
    return kept
