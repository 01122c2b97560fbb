"""From a cue to a working set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..core.explanation import LeftOut
from ..index.scope_index import ScopeIndex
from ..text.sentences import PASSAGE_CHARS
from ..text.words import wording
from .query import Hit, Query
from .scoring import ScoredScopes, score_scopes
from .selection import Pick, select
from .word_search import search_words

_CHARS_PER_PLACE = 450
"""A little under a passage, so that a set of long ones ends before the limit."""


@dataclass(frozen=True)
class Ranking:
    """One query against some scopes. The first is the caller's own, which wins ties."""

    indexes: Sequence[ScopeIndex]
    query: Query

    @cached_property
    def scored(self) -> ScoredScopes | None:
        return score_scopes(self.indexes, self.query)

    @cached_property
    def picks(self) -> list[Pick]:
        return select(self.scored, self.query) if self.scored else []

    @cached_property
    def by_words(self) -> list[Hit]:
        return search_words(self.indexes, self.query, self.scored)

    @cached_property
    def ordered(self) -> list[tuple[Hit, LeftOut | None]]:
        """The leading relevant entries, best first. Those that are not chosen say why."""
        best: dict[str, Hit] = {}
        hits = [*(pick.hit() for pick in self.picks), *self._distinct_by_words()]
        for hit in sorted(hits, key=lambda hit: -hit.score):
            best.setdefault(hit.entry.id, hit)
        ordered: list[tuple[Hit, LeftOut | None]] = []
        room = _CHARS_PER_PLACE * (self.query.limit + 1)
        for place, hit in enumerate(best.values()):
            room -= hit.passage.span[1] - hit.passage.span[0]
            past_limit = place >= self.query.limit
            ordered.append((hit, "limit" if past_limit else "budget" if room < 0 else None))
        return ordered

    @property
    def hits(self) -> list[Hit]:
        return [hit for hit, left_out in self.ordered if left_out is None]

    @property
    def more(self) -> bool:
        """Whether relevant entries were left out for the limit or the character budget."""
        return any(left_out for _, left_out in self.ordered)

    def _distinct_by_words(self) -> list[Hit]:
        """Without exact copies of a claim, of what the user said, or of a newer reply."""
        if not self.by_words:
            return []
        seen = {wording(pick.entry.content[:PASSAGE_CHARS]) for pick in self.picks}
        distinct = []
        for hit in self.by_words:
            if (words := wording(hit.entry.content[slice(*hit.passage.span)])) not in seen:
                seen.add(words)
                distinct.append(hit)
        return distinct
