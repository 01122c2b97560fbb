"""Finds passages by their words alone: the assistant's replies, and the middle of a long paste.

A wordy assistant has said something on every subject, so a reply has to earn its place: it holds
the cue's words where nothing that the user said does. The more surely the cue asks for something
that was said, the less it takes.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..core.arrays import Array
from ..index.placed import Placed
from ..index.scope_index import ScopeIndex
from ..reading.tags import Tag
from .candidates import passes_filters
from .fitted_cue import rarity
from .query import Hit, Query
from .scoring import Scored, ScoredScopes

_AROUND = 0.5
"""Beside 1 for a passage's own words: those of its whole reply, and the match of its request."""
_NEAR_BEST = 0.6
"""Passages that score under this share of the best are left out."""
_FURTHER = 0.9
"""What each further passage of one reply keeps, so that the next best reply is seen too."""
_ASKED = 0.15
"""The share of the bar that is left where the cue asks for a reply."""
_LEAST_RARE_WORDS = 2
"""A cue with less in it than this is held whole by too many passages to count in full."""
LEND, UNHELD = .8, 0
MOST_REPLIES = 5
"""They leave a block some room for the user's own words."""


def search_words(
    indexes: Sequence[ScopeIndex], query: Query, scored: ScoredScopes | None
) -> list[Hit]:
    """Passages, best first. An entry may have several."""
    requests = {scope.origin: scope for scope in scored.scopes} if scored else {}
    hits = [
        hit
        for origin, index in enumerate(indexes)
        if index.words.entries
        for hit in _search(origin, index, query, requests.get(origin))
    ]
    return sorted(hits, key=lambda hit: -hit.score)


def _search(origin: int, index: ScopeIndex, query: Query, scored: Scored | None) -> Iterator[Hit]:
    cue, words, rows = query.cue, index.words, index.words.rows
    owners, is_asked = rows["owner"], cue.has(Tag.RECALLS)
    is_open = (rows["until"] > query.now.timestamp()) & passes_filters(words, query)
    is_open[words.all_rows_of(query.exclude)] = False
    found = words.holders.find(cue.keys)
    shares = cue.emphasis * rarity(np.maximum(found.counts, 1), len(rows) + 2)
    # A request for a reply is mostly words about asking, which no reply holds.
    shares *= np.where(found.counts > 0, 1, UNHELD) if is_asked else 1
    shares /= max(shares.sum(), 1e-9 if is_asked else _LEAST_RARE_WORDS)
    places, holders = found.pairs(np.arange(len(shares)))
    held = np.bincount(holders, shares[places], len(rows))
    _, firsts = np.unique(owners[holders] << 32 | places, return_index=True)
    around = np.bincount(owners[holders[firsts]], shares[places[firsts]], len(words.entries))
    scores = held + _AROUND * around[owners]
    scores += (LEND if is_asked else _AROUND) * _requests_match(index, scored)[owners]
    if is_asked and not scores.any():  # "What did you say?" means the latest reply.
        scores = 1.0 * (owners == owners[is_open].max(initial=-1))

    scores *= (
        is_open
        & rows["has_words"]
        & (scores >= query.weights.reply_bar * (_ASKED if is_asked else 1))
    )
    if not is_asked and scores.any():
        stands_out = held > _held_by_user(index, cue.keys, shares)
        scores *= np.where(rows["is_reply"], query.weights.replies * stands_out, 1)
    (kept,) = (scores > _NEAR_BEST * scores.max()).nonzero()
    kept = kept[np.lexsort((-scores[kept], owners[kept]))]
    scores[kept] *= _FURTHER ** (np.arange(len(kept)) - owners[kept].searchsorted(owners[kept]))
    for row in kept[np.lexsort((kept, -owners[kept], -scores[kept]))][:MOST_REPLIES].tolist():
        passage = Placed((int(rows["start"][row]), int(rows["end"][row])))
        own = tuple(cue.words[at] for at in places[holders == row])
        yield Hit(words.entry_at(row), origin, float(scores[row]), "direct", passage, None, own)


def _requests_match(index: ScopeIndex, scored: Scored | None) -> Array:
    """A reply seldom repeats the request that it answers, so that request lends its match."""
    words, matches = index.words, np.zeros(len(index.words.entries))
    for place in scored.direct.nonzero()[0].tolist() if scored else ():
        assert scored is not None
        request = index.entry_at(scored.match.rows[place])
        for row in words.rows_of(index.reply_to.get(request.id, ""))[:1]:
            matches[words.rows["owner"][row]] = scored.terms["match"][place]
    return matches


def _held_by_user(index: ScopeIndex, keys: Array, shares: Array) -> float:
    """The largest share of the cue that one claim or standing passage holds."""
    if not index.entries:
        return 0.0
    places, holding = index.holders.find(keys).pairs(np.arange(len(keys)))
    held = np.bincount(holding >> 1, shares[places], len(index.rows))
    states = (index.rows["until"] > -np.inf) & (index.rows["standing"] >= 0.5)
    return float(held.max(where=states, initial=0))
