"""Values single statements for the block: what the user said of themselves, and claims.

Unlike a working set, a profile has no floor. A request seldom names the fact that it needs, so
every standing statement is offered, and the cue only decides which go first.
"""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, largest, weighted
from ..core.records import USUAL_IMPORTANCE, Memory
from ..index.entry_rows import TYPE_CODES
from ..index.scope_index import ScopeIndex
from ..reading.standing import STANDS
from ..reading.traces import FIRST_PERSON
from .candidates import older_copies
from .feedback import signature_keys
from .matching import Match, date_match, match_meaning, match_words
from .query import Placed, Query, all_placed
from .ranking import Ranking
from .scoring import Scored, ScoredScopes, evidence_of, is_about
from .updates import later_statements

_STANDING = 0.55
"""Beside 1 for the cosine with the cue."""
_ENOUGH_STANDING = 0.9
"""The score sorts statements from chatter, and not one statement from another."""
_CLAIM = 0.1
"""Someone chose to store a claim, so it goes before a statement that fits as well."""
_CHANGE = 0.15
"""News of a change keeps an outdated statement from standing alone, so it is worth more."""
_WORDS = 0.8
"""For the cue's words, each matched with its closest word in the statement."""
_CLOSE, _CLOSE_FROM = 1.0, 0.4
"""A weak match says little, so standing decides. Past this, the match counts so much more."""
_ACTIVATION = 0.1
"""For the score of its passage, which holds what links brought it."""
_LEADING, _LEADING_FROM = 0.6, 0.75
"""A message that matches this well is what the request is about, so its other sentences count."""
_PER_CHARACTER = 0.0004
"""A long statement takes the room of two short ones, and has to be worth it."""
_JUST_ABOVE = 1e-3
"""Puts a later statement before the one that it may update."""
_MOST_CHATTER = 32
"""Requests and small talk are shown only if they fit the cue, so only the closest are matched."""
_CHATTER_FLOOR = 1.5
"""They also need this many times the evidence that makes a statement relevant."""
_SEEDS = 12
"""Only the best statements bring a later one along, as each is compared with the whole scope."""


class Valued(NamedTuple):
    entry: Memory
    origin: int
    statement: Placed
    value: float
    is_standing: bool
    is_relevant: bool
    all_terms: dict[str, Array]
    place: int
    """Its own, in each of `all_terms`."""

    @property
    def terms(self) -> dict[str, float]:
        """The named parts of its value."""
        return {name: float(values[self.place]) for name, values in self.all_terms.items()}


def value_statements(ranking: Ranking, most: int) -> list[Valued]:
    """The best statements that either stand or fit the cue, best first."""
    scored = ranking.scored
    if scored is None:
        return []
    found = [one for scope in scored.scopes for one in _value(scope, scored, ranking.query, most)]
    return sorted(found, key=lambda one: -one.value)[:most]


def standing_statements(index: ScopeIndex, now: datetime) -> list[int]:
    """The user's current standing statements, with no cue: the surest first, then the newest."""
    if not index.has_messages:
        return []
    table = index.statements
    is_open = index.is_message(slice(None)) & (index.rows["until"] > now.timestamp())
    (found,) = (is_open[table["row"]] & (table["standing"] >= 255 * STANDS)).nonzero()
    found = np.delete(found, older_copies(index, table["row"][found], table["wording"][found]))
    sureness = np.minimum(table["standing"][found] / 255, _ENOUGH_STANDING).round(1)
    order = np.lexsort((-index.rows["when"][table["row"][found]], -sureness))
    ordered: list[int] = found[order].tolist()
    return ordered


def _value(scope: Scored, scored: ScoredScopes, query: Query, most: int) -> list[Valued]:
    index, fitted, weights = scope.index, scored.fitted, query.weights
    table = index.statements
    chosen = _choose(scope, query, most)
    if not len(chosen):
        return []
    terms, evidence = _terms(scope, scored, query, chosen)
    values = np.add.reduce(list(terms.values()))

    seeds = largest(values, _SEEDS)
    later = later_statements(index, chosen[seeds], fitted.common, scope.candidates.returnable)
    if len(missing := np.setdiff1d(later.statements, chosen)):
        chosen = np.concatenate([chosen, missing])
        terms, evidence = _terms(scope, scored, query, chosen)
        values = np.add.reduce(list(terms.values()))
    rows = table["row"][chosen]
    is_relevant = evidence >= scored.floor
    terms["later"] = np.zeros(len(chosen))
    for seed, statement, strength in zip(seeds[later.places], *later[1:], strict=True):
        place = (chosen == statement).argmax()
        gain = strength * (values[seed] + _JUST_ABOVE - values[place]) * (weights.later > 0)
        terms["later"][place] = max(terms["later"][place], gain)
        is_relevant[place] |= is_relevant[seed]
    values += terms["later"]

    stands = _standing(index, chosen) >= STANDS
    # An old question answers nothing, unless it let something slip about the one who asked it.
    tells = (table["asking"][chosen] == 0) | (table["flags"][chosen] & FIRST_PERSON > 0)
    (kept,) = (stands | (tells & (evidence >= _CHATTER_FLOOR * scored.floor))).nonzero()
    kept = kept[np.lexsort((-chosen[kept], -values[kept]))][:most]
    entries = [index.entries[owner] for owner in index.rows["owner"][rows[kept]].tolist()]
    columns = (column[kept].tolist() for column in (values, stands, is_relevant))
    found = zip(entries, all_placed(index, chosen[kept]), *columns, kept.tolist(), strict=True)
    return [
        Valued(entry, scope.origin, statement, value, is_standing, fits, terms, at)
        for entry, statement, value, is_standing, fits, at in found
        if isinstance(entry, Memory)
    ]


def _standing(index: ScopeIndex, statements: Array | slice) -> Array:
    """Every claim stands. A session's summary does not."""
    table, types = index.statements, index.rows["type"][index.statements["row"][statements]]
    is_message = types == TYPE_CODES["message"]
    return np.where(is_message, table["standing"][statements] / 255, types != TYPE_CODES["episode"])


def _choose(scope: Scored, query: Query, most: int) -> Array:
    """The statements that are worth matching word by word."""
    index, table = scope.index, scope.index.statements
    is_open = scope.candidates.returnable[table["row"]]
    if query.visible:
        is_seen = index.is_worded_as(query.visible)
        is_open &= ~(is_seen & index.is_message(table["row"]))
    standing = _standing(index, slice(None))
    rough = scope.candidates.meaning + scope.candidates.rough[table["row"]] / 2
    rough += _STANDING * np.minimum(standing, _ENOUGH_STANDING)
    stands = standing >= STANDS
    groups = (
        ((is_open & stands).nonzero()[0], most),
        ((is_open & ~stands).nonzero()[0], _MOST_CHATTER),
    )
    chosen = np.concatenate([some[largest(rough[some], count)] for some, count in groups])
    if not index.has_messages:
        return chosen
    return np.delete(chosen, older_copies(index, table["row"][chosen], table["wording"][chosen]))


def _terms(
    scope: Scored, scored: ScoredScopes, query: Query, chosen: Array
) -> tuple[dict[str, Array], Array]:
    """The parts of each statement's value, and its evidence of fitting the cue."""
    index, fitted, weights = scope.index, scored.fitted, query.weights
    table, rows = index.statements, index.statements["row"][chosen]
    closest, _ = match_words(index, table, chosen, fitted)
    meaning, cosine = match_meaning(index, chosen, fitted)
    dated = date_match(index, rows, fitted)
    standing = _standing(index, chosen)
    activation = np.zeros(len(index.rows))
    activation[scope.match.rows] = np.maximum(scope.scores, 0)
    terms = {
        "meaning": meaning / (1 - query.cosine_offset),
        "words": _WORDS * weighted(np.maximum(closest, 0), fitted.shares),
        "standing": _STANDING * np.minimum(standing, _ENOUGH_STANDING),
        "claim": _CLAIM * (standing > 0) * ~index.is_message(rows),
        "importance": 2 * weights.importance * (index.rows["importance"][rows] - USUAL_IMPORTANCE),
        "change": _CHANGE / 255 * table["change"][chosen] * standing,
        "activation": _ACTIVATION * activation[rows],
        "date": weights.date / 2 * dated,
        "length": -_PER_CHARACTER * (table["end"][chosen] - table["start"][chosen]),
    }
    terms["close"] = _CLOSE * np.maximum(terms["meaning"] + terms["words"] - _CLOSE_FROM, 0)
    terms["activation"] += _LEADING * np.maximum(activation[rows] - _LEADING_FROM, 0)
    if query.speaker:
        terms["speaker"] = weights.speaker / 2 * is_about(index, rows, query.speaker)
    if query.feedback:
        cue, entries = signature_keys(query.cue.signature), map(index.entry_at, rows)
        terms["feedback"] = (
            np.array([query.feedback.effect(e.id, cue, weights) for e in entries]) / 2
        )
    match = Match(rows, np.c_[closest, meaning], cosine, dated, dated)
    return terms, evidence_of(match, fitted, query)
