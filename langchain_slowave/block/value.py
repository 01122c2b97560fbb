"""What a statement is worth to the block.

A request seldom names the fact that it needs, so whatever lasts is offered whatever the request.
Every other kind counts as far as its match goes towards twice the bar for that kind:

    chance = the sum over the kinds of (the chance of that kind * how far it counts)
    value  = chance * (standing + match + what else is known)

A statement is offered if its chance is at least a half.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..activation.candidates import older_copies
from ..activation.feedback import signature_keys
from ..activation.fitted_cue import PRIOR_ROWS
from ..activation.matching import date_match, match_words
from ..activation.query import Gist, Query
from ..activation.ranking import Ranking
from ..activation.scoring import Scored, ScoredScopes
from ..activation.updates import later_statements
from ..activation.word_search import MOST_REPLIES
from ..core.arrays import Array, compare, largest, quantize, weighted
from ..core.records import USUAL_IMPORTANCE, Memory
from ..index.kinds import Kind
from ..index.placed import Placed
from ..index.scope_index import ScopeIndex
from ..index.tables import Table
from ..reading.tags import Tag
from ..reading.traces import ANSWERS, ASKS
from .standing import LEAST_CHANCE, RECENT_DAYS, standing_chance

_STANDING, _ASKED = 0.6, 0.2
"""What a line is worth with no match: one that stands, and one that had to be asked for."""
_LINKS, _LEAST_LINKED = 0.9, 0.15
"""Its passage's score in the working set multiplies its meaning, or at least this much."""
_MAY_BE_PRIVATE = 0.25
"""Below this chance, a match makes it likelier that a doubtful statement lasts."""
_CHANGE = 0.08
"""News of a change keeps an outdated statement from standing alone, so it is worth more."""
_USUAL = 1.5
"""What is like most of the scope is near to every request, and tells least."""
_SUBSTANCE, _FULL_CHARS = 0.07, 150
"""A fragment seldom helps, and a sentence past this length says no more for being longer."""
_SEEDS = 12
"""Only the best statements bring a later one along, as each is compared with the whole scope."""


class Valued(NamedTuple):
    entry: Memory
    origin: int
    part: Placed
    value: float
    is_relevant: bool
    """Whether the request bears on it."""
    stands: float
    """The chance that it is worth showing for any request."""
    terms: dict[str, Array]
    place: int
    """Its own, in each of `terms`, which sum to its value."""

    @property
    def is_standing(self) -> bool:
        return self.stands >= LEAST_CHANCE


def value_lines(ranking: Ranking, most: int) -> list[Valued]:
    """The best statements and passages that may be shown, best first."""
    scored, found = ranking.scored, list(_passages(ranking))
    if scored is not None:
        found += [one for scope in scored.scopes for one in _statements(scope, ranking, most)]
    return sorted(found, key=lambda one: -one.value)[:most]


def _passages(ranking: Ranking) -> Iterator[Valued]:
    """Those of replies and long pastes, which have passed their own bar."""
    for hit in ranking.by_words:
        terms = {"standing": _ASKED, "words": hit.score}
        if isinstance(hit.entry, Memory):
            columns = {name: np.array([term]) for name, term in terms.items()}
            value = sum(terms.values())
            yield Valued(hit.entry, hit.origin, hit.passage, value, True, 0, columns, 0)


def _statements(scope: Scored, ranking: Ranking, most: int) -> Iterator[Valued]:
    index, query, scored = scope.index, ranking.query, ranking.scored
    assert scored is not None
    table, common = index.statements, scored.fitted.common
    closeness = _closeness(index, query)
    if not len(chosen := _choose(scope, query, closeness, most)):
        return
    linked = np.zeros(len(index.rows))
    for pick in (pick for pick in ranking.picks if pick.scope is scope):
        linked[pick.row] = pick.score
    chosen = np.union1d(chosen, index.statements_of(linked.nonzero()[0]))
    terms, chance, is_relevant = _terms(scope, scored, query, chosen, closeness, linked)

    values = np.add.reduce(list(terms.values()))
    seeds = largest(np.where(chance >= LEAST_CHANCE, values, -np.inf), _SEEDS)
    later = later_statements(index, chosen[seeds], common, scope.candidates.returnable)
    if len(missing := np.setdiff1d(later.statements, chosen)):
        chosen = np.concatenate([chosen, missing])
        terms, chance, is_relevant = _terms(scope, scored, query, chosen, closeness, linked)
        values = np.add.reduce(list(terms.values()))
    terms["later"] = np.zeros(len(chosen))
    for seed, statement, strength in zip(seeds[later.places], *later[1:], strict=True):
        place = (chosen == statement).argmax()
        gain = strength * (values[seed] - values[place]) * (query.weights.later > 0)
        terms["later"][place] = max(terms["later"][place], gain)
        is_relevant[place] |= is_relevant[seed]
    values += terms["later"]

    is_shown = (chance >= LEAST_CHANCE) & _is_open(scope, query, chosen)
    (kept,) = is_shown.nonzero()
    kept = np.delete(kept, older_copies(index, *(table[c][chosen[kept]] for c in _COPY_COLUMNS)))
    kept = kept[np.lexsort((-chosen[kept], -values[kept]))]
    is_outcome = table["tag"][chosen[kept]] >= Tag.OUTCOME
    kept = kept[~is_outcome | (is_outcome.cumsum() <= MOST_REPLIES)][:most]
    stands = standing_chance(index, chosen[kept], query.now)
    owners = index.rows["owner"][table["row"][chosen[kept]]]
    columns = (one.tolist() for one in (owners, values[kept], is_relevant[kept], stands, kept))
    for part, owner, value, fits, standing, at in zip(
        index.placed(chosen[kept]), *columns, strict=True
    ):
        if isinstance(entry := index.entries[owner], Memory):
            yield Valued(entry, scope.origin, part, value, fits, standing, terms, at)


_COPY_COLUMNS = "row", "copy_key"


def _closeness(index: ScopeIndex, query: Query) -> Array:
    """For every statement, how much nearer than most it is to the request and what that needs."""
    closeness = _nearness(index.statements, query.gist(), query.weights.need)
    if len(index.gists) and (gist := query.foreign_gist()):
        closeness[index.gists["statement"]] = _nearness(index.gists, gist, query.weights.need)
    return closeness


def _nearness(table: Table, gist: Gist, need: float) -> Array:
    vectors, scales = quantize(gist.vectors + need * gist.need)
    cosines = (compare(vectors, table["vector"], "dot") * scales[:, None]).max(axis=0)
    cosines = cosines * table["scale"] - gist.by_chance
    nearness: Array = cosines - cosines.sum() / (len(cosines) + PRIOR_ROWS)
    return nearness


def _is_open(scope: Scored, query: Query, statements: Array | slice) -> Array:
    index, rows = scope.index, scope.index.statements["row"][statements]
    is_open: Array = scope.candidates.returnable[rows]
    if query.visible:
        is_open &= ~(index.is_worded_as(query.visible, statements) & index.is_message(rows))
    return is_open


def _choose(scope: Scored, query: Query, closeness: Array, most: int) -> Array:
    """The statements that are worth matching word by word."""
    index = scope.index
    rough = closeness + scope.candidates.rough[index.statements["row"]]
    is_open = _is_open(scope, query, slice(None))
    stands = standing_chance(index, slice(None), query.now) >= LEAST_CHANCE
    may_tell = index.statements["kinds"].sum(axis=1) >= LEAST_CHANCE
    groups = (is_open & stands).nonzero()[0], (is_open & may_tell & ~stands).nonzero()[0]
    return np.concatenate([some[largest(rough[some], most)] for some in groups])


def _terms(
    scope: Scored,
    scored: ScoredScopes,
    query: Query,
    chosen: Array,
    closeness: Array,
    linked: Array,
) -> tuple[dict[str, Array], Array, Array]:
    """The parts of each one's value, its chance, and whether the request bears on it."""
    index, fitted, weights = scope.index, scored.fitted, query.weights
    table, rows = index.statements, index.statements["row"][chosen]
    closest, _ = match_words(index, table, chosen, fitted)
    terms = {
        "meaning": closeness[chosen],
        "words": weighted(np.maximum(closest, 0) ** 2, fitted.shares),
        "date": weights.date * date_match(index, rows, fitted),
        "links": _LINKS * linked[rows] * np.maximum(closeness[chosen], _LEAST_LINKED),
    }
    match, kinds = np.add.reduce(list(terms.values())), table["kinds"][chosen]
    bars = [weights.private_bar, weights.passing_bar, weights.aside_bar, weights.outcome_bar]
    counts = match[:, None] / np.maximum(np.multiply(2, bars), 1e-9)
    # An old question or its answer cannot be taken for an order, so it needs half the match.
    is_talk = (table["flags"][chosen] & ASKS > 0) | (table["tag"][chosen] == Tag.ADVICE)
    counts[is_talk, Kind.ASIDE - Kind.PRIVATE] *= 2
    asked = kinds[:, Kind.PRIVATE :] * np.where(bars, counts.clip(0, 1), 1)
    stands = standing_chance(index, chosen, query.now)
    benefit = match.clip(0, 1) * (kinds[:, Kind.PRIVATE] < _MAY_BE_PRIVATE)
    chance = np.minimum(asked.sum(axis=1) + stands * (1 + benefit), 1)
    lasts = np.minimum((stands + asked[:, 0]) / np.maximum(chance, 1e-9), 1)

    days_to_go = table["first_day"][chosen] - query.now.toordinal()
    likeness = weighted(table["vector"][chosen], fitted.common) * table["scale"][chosen]
    # An answer is shown with its question, which takes room and adds nothing of the user's.
    chars = np.minimum(table["end"][chosen] - table["start"][chosen], _FULL_CHARS)
    is_answer = table["flags"][chosen] & ANSWERS > 0
    terms |= {
        "standing": _ASKED + (_STANDING - _ASKED) * lasts,
        "usual": _USUAL * (np.square(fitted.common).sum() - likeness),
        "substance": _SUBSTANCE * (np.log(2 * chars / _FULL_CHARS) - is_answer * stands),
        "change": _CHANGE / 255 * table["tags"][chosen, Tag.CHANGED],
        "ahead": weights.date * (days_to_go >= 0) / (1 + np.abs(days_to_go) / RECENT_DAYS),
        "importance": weights.importance * (index.rows["importance"][rows] - USUAL_IMPORTANCE),
    }
    if query.speaker:
        terms["speaker"] = weights.speaker * index.is_about(rows, query.speaker)
    if query.feedback:
        cue, entries = signature_keys(query.cue.signature), map(index.entry_at, rows)
        terms["feedback"] = np.array([query.feedback.effect(e.id, cue, weights) for e in entries])
    # What was said in a role-play may be true, so it only counts for less.
    sureness = chance * np.where(index.context.is_pretended[chosen], LEAST_CHANCE, 1)
    terms["doubt"] = (sureness - 1) * np.abs(np.add.reduce(list(terms.values())))
    return terms, chance, match >= weights.private_bar
