"""Scores each scope's candidates: their own match, what links add, and what else is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array, weighted
from .candidates import choose_candidates
from .index import ScopeIndex
from .links import explicit_links, name_links, strongest_targets
from .matching import Match, Scale, fit_scale, match_rows
from .probe import Probe, make_probe
from .query import Query
from .spreading import Spread, along_sequence, edge_strengths, is_reply, within_group

_SEEDS = 5
_MOST_TARGETS = 32
_CHANCE_SIMILARITY = 0.35
_WORD_EVIDENCE = 0.6
_LEAN = 2.0
_LEAST_BAR = 0.1
"""The share of the floor that a memory needs however clearly the cue belongs to the scope."""
_CARRYING_LINK = 0.25
"""A name link this strong can bring in a memory that has no evidence of its own."""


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
    returnable: Array
    direct: Array
    """Whether it is relevant on its own evidence."""
    relevant: Array
    """Whether it is direct, or linked to one that is."""


@dataclass(frozen=True, slots=True)
class Field:
    probe: Probe
    scale: Scale
    scopes: list[Scored]


def score_scopes(indexes: Sequence[ScopeIndex], query: Query) -> Field | None:
    """None if there is nothing that could be returned."""
    filled = [(origin, index) for origin, index in enumerate(indexes) if index.entries]
    if not filled:
        return None
    probe = make_probe([index for _, index in filled], query)
    matched = []
    for (origin, index), holders in zip(filled, probe.holders, strict=True):
        rows, returnable = choose_candidates(index, query, probe, holders)
        if returnable[rows].any():
            matched.append((origin, index, match_rows(index, rows, probe), returnable))
    if not matched:
        return None
    scale = fit_scale([match for _, _, match, _ in matched], probe, query.weights)

    # The more clearly the cue belongs here, the more readily a weak match is shown.
    floor = query.weights.floor
    best = max(_evidence(match, probe).max() for _, _, match, _ in matched)
    bar = max(floor - _LEAN * max(best - floor, 0), _LEAST_BAR * floor)
    return Field(probe, scale, [_score(*one, query, probe, scale, bar) for one in matched])


def _evidence(match: Match, probe: Probe) -> Array:
    """How well a row fits the cue, in terms that do not depend on the other rows."""
    close = np.maximum(match.similarity[:, :-1] - _CHANCE_SIMILARITY, 0)
    words = weighted(close, probe.shares) + match.dated / max(len(probe.shares), 1)
    evidence: Array = match.cosine + _WORD_EVIDENCE * words
    return evidence


def _score(
    origin: int,
    index: ScopeIndex,
    match: Match,
    returnable: Array,
    query: Query,
    probe: Probe,
    scale: Scale,
    bar: float,
) -> Scored:
    weights, table, now = query.weights, index.rows, query.now.timestamp()

    # The best matches are the seeds, and what they link to joins the candidates.
    first = weighted(scale.activation(match), scale.shares)
    first += 0.2 * match.subject**2 + weights.date * match.dated
    seeds = np.lexsort((-match.rows, -first))[:_SEEDS]
    pull = (first[seeds] / max(first[seeds[0]], scale.best, 1e-9)) ** 1.5
    seed_rows = match.rows[seeds]
    # A replaced memory passes activation to its replacement, and to nothing else.
    name_pull = pull * (table["until"][seed_rows] > now)
    mentions, shared = name_links(index, seed_rows, probe)
    explicit = explicit_links(index, seed_rows, query)
    is_open = returnable.copy()
    is_open[match.rows] = False
    doubled = mentions._replace(strengths=2 * mentions.strengths)
    targets = strongest_targets([doubled, shared], name_pull, is_open, _MOST_TARGETS)
    if explicit:
        targets = np.union1d(targets, explicit.rows[is_open[explicit.rows]])
    if len(targets):
        match = match.joined(match_rows(index, targets, probe))

    rows, count = match.rows, len(match.rows)
    activation = scale.activation(match)
    own = weighted(activation, scale.shares)
    current = table["until"][rows] > now
    places = np.full(len(table) + 1, -1, np.int32)
    places[rows[current]] = current.nonzero()[0]
    named = match.subject**2

    ahead = activation[seeds, None] - activation
    gives = weighted(np.maximum(ahead, 0), scale.shares)
    lacks = gives - own[seeds, None] + own
    others = table["owner"][seed_rows, None] != table["owner"][rows]
    reach = name_pull[:, None] * others
    mention = np.minimum(edge_strengths(mentions, places, len(seeds), count), 1) ** 2 * reach
    sharing = -np.expm1(-edge_strengths(shared, places, len(seeds), count)) * reach
    mention, sharing = mention * (weights.mention > 0), sharing * (weights.shared_name > 0)
    links = {"mention": weights.mention * mention, "shared_name": weights.shared_name * sharing}
    carrying = mention + sharing >= _CARRYING_LINK
    if explicit:
        stated = np.minimum(edge_strengths(explicit, places, len(seeds), count), 1)
        links["explicit"] = weights.explicit * stated * pull[:, None]
        carrying |= links["explicit"] > 0

    spreads = {
        "sequence": along_sequence(index, rows, places, named, weights),
        "group": within_group(index, rows, own * current, weights.group),
    }
    terms = {"match": own}
    for kind, spread in spreads.items():
        terms[kind] = weighted(spread.arrivals(activation).max(axis=0), scale.shares)
    for kind, strengths in links.items():
        gains = strengths * gives
        source, terms[kind] = gains.argmax(axis=0), gains.max(axis=0)
        spreads[kind] = Spread(seeds[source][None], strengths[source, np.arange(count)][None])
    together = (mention + sharing) * np.sqrt(np.maximum(gives * lacks, 0))
    terms["chain"] = weights.chain * together.max(axis=0)
    # The leader gets as much as any other, so that novelty never unseats it.
    lacks[0, seeds[0]] = lacks[0].max()
    terms["novelty"] = weights.novelty * lacks[0] * name_pull[0]
    terms["subject"] = weights.subject * named * own
    terms["date"] = weights.date * match.dated
    terms |= _priors(index, rows, own, query)

    direct = _evidence(match, probe) >= bar
    relevant = direct | (carrying & direct[seeds, None]).any(axis=0)
    if index.has_messages and weights.reply:
        # Neighbouring claims are often unrelated, but an answer belongs to its question.
        question = spreads["sequence"].sources[0]
        relevant |= is_reply(index, rows) & (question >= 0) & direct[question]
    scores = np.add.reduce(list(terms.values()))
    return Scored(
        origin, index, match, activation, spreads, terms, scores, returnable[rows], direct, relevant
    )


def _priors(index: ScopeIndex, rows: Array, own: Array, query: Query) -> dict[str, Array]:
    """What counts for or against a row, whatever the cue."""
    weights, table = query.weights, index.rows
    terms = {"importance": weights.importance * (table["importance"][rows] - 3)}
    if index.has_messages:
        is_message, before = index.is_message(rows), table["previous"][rows]
        early = np.where(before < 0, 1, (table["previous"][before] < 0) / 2)
        terms["opening"] = weights.opening * early * own * is_message
        terms["first_person"] = (
            weights.first_person * table["first_person"][rows] * own * is_message
        )
        terms["asking"] = -weights.asking / 255 * table["asking"][rows] * is_message
    return terms
