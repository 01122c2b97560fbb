"""Ranks by pooled vector and shared words."""

from collections.abc import Sequence

import numpy as np

from ..core.records import Memory
from .index import ScopeIndex
from .query import Hit, Query, Ranking
from .traces import read


def rank(indexes: Sequence[ScopeIndex], query: Query) -> Ranking:
    hits = []
    for origin, index in enumerate(indexes):
        for entry in index.entries:
            if entry.id in query.exclude or (
                isinstance(entry, Memory)
                and (
                    not entry.retrievable
                    or entry.expired(query.now)
                    or (query.types is not None and entry.type not in query.types)
                    or (query.since is not None and entry.when < query.since)
                    or (query.until is not None and entry.when > query.until)
                )
            ):
                continue
            spans, pooled, keys = read(entry.trace)
            cosines = pooled @ query.cue.pooled
            shared = np.isin(query.cue.keys, keys).sum() / max(len(query.cue.keys), 1)
            score = float(cosines.max() + 0.3 * shared)
            if score >= query.weights.floor:
                start, end = spans[cosines.argmax()]
                hits.append(Hit(entry, origin, score, "direct", entry.content[start:end]))
    hits.sort(key=lambda hit: -hit.score)
    return Ranking(hits[: query.limit], len(hits) > query.limit)
