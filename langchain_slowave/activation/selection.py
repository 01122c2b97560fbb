"""Orders the scored candidates, and picks those that make the working set."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, islice
from typing import Literal

import numpy as np

from ..core.records import Memory, Procedure
from ..index.kinds import Kind
from ..index.word_index import is_from_assistant
from ..reading.names import PHRASE, SUBJECT
from ..reading.tags import Tag
from .feedback import signature_keys
from .query import Hit, Query
from .scoring import Scored, ScoredScopes
from .updates import LEAST_GAP_SECONDS

_SPARE = 6
"""Candidates beyond the limit that may still be lifted over it."""
_ASKED_BEFORE = 0.7
"""An earlier asking of the same question matches best of all, and loses this share."""
_OTHER_WORDS = 0.2
"""A request is the same if no more of its words differ."""
_STANDING_IN_PASSAGE = 0.2
"""Of a passage's sentences, one that states something is named before one that asks about it."""


@dataclass(slots=True)
class Pick:
    """An entry, by its best passage."""

    scope: Scored
    place: int
    entry: Memory | Procedure
    score: float
    row: int
    words: set[int]
    """Its terms, other than its subject."""
    adjustments: dict[str, float] = field(default_factory=dict)

    @property
    def is_message(self) -> bool:
        return isinstance(self.entry, Memory) and self.entry.type == "message"

    def adjust(self, reason: str, change: float) -> None:
        self.adjustments[reason] = self.adjustments.get(reason, 0.0) + change
        self.score += change

    def hit(self) -> Hit:
        scope, place, index = self.scope, self.place, self.scope.index
        linked = sum(scope.terms[kind][place] for kind in scope.spreads)
        carried_in = scope.relevant[place] and not scope.direct[place]
        is_direct = not carried_in and scope.terms["match"][place] >= linked
        pathway: Literal["direct", "associated"] = "direct" if is_direct else "associated"
        statements = index.statements_of(np.array([self.row]))
        stating = _STANDING_IN_PASSAGE * index.statements["kinds"][statements, : Kind.TEMPORARY]
        best = (scope.candidates.meaning[statements] + stating.sum(axis=1)).argmax()
        first, statement = index.placed(statements[[0, best]])
        span = first.span[0], int(index.rows["end"][self.row])
        passage = first._replace(span=span, wording=None)
        return Hit(self.entry, scope.origin, self.score, pathway, passage, statement)


def select(scored: ScoredScopes, query: Query) -> list[Pick]:
    """The leading relevant entries, best first, and a few beyond the limit."""
    cue = signature_keys(query.cue.signature)
    # Feedback can move an entry far, so it needs a deeper look.
    wanted = (2 if query.feedback else 1) * query.limit + _SPARE
    shown = list(islice(_with_one_reply(picks(scored, query, relevant=True), query), wanted))
    for pick in shown:
        if query.feedback and (effect := query.feedback.effect(pick.entry.id, cue, query.weights)):
            pick.adjust("feedback", effect * abs(pick.score))
        if pick.is_message and _restates(pick, cue):
            pick.adjust("restates_cue", -_ASKED_BEFORE * abs(pick.score))
    if not query.cue.periods:
        _prefer_newer(shown, cue, query.weights.recency)
    return sorted(shown, key=lambda pick: -pick.score)


def picks(scored: ScoredScopes, query: Query, *, relevant: bool) -> Iterator[Pick]:
    """The entries above the floor, or those below it, best first and then newest first."""
    best = max(one.scores.max(where=one.returnable, initial=0) for one in scored.scopes)
    ordered: list[tuple[float, int, int, int]] = []
    for number, scope in enumerate(scored.scopes):
        least = query.weights.cutoff * best
        # Claims of one session are often unrelated, so one whose subject the cue does not name
        # must earn half of that by itself.
        unaided = scope.scores - scope.terms["sequence"] - scope.terms["group"]
        belongs = scope.index.is_message(scope.match.rows) | (scope.match.subject > 0)
        earned = belongs | (2 * unaided >= least)
        passes = scope.relevant & earned & (scope.scores >= least)
        places = ((passes == relevant) & scope.returnable).nonzero()[0]
        rows = scope.match.rows[places]
        keys = (-scope.scores[places], np.full(len(rows), number), -rows, places)
        ordered += zip(*(key.tolist() for key in keys), strict=True)
    seen = set()
    for negated_score, number, negated_row, place in sorted(ordered):
        scope, row = scored.scopes[number], -negated_row
        entry = scope.index.entry_at(row)
        if entry.id not in seen:
            seen.add(entry.id)
            terms = scope.index.terms_at(row)
            words = {key for key, flags in terms if not flags & (SUBJECT | PHRASE)}
            yield Pick(scope, place, entry, -negated_score, row, words)


def _with_one_reply(ordered: Iterator[Pick], query: Query) -> Iterator[Pick]:
    """An assistant repeats what it was shown. Its other replies are found by their words."""
    has_one = False
    for pick in ordered:
        if is_from_assistant(pick.entry):
            if has_one:
                continue
            has_one = True
            if not query.cue.has(Tag.RECALLS):
                pick.adjust("reply", (query.weights.replies - 1) * abs(pick.score))
        yield pick


def _restates(message: Pick, cue: frozenset[int]) -> bool:
    """Whether it is the same question asked before, which answers nothing."""
    index = message.scope.index
    if len(message.words - cue) > _OTHER_WORDS * len(message.words):
        return False
    kinds = index.statements["kinds"][index.statements_of(np.array([message.row]))]
    return bool(kinds.sum() - kinds[:, Kind.ASIDE].sum() < 0.5)


def _prefer_newer(shown: list[Pick], cue: frozenset[int], reach: float) -> None:
    """Of two claims that answer the cue alike and differ in a detail, put the newer first."""
    claims = [
        (pick.entry.when.timestamp(), pick)
        for pick in shown
        if isinstance(pick.entry, Memory) and pick.entry.is_claim
    ]
    claims.sort(key=lambda claim: claim[0])
    for (earlier, old), (later, new) in combinations(claims, 2):
        if (
            later - earlier >= LEAST_GAP_SECONDS
            and (1 - reach) * old.score <= new.score <= old.score
            and 2 * len(old.words & new.words) >= max(len(old.words), len(new.words), 1)
            and old.words & cue <= new.words
        ):
            new.adjust("newer", old.score - new.score)
            new.score = math.nextafter(old.score, math.inf)
