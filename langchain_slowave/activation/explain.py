"""The numbers behind a ranking, from the same computation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ..core.explanation import CueWord, ExplainedMemory, LinkGain, WordMatch
from ..core.results import RecalledMemory
from ..text.sentences import PASSAGE_CHARS
from .index.passages import read_passages, term_key
from .index.scope_index import ScopeIndex
from .matching import term_distances
from .query import Hit, Query
from .scoring import ScoredScopes, score_scopes
from .selection import Pick, picks, select

_NEAR_MISSES = 5
"""Enough to see where the working set ended."""
_VISIBLE = 0.005
"""A smaller gain would be shown as 0.00."""
_CLEAR_MATCH = 0.15
"""Every word has a closest one, and below this it is not worth naming."""


def explain(
    indexes: Sequence[ScopeIndex], query: Query, view: Callable[[Hit], RecalledMemory]
) -> tuple[list[CueWord], list[ExplainedMemory], list[ExplainedMemory]]:
    """The cue's words, the working set, and the entries that came closest to it."""
    scored = score_scopes(indexes, query)
    if scored is None:
        return [], [], []
    words = [query.cue.words[place] for place in scored.fitted.places]
    shares = scored.fitted.shares * (1 - scored.scale.meaning)
    cue = [CueWord(word=words[at], weight=shares[at]) for at in scored.fitted.places.argsort()]

    def explained(pick: Pick) -> ExplainedMemory:
        terms = {name: float(values[pick.place]) for name, values in pick.scope.terms.items()}
        return ExplainedMemory(
            **dict(view(pick.hit())),
            matches=list(_matches(pick, scored, words)),
            links=sorted(_links(pick, scored, words, query), key=lambda link: -link.gain),
            terms={name: value for name, value in (terms | pick.adjustments).items() if value},
            left_out=pick.left_out,
        )

    above = select(scored, query)
    seen = {pick.entry.id for pick in above}
    below = (pick for pick in picks(scored, query, relevant=False) if pick.entry.id not in seen)
    missed = [pick for pick in above if pick.left_out]
    missed += [replace(pick, left_out="floor") for pick in islice(below, _NEAR_MISSES)]
    missed.sort(key=lambda pick: -pick.score)
    chosen = [explained(pick) for pick in above if not pick.left_out]
    return cue, chosen, [explained(pick) for pick in missed[:_NEAR_MISSES]]


def _matches(pick: Pick, scored: ScoredScopes, words: list[str]) -> Iterator[WordMatch]:
    index = pick.scope.index
    passages = read_passages(pick.entry.content, getattr(pick.entry, "speaker", None))
    # A trace keeps hashes alone, so the words are read from the text again.
    spelling = {
        term_key(term.stem): passage.text[term.start : term.end]
        for passage in passages
        if passage.start == index.rows["start"][pick.row]
        for term, _ in passage.terms
    }
    terms = index.rows["first_term"][pick.row] + np.arange(index.rows["terms"][pick.row])
    distances, _ = term_distances(index, terms, scored.fitted)
    closest = index.terms["key"][terms[distances.argmin(axis=1)]]
    strengths = pick.scope.activation[pick.place, :-1]
    for word, key, strength in zip(words, closest.tolist(), strengths.tolist(), strict=True):
        if strength >= _CLEAR_MATCH:
            yield WordMatch(cue_word=word, memory_word=spelling.get(key), strength=min(strength, 1))


def _links(pick: Pick, scored: ScoredScopes, words: list[str], query: Query) -> Iterator[LinkGain]:
    scope = pick.scope
    for kind, spread in scope.spreads.items():
        arrivals = spread.arrivals(scope.activation)[:, pick.place] * scored.scale.shares
        # Each entry of the cue counts once, for the offer that brought most of it.
        arrivals *= np.arange(len(arrivals))[:, None] == arrivals.argmax(axis=0)
        for offer, gains in enumerate(arrivals):
            if gains.sum() < _VISIBLE:
                continue
            row = scope.match.rows[spread.sources[offer, pick.place]]
            source = scope.index.entry_at(row)
            is_current = scope.index.rows["until"][row] > query.now.timestamp()
            text = source.content[scope.index.rows["start"][row] :][:PASSAGE_CHARS]
            yield LinkGain(
                source_id=source.id,
                source_content=text if is_current else "(a memory that this one replaced)",
                kind=kind,
                hop=spread.hops[offer] if spread.hops else 1,
                cue_words=[words[at] for at in (gains[:-1] >= _VISIBLE).nonzero()[0]],
                gain=float(gains.sum()),
            )
