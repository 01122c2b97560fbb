"""The numbers behind a ranking, from the same computation."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from ..core.explanation import CueWord, ExplainedMemory, LeftOut, LinkGain, WordMatch
from ..core.results import RecalledMemory
from ..text.sentences import PASSAGE_CHARS
from ..text.words import find_terms, term_key
from .matching import term_distances
from .query import Hit, Query
from .ranking import Ranking
from .scoring import ScoredScopes
from .selection import Pick, picks

_NEAR_MISSES = 5
"""Enough to see where the working set ended."""
_VISIBLE = 0.005
"""A smaller gain would be shown as 0.00."""
_CLEAR_MATCH = 0.15
"""Every word has a closest one, and below this it is not worth naming."""


def explain(
    ranking: Ranking, view: Callable[[Hit], RecalledMemory]
) -> tuple[list[CueWord], list[ExplainedMemory], list[ExplainedMemory]]:
    """The cue's words, the working set, and the entries that came closest to it."""
    scored, query = ranking.scored, ranking.query
    ordered, by_id = list(ranking.ordered), {pick.entry.id: pick for pick in ranking.picks}
    cue, words = [], []
    if scored is not None:
        words = [query.cue.words[place] for place in scored.fitted.places]
        shares = scored.fitted.shares * (1 - scored.scale.meaning)
        cue = [CueWord(word=words[at], weight=shares[at]) for at in scored.fitted.places.argsort()]
        below = (p for p in picks(scored, query, relevant=False) if p.entry.id not in by_id)
        for pick in list(islice(below, _NEAR_MISSES)):
            by_id[pick.entry.id] = pick
            ordered.append((pick.hit(), "floor"))

    def explained(hit: Hit, left_out: LeftOut | None) -> ExplainedMemory:
        matches = [WordMatch(cue_word=w, memory_word=w, strength=1) for w in hit.by_words]
        links, terms = [], {"words": hit.score}
        if scored is not None and hit.statement is not None:
            pick = by_id[hit.entry.id]
            matches = list(_matches(pick, hit, scored, words))
            links = sorted(_links(pick, scored, words, query), key=lambda link: -link.gain)
            terms = {name: float(values[pick.place]) for name, values in pick.scope.terms.items()}
            terms = {name: value for name, value in (terms | pick.adjustments).items() if value}
        return ExplainedMemory(
            **dict(view(hit)), matches=matches, links=links, terms=terms, left_out=left_out
        )

    missed = sorted((pair for pair in ordered if pair[1]), key=lambda pair: -pair[0].score)
    chosen = [explained(hit, None) for hit in ranking.hits]
    return cue, chosen, [explained(*pair) for pair in missed[:_NEAR_MISSES]]


def _matches(pick: Pick, hit: Hit, scored: ScoredScopes, words: list[str]) -> Iterator[WordMatch]:
    index = pick.scope.index
    # A trace keeps hashes alone, so the words are read from the text again.
    passage = pick.entry.content[slice(*hit.passage.span)]
    text = f"{getattr(pick.entry, 'speaker', None) or ''} {passage}"
    spelling = {term_key(term.stem): text[term.start : term.end] for term in find_terms(text)}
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
