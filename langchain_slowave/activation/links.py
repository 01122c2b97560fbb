"""Finds the rows that the best matches are linked to, by names or explicitly."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, largest, ranges
from ..index.scope_index import ScopeIndex
from ..reading.names import NAME
from .fitted_cue import FittedCue, rarity
from .query import Query
from .updates import later_statements

MOST_LINKS = 64
"""A term that more rows hold is a hub, and links nothing. Nor are more links of a kind followed."""
_COMMON_WORD = 0.2
"""A rare word that is no name is often shared by chance."""


class Edges(NamedTuple):
    """Links from seeds to rows. Those between the same two ends add up."""

    seeds: Array
    """Places in the list of seeds."""
    rows: Array
    strengths: Array

    def table(self, places: Array, seeds: int, candidates: int) -> Array:
        """The strengths as seeds by candidates. `places` turns rows into candidates, or -1."""
        # The extra first column takes the edges to rows that are not candidates.
        cells = self.seeds * (candidates + 1) + places[self.rows] + 1
        table = np.bincount(cells, self.strengths, seeds * (candidates + 1))
        return table.reshape(seeds, -1)[:, 1:].astype(np.float32)


def name_links(index: ScopeIndex, seeds: Array, fitted: FittedCue) -> tuple[Edges, Edges]:
    """To rows whose subject a seed mentions, and to rows that share a rare term with a seed."""
    counts = index.rows["terms"][seeds]
    terms = ranges(index.rows["first_term"][seeds], counts)
    keys, flags = index.terms["key"][terms], index.terms["flags"][terms]
    owners = np.arange(len(seeds)).repeat(counts)
    # A word of the cue reaches its rows directly, and a link would count it twice.
    is_new = (keys[:, None] != fitted.keys).all(axis=1)
    size = len(index.rows) + 2

    found = index.subjects.find(keys)
    wanted = (found.counts <= MOST_LINKS).nonzero()[0]
    places, rows = found.pairs(wanted)
    strength = rarity(found.counts, size) ** 0.5
    sources = wanted[places]
    mentions = Edges(owners[sources], rows, strength[sources] / index.rows["subject_terms"][rows])

    found = index.holders.find(keys)
    wanted = (is_new & (found.counts > 1) & (found.counts <= MOST_LINKS)).nonzero()[0]
    places, holding = found.pairs(wanted)
    strength = rarity(np.maximum(found.counts - 1, 1), size) ** 2
    sources = wanted[places]
    both_names = holding & flags[sources] & NAME
    shared = Edges(
        owners[sources], holding >> 1, strength[sources] * np.where(both_names, 1, _COMMON_WORD)
    )
    return mentions, shared


def explicit_links(index: ScopeIndex, seeds: Array, query: Query) -> Edges | None:
    """To what the application linked a seed to, for two hops, and to a seed's replacement."""
    found: list[tuple[int, int, float]] = []
    now, until = query.now.timestamp(), index.rows["until"]

    def is_current(entry_id: str) -> bool:
        return any(until[row] > now for row in index.rows_of(entry_id)[:1])

    for place, seed in enumerate(seeds.tolist()):
        seed_id = index.entry_at(seed).id
        if until[seed] > now:
            near = list(filter(is_current, index.linked_to(seed_id)))[:MOST_LINKS]
            further = [far for one in near for far in index.linked_to(one)[:MOST_LINKS]]
            reached = dict.fromkeys(further[:MOST_LINKS], query.weights.decay)
            reached |= dict.fromkeys(near, 1.0)
        else:
            reached = {_latest_version(index, seed_id): 1.0}
        for entry_id, strength in reached.items():
            if entry_id != seed_id and is_current(entry_id):
                found.append((place, index.rows_of(entry_id)[0], strength))
    return Edges(*map(np.array, zip(*found, strict=True))) if found else None


def later_links(index: ScopeIndex, seeds: Array, fitted: FittedCue, is_open: Array) -> Edges:
    """To rows that may have updated what a seed says."""
    found = later_statements(index, index.statements_of(seeds), fitted.common, is_open)
    owners = np.arange(len(seeds)).repeat(index.rows["statements"][seeds])
    return Edges(owners[found.places], index.statements["row"][found.statements], found.strengths)


def strongest_targets(links: list[Edges], pull: Array, is_open: Array, count: int) -> Array:
    """Of the rows that are still open, those that the links reach most strongly."""
    seeds, rows, strengths = map(np.concatenate, zip(*links, strict=True))
    kept = is_open[rows].nonzero()[0]
    targets, places = np.unique(rows[kept], return_inverse=True)
    totals = np.bincount(places, (strengths * pull[seeds])[kept])
    strongest: Array = targets[largest(totals, count)]
    return strongest


def _latest_version(index: ScopeIndex, entry_id: str) -> str:
    seen = {entry_id}
    while (later := index.replaced_by.get(entry_id, entry_id)) not in seen:
        seen.add(entry_id := later)
    return entry_id
