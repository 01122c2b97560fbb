"""Links a statement to a later one on the same matter, which may have replaced it.

The link is a guess, so it only brings the later statement along. It never hides the earlier one.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, compare, quantize
from ..index.kinds import Kind
from ..index.scope_index import ScopeIndex
from ..reading.tags import Tag

_LEAST_CHANGE = 0.2
"""Only statements that sound like news are compared, which keeps the scan short."""
LEAST_GAP_SECONDS = 600
"""What was said in one breath is a list, and no part of it updates another."""
_CHANGE = 0.3
"""Beside 1 for the likeness of the two vectors. News of a change seldom repeats the old words."""
_NO_LINK, _FULL_LINK = 0.3, 0.5
"""A link grows from nothing to its full strength between these two scores."""


class Updates(NamedTuple):
    places: Array
    """Among the statements that were given."""
    statements: Array
    strengths: Array


def later_statements(index: ScopeIndex, earlier: Array, common: Array, is_open: Array) -> Updates:
    """For each statement, the one that most likely updates it. `is_open` is for every row."""
    table, when = index.statements, index.rows["when"]
    (news,) = (table["tags"][:, Tag.CHANGED] >= 255 * _LEAST_CHANGE).nonzero()
    (places,) = (table["kinds"][earlier, : Kind.TEMPORARY].sum(axis=1) >= 0.5).nonzero()
    rows, since = table["row"][news], when[table["row"][earlier[places]]].min(initial=np.inf)
    is_later = when[rows] >= since + LEAST_GAP_SECONDS
    news = news[is_later & is_open[rows]]
    if not (len(news) and len(places)):
        return Updates(places[:0], places[:0], np.empty(0))
    earlier = earlier[places]
    vectors, scales = quantize(table["vector"][earlier] * table["scale"][earlier, None] - common)
    scores = (
        compare(vectors, table["vector"].take(news, axis=0), "dot")
        * scales[:, None]
        * table["scale"][news]
    )
    scores += _CHANGE / 255 * table["tags"][news, Tag.CHANGED]
    scores *= when[table["row"][news]] >= when[table["row"][earlier], None] + LEAST_GAP_SECONDS
    strengths = np.minimum((scores.max(axis=1) - _NO_LINK) / (_FULL_LINK - _NO_LINK), 1)
    linked = strengths > 0
    return Updates(places[linked], news[scores.argmax(axis=1)][linked], strengths[linked])
