"""Scores each scope's candidates: their own match, what links add, and what else is known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, weighted
from ..core.records import USUAL_IMPORTANCE
from ..index.scope_index import ScopeIndex
from ..reading.tags import Tag
from .candidates import Candidates, choose_candidates
from .fitted_cue import FittedCue, fit_cue
from .matching import Match, Scale, fit_scale, match_rows
from .query import Query
from .seeds import find_seeds
from .spreading import Spread, along_sequence, is_reply, within_group

_WORD_EVIDENCE = 0.3
"""One close word supports a weak cosine, but is not enough alone."""
_CHANCE_WORD = 0.2
"""How close some word is by chance. It stands in where there are no token vectors."""
_FLOOR_SIZE = 45
"""The size of scope for which `Weights.floor` holds as it stands."""
_SIZE_OFFSET = 24
"""Flattens the floor for the smallest scopes, where the logarithm would fall to nothing."""
_MOST_CHANCE = 1.3
"""Without a cap, a very large scope would refuse good matches too."""
_PERSONAL = 0.7
"""A cue about the asker's own affairs is likelier to have an answer here."""
_BEST_FEW = 3
"""One good match alone is too often chance."""


@dataclass(frozen=True, slots=True)
class Scored:
    """One scope's candidates. Each array has an entry for each of them."""

    origin: int
    index: ScopeIndex
    match: Match
    activation: Array
    """A column for each cue word, and one for the pooled vector."""
    spreads: dict[str, Spread]
    terms: dict[str, Array]
    scores: Array
    candidates: Candidates
    returnable: Array
    direct: Array
    """Whether it is relevant on its own evidence."""
    relevant: Array
    """Whether it is direct, or linked to one that is."""


@dataclass(frozen=True, slots=True)
class ScoredScopes:
    fitted: FittedCue
    scale: Scale
    scopes: list[Scored]
    floor: float


def score_scopes(indexes: Sequence[ScopeIndex], query: Query) -> ScoredScopes | None:
    """None if there is nothing that could be returned."""
    filled = [(origin, index) for origin, index in enumerate(indexes) if index.entries]
    if not filled:
        return None
    fitted = fit_cue([index for _, index in filled], query)
    matched = []
    for (origin, index), holders in zip(filled, fitted.holders, strict=True):
        chosen = choose_candidates(index, query, fitted, holders)
        if chosen.returnable[chosen.rows].any():
            matched.append((origin, index, match_rows(index, chosen.rows, fitted), chosen))
    if not matched:
        return None
    scale = fit_scale([match for _, _, match, _ in matched], fitted, query.weights)

    floor = _floor(query, sum(len(index.entries) for _, index in filled))
    # The more clearly the cue belongs here, the more readily a weak match is shown.
    evidence = np.concatenate([evidence_of(match, fitted, query) for _, _, match, _ in matched])
    best = float(np.sort(evidence)[-_BEST_FEW:].mean())
    bar = floor * (floor / best) ** 2 if best > floor else floor
    return ScoredScopes(
        fitted, scale, [_score(*one, query, fitted, scale, bar) for one in matched], floor
    )


def _floor(query: Query, size: int) -> float:
    """The best of many unrelated memories scores higher by chance than the best of a few."""
    chance = math.log(size + _SIZE_OFFSET, _FLOOR_SIZE + _SIZE_OFFSET)
    leaning = _PERSONAL if query.cue.is_personal else 1
    return query.weights.floor * min(chance, _MOST_CHANCE) * leaning


def evidence_of(match: Match, fitted: FittedCue, query: Query) -> Array:
    """How well a row fits the cue, in terms that do not depend on the other rows."""
    offset = query.cosine_offset
    cosine = (match.cosine - offset) / (1 - offset)
    closest_word = match.similarity[:, :-1].max(axis=1, initial=0)
    if not fitted.signs.size:
        closest_word = np.maximum(closest_word, _CHANCE_WORD)
    dated = match.dated / max(len(fitted.shares), 1)
    evidence: Array = cosine + _WORD_EVIDENCE * closest_word + query.weights.date * dated
    return evidence


def _score(
    origin: int,
    index: ScopeIndex,
    match: Match,
    candidates: Candidates,
    query: Query,
    fitted: FittedCue,
    scale: Scale,
    bar: float,
) -> Scored:
    weights, returnable = query.weights, candidates.returnable
    seeds = find_seeds(index, match, returnable, query, fitted, scale)
    if len(targets := seeds.targets(returnable, match.rows)):
        match = match.joined(match_rows(index, targets, fitted))

    # Squared, so that naming half of a subject counts for little.
    rows, named = match.rows, match.subject**2
    activation = scale.activation(match)
    if query.cue.periods and index.has_messages and query.cue.has(Tag.RESUMES):
        # "What did we talk about yesterday?" is about nothing but the day.
        activation *= match.dated[:, None]
    own = weighted(activation, scale.shares)
    current = index.rows["until"][rows] > query.now.timestamp()
    places = np.full(len(index.rows) + 1, -1, np.int32)
    places[rows[current]] = current.nonzero()[0]

    spreads = {
        "sequence": along_sequence(index, rows, places, named, weights),
        "group": within_group(index, rows, own * current, weights.group),
    }
    terms = {"match": own, "subject": weights.subject * named * own}
    terms["date"] = weights.date * match.dated
    if query.speaker and (query.cue.in_first_person or not named.any()):
        terms["speaker"] = weights.speaker * own * index.is_about(rows, query.speaker)
    for kind, spread in spreads.items():
        terms[kind] = weighted(spread.arrivals(activation).max(axis=0), scale.shares)
    linked = seeds.spread(index.rows["owner"][rows], places, activation, scale.shares, weights)
    spreads |= linked.spreads
    terms |= linked.terms | _priors(index, rows, own, query)

    direct = evidence_of(match, fitted, query) >= bar
    relevant = direct | (linked.carrying & direct[seeds.places, None]).any(axis=0)
    if index.has_messages and weights.reply:
        # Neighbouring claims are often unrelated, but an answer belongs to its question.
        question = spreads["sequence"].sources[0]
        relevant |= is_reply(index, rows) & (question >= 0) & direct[question]
    scores = np.add.reduce(list(terms.values()))
    return Scored(
        origin,
        index,
        match,
        activation,
        spreads,
        terms,
        scores,
        candidates,
        returnable[rows],
        direct,
        relevant,
    )


def _priors(index: ScopeIndex, rows: Array, own: Array, query: Query) -> dict[str, Array]:
    """What counts for or against a row, whatever the cue."""
    weights, table = query.weights, index.rows
    terms = {"importance": weights.importance * (table["importance"][rows] - USUAL_IMPORTANCE)}
    if index.has_messages:
        before = table["previous"][rows]
        # The second message of a thread counts half.
        early = np.where(before < 0, 1, (table["previous"][before] < 0) / 2)
        terms["opening"] = weights.opening * early * own * index.is_message(rows)
    return terms
