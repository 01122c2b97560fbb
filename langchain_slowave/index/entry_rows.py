"""What both indexes keep: entries, their rows, and each row's dates and state."""

import math
from collections.abc import Iterable, Sequence
from typing import get_args

import numpy as np

from ..core.arrays import Array
from ..core.records import USUAL_IMPORTANCE, Memory, Procedure
from ..core.vocabulary import MemoryType
from .tables import Table

TYPE_CODES = {name: code for code, name in enumerate(get_args(MemoryType))}

_FACTS = np.dtype(
    [("until", "f8"), ("importance", "i1"), ("when", "f8"), ("day", "i4"), ("type", "i1")]
)


def facts_of(entry: Memory | Procedure) -> tuple[float, int, float, int, int]:
    """Until when it may be returned; its importance, time, day where it was said, and type."""
    if isinstance(entry, Procedure):
        when = entry.created_at
        return math.inf, USUAL_IMPORTANCE, when.timestamp(), when.toordinal(), -1
    until, when = entry.expires_at.timestamp() if entry.expires_at else math.inf, entry.when
    return (
        until if entry.retrievable else -math.inf,
        entry.importance,
        when.timestamp(),
        when.toordinal(),
        TYPE_CODES[entry.type],
    )


def fact_columns(entries: Sequence[Memory | Procedure], rows_each: Array) -> dict[str, Array]:
    facts = np.array(list(map(facts_of, entries)), _FACTS).repeat(rows_each)
    return {name: facts[name] for name in _FACTS.names or ()}


class EntryRows:
    """Entries that each have some rows, one after another. It grows by appending."""

    def __init__(self) -> None:
        self.entries: list[Memory | Procedure] = []
        self.rows = Table()
        self._first_rows = [0]
        self._places: dict[str, int] = {}

    def update(self, memory: Memory) -> None:
        """Take in a change to a memory's state, date or importance."""
        if rows := self.rows_of(memory.id):
            self.entries[self._places[memory.id]] = memory
            for name, fact in zip(_FACTS.names or (), facts_of(memory), strict=True):
                self.rows[name][rows.start : rows.stop] = fact

    def drop(self, entry_id: str) -> None:
        """Its rows stay, and are never returned again. Its id may come back with new ones."""
        if rows := self.rows_of(entry_id):
            self.rows["until"][rows.start : rows.stop] = -math.inf
            del self._places[entry_id]

    def rows_of(self, entry_id: str) -> range:
        place = self._places.get(entry_id)
        return range(0) if place is None else range(*self._first_rows[place : place + 2])

    def all_rows_of(self, entry_ids: Iterable[str]) -> Array:
        return np.array([row for one in entry_ids for row in self.rows_of(one)], np.intp)

    def entry_at(self, row: int) -> Memory | Procedure:
        return self.entries[int(self.rows["owner"][row])]

    def _append(
        self, entries: Sequence[Memory | Procedure], rows_each: Array, **columns: Array
    ) -> None:
        first_place = len(self.entries)
        self.entries += entries
        self._first_rows += (len(self.rows) + rows_each.cumsum()).tolist()
        self._places.update((entry.id, at) for at, entry in enumerate(entries, first_place))
        owners = np.arange(first_place, len(self.entries)).repeat(rows_each)
        self.rows.append(owner=owners, **fact_columns(entries, rows_each), **columns)
