"""What is worth showing whatever the request."""

from datetime import datetime

import numpy as np

from ..activation.candidates import older_copies
from ..core.arrays import Array
from ..index.kinds import Kind
from ..index.scope_index import ScopeIndex
from ..reading.tags import Tag

LEAST_CHANCE = 0.5
RECENT_DAYS = 3
"""A passing state that names no day is taken to hold for so long."""


def standing_chance(index: ScopeIndex, statements: Array | slice, now: datetime) -> Array:
    """The chance that each lasts, has not yet lapsed, or is a booking that is still ahead."""
    table, today = index.statements, now.toordinal()
    kinds, last = table["kinds"][statements], table["last_day"][statements]
    said = index.rows["day"][table["row"][statements]]
    holds = np.where(last >= said, last, said + RECENT_DAYS) >= today
    chance: Array = kinds[:, Kind.LASTING] + kinds[:, Kind.TEMPORARY] * holds
    chance += kinds[:, Kind.OUTCOME] * (last >= today)
    return chance


def standing_statements(index: ScopeIndex, now: datetime) -> list[int]:
    """What the user said that is offered with no request: the surest first, then the newest."""
    if not index.has_messages:
        return []
    table, chance = index.statements, standing_chance(index, slice(None), now)
    is_open = index.is_message(slice(None)) & (index.rows["until"] > now.timestamp())
    is_open = is_open[table["row"]] & ~index.context.is_pretended & (table["tag"] != Tag.OUTCOME)
    (found,) = (is_open & (chance >= LEAST_CHANCE)).nonzero()
    found = np.delete(found, older_copies(index, table["row"][found], table["copy_key"][found]))
    order = np.lexsort((-index.rows["when"][table["row"][found]], -chance[found].round(1)))
    ordered: list[int] = found[order].tolist()
    return ordered
