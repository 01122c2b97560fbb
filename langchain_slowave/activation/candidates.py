"""Picks the few rows of a scope that are worth matching word by word."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, compare, largest
from ..index.entry_rows import TYPE_CODES, EntryRows
from ..index.scope_index import ScopeIndex
from ..index.tables import NO_ROW, Lookup
from .fitted_cue import FittedCue
from .matching import date_match
from .query import Query

_CANDIDATES = 44
"""Matching word by word is the costly step, so it gets this many rows and twice the limit."""
_RESERVED = 8
"""So many claims are matched however many messages repeat them, and so many that only lend."""


class Candidates(NamedTuple):
    rows: Array
    returnable: Array
    """For every row of the scope, whether it may be returned."""
    meaning: Array
    """For every statement of the scope, how close its pooled vector is to the cue's."""
    rough: Array
    """For every row of the scope, what exact words, dates and the speaker give it."""


def choose_candidates(
    index: ScopeIndex, query: Query, fitted: FittedCue, holders: Lookup
) -> Candidates:
    rows = index.rows
    meaning, by_words = _meaning(index, fitted), _words_and_dates(index, query, fitted, holders)
    is_split = len(index.statements) > len(rows)
    rough = by_words + (
        np.maximum.reduceat(meaning, rows["first_statement"]) if is_split else meaning
    )
    current = rows["until"] > query.now.timestamp()
    returnable = current & passes_filters(index, query)

    # These are not returned, but what they are linked to may be.
    lenders = [(rows["replaced"] & ~current).nonzero()[0]] if index.replaced_by else []
    if len(excluded := _excluded_rows(index, query)):
        returnable[excluded] = False
        lenders.append(excluded[current[excluded]])
    chosen = [some[largest(rough[some], _RESERVED)] for some in lenders]
    if index.has_messages:
        (eligible,) = returnable.nonzero()
        returnable[eligible[older_copies(index, eligible, rows["copy_key"][eligible])]] = False

    rough[~returnable] = -np.inf
    best = _best_rows(index, rough, _CANDIDATES + 2 * query.limit)
    chosen.append(best)
    if index.has_messages:
        claims = (returnable & ~index.is_message(slice(None))).nonzero()[0]
        chosen.append(claims[largest(rough[claims], _RESERVED)])

    leaders = best[largest(rough[best], _CANDIDATES // 2)]
    near = neighbours(index, leaders).ravel()
    near = near[near != NO_ROW]
    chosen.append(near[current[near]])
    return Candidates(np.unique(np.concatenate(chosen)), returnable, meaning, by_words)


def older_copies(index: ScopeIndex, rows: Array, wordings: Array) -> Array:
    """The places of messages whose words a claim, or a newer message, among these also has."""
    ordered = np.sort(wordings)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return np.empty(0, np.intp)
    (twins,) = (repeated.take(repeated.searchsorted(wordings), mode="clip") == wordings).nonzero()
    is_message = index.is_message(rows[twins])
    order = np.lexsort((index.rows["when"][rows[twins]], ~is_message, wordings[twins]))[:-1]
    is_last = np.diff(np.sort(wordings[twins])) != 0
    older: Array = twins[order[~is_last & is_message[order]]]
    return older


def neighbours(index: ScopeIndex, rows: Array) -> Array:
    """Four arrays: the row before each, the row after, two before and two after."""
    previous, following = index.rows["previous"], index.rows["next"]
    before, after = previous[rows], following[rows]
    near = np.array([before, after, previous[before], following[after]])
    near[2:][near[:2] == NO_ROW] = NO_ROW
    return near


def _meaning(index: ScopeIndex, fitted: FittedCue) -> Array:
    centred = len(fitted.vectors) // 2
    dots = compare(fitted.vectors[:centred], index.statements["vector"], "dot")
    meaning: Array = (dots * fitted.scales[:centred, None]).max(axis=0) * index.statements["scale"]
    return meaning


def _words_and_dates(index: ScopeIndex, query: Query, fitted: FittedCue, holders: Lookup) -> Array:
    words, holding = holders.pairs(fitted.places)
    scores = np.zeros(len(index.rows), np.float32)
    np.add.at(scores, holding >> 1, fitted.shares[words])
    if query.cue.periods:
        scores += query.weights.date * date_match(index, slice(None), fitted)
    if query.speaker:
        scores += query.weights.speaker * index.is_about(slice(None), query.speaker)
    return scores


def _excluded_rows(index: ScopeIndex, query: Query) -> Array:
    """Those that the caller named, and messages of which it can see every sentence."""
    excluded = index.all_rows_of(query.exclude)
    if not (query.visible and index.has_messages):
        return excluded
    seen = index.is_worded_as(query.visible, slice(None))
    whole = np.logical_and.reduceat(seen, index.rows["first_statement"])
    return np.union1d(excluded, (whole & index.is_message(slice(None))).nonzero()[0])


def passes_filters(index: EntryRows, query: Query) -> Array | bool:
    rows = index.rows
    passes: Array | bool = True
    if query.only is not None:
        passes = np.zeros(len(rows), bool)
        passes[index.all_rows_of(query.only)] = True
    if query.types is not None:
        passes &= np.isin(rows["type"], [TYPE_CODES.get(name, -2) for name in query.types])
    if query.since is not None:
        passes &= rows["when"] >= query.since.timestamp()
    if query.until is not None:
        passes &= rows["when"] <= query.until.timestamp()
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
