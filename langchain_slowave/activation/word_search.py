"""Finds passages by their words alone: the assistant's replies, and the middle of a long paste.

A wordy assistant has said something on every subject, so a reply has to earn its place: it holds
the cue's words where nothing that the user said does. The more surely the cue asks for something
that was said, the less it takes.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..core.arrays import Array, largest, weighted
from ..index.placed import Placed
from ..index.scope_index import ScopeIndex
from ..reading.tags import Tag
from .candidates import passes_filters
from .fitted_cue import MOST_WORDS, rarity
from .query import Hit, Query
from .scoring import ScoredScopes

_AROUND = 0.6
"""Beside 1 for a word in the passage: one elsewhere in its reply, or in the request for that."""
_NEAR_BEST = 0.7
"""Passages that score under this share of the best are left out."""
_FURTHER = 0.95
"""What each further passage of one reply keeps, so that the next best reply is seen too."""
_ASKED = 0.25
"""The share of the bar that is left where the cue asks for a reply."""
_FULL_WORDS = 2
"""So many rare words are a full match, however many or few the cue has."""
MOST_REPLIES = 5
"""They leave a block some room for the user's own words."""


def search_words(
    indexes: Sequence[ScopeIndex], query: Query, scored: ScoredScopes | None
) -> list[Hit]:
    """Passages, best first. An entry may have several."""
    hits = [
        hit
        for origin, index in enumerate(indexes)
        if index.words.entries
        for hit in _search(origin, index, query, scored)
    ]
    return sorted(hits, key=lambda hit: -hit.score)


def _search(
    origin: int, index: ScopeIndex, query: Query, scopes: ScoredScopes | None
) -> Iterator[Hit]:
    cue, words, rows = query.cue, index.words, index.words.rows
    owners, is_asked = rows["owner"], cue.has(Tag.RECALLS)
    is_open = (rows["until"] > query.now.timestamp()) & passes_filters(words, query)
    is_open[words.all_rows_of(query.exclude)] = False
    found = words.holders.find(cue.keys)
    shares = cue.emphasis * rarity(np.maximum(found.counts, 1), len(rows) + 2) ** 2
    shares /= _FULL_WORDS
    told = largest(shares * (found.counts > 0), MOST_WORDS)
    places, holders = found.pairs(told)
    # The last column is for the meaning of the request.
    around, shares = np.zeros((len(words.entries), len(told) + 1)), np.append(shares[told], 1)
    for entry, activation in _requests(origin, scopes, len(cue.keys)):
        around[entry] = activation[[*told, -1]]
    around[owners[holders], places] = 1
    held = np.bincount(holders, shares[places], len(rows))
    scores = (1 - _AROUND) * held + _AROUND * weighted(around, shares)[owners]
    if is_asked and not scores.any():  # "What did you say?" means the latest reply.
        scores = 1.0 * (owners == owners[is_open].max(initial=-1))

    scores *= (
        is_open
        & rows["has_words"]
        & (scores >= query.weights.reply_bar * (_ASKED if is_asked else 1))
    )
    if not is_asked and scores.any():
        stands_out = held > _held_by_user(index, cue.keys[told], shares)
        scores *= np.where(rows["is_reply"], query.weights.replies * stands_out, 1)
    scores /= max(scores.max(), 1)
    (kept,) = (scores > _NEAR_BEST * scores.max()).nonzero()
    kept = kept[np.lexsort((-scores[kept], owners[kept]))]
    scores[kept] *= _FURTHER ** (np.arange(len(kept)) - owners[kept].searchsorted(owners[kept]))
    for row in kept[np.lexsort((kept, -owners[kept], -scores[kept]))][:MOST_REPLIES].tolist():
        passage = Placed((int(rows["start"][row]), int(rows["end"][row])))
        own = tuple(cue.words[at] for at in told[places[holders == row]])
        yield Hit(words.entry_at(row), origin, float(scores[row]), "direct", passage, None, own)


def _requests(origin: int, scopes: ScoredScopes | None, size: int) -> Iterator[tuple[int, Array]]:
    """A reply seldom repeats the request that it answers, so that request lends its match."""
    scored = scopes and next((one for one in scopes.scopes if one.origin == origin), None)
    if not (scopes and scored):
        return
    index, words = scored.index, scored.index.words
    for place in scored.direct.nonzero()[0].tolist():
        request = index.entry_at(scored.match.rows[place])
        for row in words.rows_of(index.reply_to.get(request.id, ""))[:1]:
            activation = np.zeros(size + 1)
            activation[[*scopes.fitted.places, -1]] = scored.activation[place]
            yield words.rows["owner"][row], activation


def _held_by_user(index: ScopeIndex, keys: Array, shares: Array) -> float:
    """The largest share of the cue that one claim or standing passage holds."""
    if not index.entries:
        return 0.0
    places, holding = index.holders.find(keys).pairs(np.arange(len(keys)))
    held = np.bincount(holding >> 1, shares[places], len(index.rows))
    states = (index.rows["until"] > -np.inf) & (index.rows["standing"] >= 0.5)
    return float(held.max(where=states, initial=0))
