"""Fits a cue to the scopes that it will be matched against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, largest, quantize
from ..index.scope_index import ScopeIndex
from ..index.tables import Lookup
from ..text.dates import Period
from .query import Query

MOST_WORDS = 24
"""Each is compared with every word of every candidate."""
PRIOR_ROWS = 20
"""A scope's mean vector says little until the scope is about this large."""


@dataclass(frozen=True, slots=True)
class FittedCue:
    """The cue's most telling words, and its pooled vectors as int8."""

    places: Array
    """Where the words are in the cue."""
    keys: Array
    signs: Array
    shares: Array
    """Each word's part of the cue. They sum to 1."""
    holders: list[Lookup]
    """For each index, the rows that hold each word of the cue."""
    vectors: Array
    """The cue's vectors less what the whole scope has in common, and then as they are."""
    scales: Array
    periods: list[Period]
    today: int
    common: Array
    """What the vectors of the whole scope have in common."""


def rarity(holders: Array, rows: int) -> Array:
    """Inverse document frequency, scaled so that a term held by one row has 1."""
    # A row that holds a word both as a name and not is counted twice.
    holders = np.minimum(holders, rows)
    scaled: Array = np.log((rows + 1) / (holders + 0.5)) / np.log((rows + 1) / 1.5)
    return scaled


def fit_cue(indexes: Sequence[ScopeIndex], query: Query) -> FittedCue:
    """All scopes are counted as one, so that their scores can be compared."""
    cue = query.cue
    rows = sum(len(index.rows) for index in indexes)
    holders = [index.holders.find(cue.keys) for index in indexes]
    counts = sum((found.counts for found in holders[1:]), holders[0].counts)

    shares = cue.emphasis * rarity(np.maximum(counts, 1), rows + 2)
    held = counts > 0
    # A long cue has words that are neither in the scope nor encoded. Nothing could match them.
    places = largest(shares * (1 + held) * (held | cue.signs.any(axis=1)), MOST_WORDS)
    shares = shares[places].astype(np.float32)

    statements = sum(len(index.statements) for index in indexes)
    common = sum(index.vector_sum for index in indexes) / (statements + PRIOR_ROWS)
    vectors, scales = quantize(np.concatenate([cue.pooled - common, cue.pooled]))
    return FittedCue(
        places,
        cue.keys[places],
        cue.signs[places],
        shares / max(shares.sum(), 1e-9),
        holders,
        vectors,
        scales.astype(np.float32),
        cue.periods,
        query.now.toordinal(),
        np.asarray(common),
    )
