"""Spreads activation along links, one entry of the cue at a time.

A link passes on only the parts of the cue that its target lacks, so a memory gains when it and
its neighbour cover the cue together, and gains nothing from one that says the same.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.weights import Weights
from ..index.scope_index import ScopeIndex
from .candidates import neighbours


class Spread(NamedTuple):
    """One kind of link. Arrays have a row for each offer and a column for each candidate."""

    sources: Array
    """Places among the candidates."""
    strengths: Array
    hops: tuple[int, ...] = ()
    """For each offer; empty if all are first hops."""

    def arrivals(self, activation: Array) -> Array:
        """What each offer adds to each candidate, for each entry of the cue."""
        lacking = np.maximum(activation[self.sources] - activation, 0)
        arrived: Array = lacking * self.strengths[..., None]
        return arrived


def along_sequence(
    index: ScopeIndex, rows: Array, places: Array, named: Array, weights: Weights
) -> Spread:
    """`places` turns a row into its place among the candidates, or -1 if it may not lend."""
    sources = places[neighbours(index, rows)]
    sides = np.array([1, 1, weights.decay, weights.decay], np.float32)
    strengths = sides[:, None] * (weights.sequence + weights.sequence_of_subject * named)
    strengths[0] += weights.reply * is_reply(index, rows)
    return Spread(sources, strengths * (sources >= 0), (1, 1, 2, 2))


def is_reply(index: ScopeIndex, rows: Array) -> Array:
    before, owners = index.rows["previous"][rows], index.rows["owner"]
    follows_question = (before >= 0) & index.rows["asks"][before]
    # Where the assistant answered, the user's next message does not.
    follows_question &= ~index.rows["after_reply"][rows]
    replies: Array = follows_question & index.is_message(rows) & (owners[before] != owners[rows])
    return replies


def within_group(index: ScopeIndex, rows: Array, match: Array, weight: float) -> Spread:
    """From the best match of each thread or session to the rest of it."""
    groups = index.rows["group"][rows]
    order = np.lexsort((-match, groups))
    leaders = order[groups[order].searchsorted(groups)]
    return Spread(leaders[None], np.full((1, len(rows)), weight, np.float32))
