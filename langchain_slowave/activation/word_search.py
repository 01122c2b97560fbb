"""Finds passages by their words alone: the assistant's replies, and the middle of a long paste.

A wordy assistant has said something on every subject, so a reply has to earn its place: the cue
asks about it, or it holds the cue's words where nothing that the user said does.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..core.arrays import Array, largest
from ..index.scope_index import ScopeIndex
from ..reading.standing import STANDS
from ..text import english
from ..text.words import stems_of, term_key
from .candidates import passes_filters
from .fitted_cue import rarity
from .query import Hit, Query
from .scoring import Scored, ScoredScopes

_TALK_KEYS = np.array(sorted(map(term_key, stems_of(english.TALK))), np.uint32)

_WHOLE_REPLY = 0.5
"""Beside 1 for a passage's own words. The rest of its reply says what it is part of."""
_REQUEST = 0.4
"""A reply seldom repeats the request that it answers, so that request lends its match."""
_NEAR_BEST = 0.55
"""Passages that score under this share of the best are left out."""
_FURTHER = 0.85
"""What each further passage of one reply keeps, so that the next best reply is seen too."""
_LEAST_ASKED, _LEAST_UNASKED = 0.15, 0.6
"""The share of the cue that a passage must hold, if the cue asks about a reply and if not."""
_AHEAD_OF_USER = 0.15
"""Unasked, a reply must hold this much more of the cue than any statement does."""
_MOST_PASSAGES, _MOST_UNASKED = 24, 2
"""More than a block can show; and so few that unasked replies never fill a working set."""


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
    is_open = (rows["until"] > query.now.timestamp()) & passes_filters(words, query)
    is_open[words.all_rows_of(query.exclude)] = False
    found = words.holders.find(cue.keys)
    shares = cue.emphasis * rarity(np.maximum(found.counts, 1), len(rows) + 2)
    if cue.asks_for_reply:
        shares *= (cue.keys[:, None] != _TALK_KEYS).all(axis=1)
    (telling,) = shares.nonzero()
    shares = shares[telling] / max(shares.sum(), 1e-9)
    places, holders = found.pairs(telling)
    held = np.bincount(holders, shares[places], len(rows))

    if cue.asks_for_reply:
        scores = _asked_scores(index, held, shares[places], places, holders, scored)
        if not len(telling):  # "What did you say?" means the latest reply.
            scores = 1.0 * (rows["owner"] == rows["owner"][is_open].max(initial=-1))
        scores *= is_open & (scores >= _LEAST_ASKED)
        scores *= scores >= _NEAR_BEST * scores.max()
        scores *= _FURTHER ** _better_in_same_entry(rows["owner"], scores)
    else:
        scores = held * (is_open & (held >= _LEAST_UNASKED))
        if scores.any():
            stands_out = held >= _held_by_user(index, cue.keys[telling], shares) + _AHEAD_OF_USER
            scores *= np.where(rows["is_reply"], query.weights.replies * stands_out, 1)
    (kept,) = scores.nonzero()
    most = _MOST_PASSAGES if cue.asks_for_reply else _MOST_UNASKED
    for row in kept[np.lexsort((kept, -rows["owner"][kept], -scores[kept]))][:most].tolist():
        passage = int(rows["start"][row]), int(rows["end"][row])
        own = tuple(cue.words[at] for at in telling[places[holders == row]])
        yield Hit(words.entry_at(row), origin, float(scores[row]), "direct", passage, None, own)


def _asked_scores(
    index: ScopeIndex,
    held: Array,
    shares: Array,
    places: Array,
    holders: Array,
    scored: Scored | None,
) -> Array:
    """Each passage's own words, with those of its whole reply and the match of its request."""
    words, owners = index.words, index.words.rows["owner"]
    _, firsts = np.unique(owners[holders] << 32 | places, return_index=True)
    whole = _WHOLE_REPLY * np.bincount(owners[holders[firsts]], shares[firsts], len(words.entries))
    if scored is not None:
        matches = scored.terms["match"] * scored.relevant
        for place in largest(matches, _MOST_PASSAGES).tolist():
            request = index.entry_at(scored.match.rows[place])
            for row in words.rows_of(index.reply_to.get(request.id, ""))[:1]:
                whole[owners[row]] += _REQUEST * matches[place]
    scores: Array = held + whole[owners]
    return scores


def _better_in_same_entry(owners: Array, scores: Array) -> Array:
    (kept,) = scores.nonzero()
    kept = kept[np.lexsort((-scores[kept], owners[kept]))]
    counts = np.zeros(len(scores))
    counts[kept] = np.arange(len(kept)) - owners[kept].searchsorted(owners[kept])
    return counts


def _held_by_user(index: ScopeIndex, keys: Array, shares: Array) -> float:
    """The largest share of the cue that one passage holds, leaving aside requests and chatter."""
    if not index.entries:
        return 0.0
    places, holding = index.holders.find(keys).pairs(np.arange(len(keys)))
    held = np.bincount(holding >> 1, shares[places], len(index.rows))
    states = index.rows["until"] > -np.inf
    return float(
        held.max(
            where=states & (~index.is_message(slice(None)) | (index.rows["standing"] >= STANDS)),
            initial=0,
        )
    )
