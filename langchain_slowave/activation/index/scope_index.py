"""A scope's entries as arrays, with a row for each passage."""

import math
from collections.abc import Iterable, Sequence
from typing import get_args

import numpy as np

from ...core.records import Memory, Procedure
from ...core.vocabulary import MemoryType
from .arrays import Array, Postings, Table
from .passages import NAME, SUBJECT
from .traces import unpack

TYPE_CODES = {name: code for code, name in enumerate(get_args(MemoryType))}
NO_ROW = -1

_PYTHON_BYTES_PER_ENTRY = 150


class ScopeIndex:
    """Grows by appending. The caller keeps two threads from using one at once."""

    def __init__(self) -> None:
        self.entries: list[Memory | Procedure] = []
        self.rows = Table()
        self.terms = Table()
        self.holders = Postings()
        """From a term to twice each row that holds it, plus one where it is a name."""
        self.subjects = Postings()
        self.vector_sum: Array | float = 0.0
        self.has_messages = False
        self.replaced_by: dict[str, str] = {}
        self._first_rows = [0]
        self._places: dict[str, int] = {}
        self._groups: dict[str, int] = {}
        self._linked: dict[str, set[str]] = {}
        self._awaited: dict[str, int] = {}
        """Rows whose previous memory has not arrived, by its id."""

    @property
    def nbytes(self) -> int:
        arrays = self.rows.nbytes + self.terms.nbytes + self.holders.nbytes + self.subjects.nbytes
        return arrays + _PYTHON_BYTES_PER_ENTRY * len(self.entries)

    def extend(self, entries: Sequence[Memory | Procedure]) -> None:
        if not entries:
            return
        counts, passages, terms = unpack([entry.trace for entry in entries])
        first_row, first_place = len(self.rows), len(self.entries)
        rows = np.arange(first_row, first_row + len(passages))
        self.entries += entries
        self._first_rows += (first_row + counts.cumsum()).tolist()
        self._places.update((entry.id, at) for at, entry in enumerate(entries, first_place))

        facts = np.array([self._facts(entry) for entry in entries]).repeat(counts, axis=0)
        until, importance, when, kind, group = facts.T
        owners = np.arange(first_place, len(self.entries)).repeat(counts)
        term_counts = passages["terms"].astype(np.intp)
        self.rows.append(
            **{name: passages[name] for name in passages.dtype.names or () if name != "terms"},
            terms=term_counts,
            first_term=len(self.terms) + term_counts.cumsum() - term_counts,
            owner=owners,
            until=until,
            importance=importance.astype(np.int8),
            when=when,
            type=kind.astype(np.int8),
            # The passages of an entry with no thread or session are a group of their own.
            group=np.where(group < 0, -1 - owners, group).astype(np.int32),
            previous=rows - 1,
            next=rows + 1,
            replaced=np.zeros(len(rows), bool),
        )
        self.terms.append(key=terms["key"], flags=terms["flags"], signs=terms["signs"])
        self.vector_sum += np.einsum("rd,r->d", passages["vector"], passages["scale"], dtype=float)
        self.has_messages |= bool(self.is_message(rows).any())

        holders = rows.repeat(term_counts)
        in_subject = (terms["flags"] & SUBJECT).nonzero()
        self.holders.add(terms["key"], 2 * holders + (terms["flags"] & NAME))
        self.subjects.add(terms["key"][in_subject], holders[in_subject])
        self._link(entries, first_place)

    def update(self, memory: Memory) -> None:
        """Take in a change to a memory's state, importance or links."""
        if rows := self.rows_of(memory.id):
            self.entries[self._places[memory.id]] = memory
            until, importance, *_ = self._facts(memory)
            self.rows["until"][rows.start : rows.stop] = until
            self.rows["importance"][rows.start : rows.stop] = importance
            self._link_explicitly(memory)

    def rows_of(self, entry_id: str) -> range:
        place = self._places.get(entry_id)
        return range(0) if place is None else range(*self._first_rows[place : place + 2])

    def all_rows_of(self, entry_ids: Iterable[str]) -> Array:
        return np.array([row for one in entry_ids for row in self.rows_of(one)], np.intp)

    def entry_at(self, row: int) -> Memory | Procedure:
        return self.entries[int(self.rows["owner"][row])]

    def terms_at(self, row: int) -> list[tuple[int, int]]:
        """The key and flags of each of a row's terms."""
        first = int(self.rows["first_term"][row])
        own = slice(first, first + int(self.rows["terms"][row]))
        keys, flags = self.terms["key"][own], self.terms["flags"][own]
        return list(zip(keys.tolist(), flags.tolist(), strict=True))

    def is_message(self, rows: Array | slice) -> Array:
        found: Array = self.rows["type"][rows] == TYPE_CODES["message"]
        return found

    def linked_to(self, entry_id: str) -> list[str]:
        """The other ends of its explicit links, whichever end stated them."""
        return sorted(self._linked.get(entry_id, ()))

    def _facts(self, entry: Memory | Procedure) -> tuple[float, int, float, int, int]:
        """Until when it may be returned; its importance, time, type and group."""
        if isinstance(entry, Procedure):
            return math.inf, 3, entry.created_at.timestamp(), -1, -1
        until = entry.expires_at.timestamp() if entry.expires_at else math.inf
        group = entry.thread_id or entry.session_id
        return (
            until if entry.retrievable else -math.inf,
            entry.importance,
            entry.when.timestamp(),
            TYPE_CODES[entry.type],
            self._groups.setdefault(group, len(self._groups)) if group else -1,
        )

    def _link(self, entries: Sequence[Memory | Procedure], first_place: int) -> None:
        starts, places = self._first_rows, self._places
        bounds = np.array(starts[first_place:])
        previous, following = self.rows["previous"], self.rows["next"]
        previous[bounds[:-1]] = following[bounds[1:] - 1] = NO_ROW
        earlier, later = [], []
        for place, entry in enumerate(entries, first_place):
            if isinstance(entry, Procedure):
                continue
            if entry.previous in places:
                earlier.append(starts[places[entry.previous] + 1] - 1)
                later.append(starts[place])
            elif entry.previous:
                self._awaited[entry.previous] = starts[place]
            if entry.id in self._awaited:
                earlier.append(starts[place + 1] - 1)
                later.append(self._awaited.pop(entry.id))
            if entry.links:
                self._link_explicitly(entry)
            if entry.replaces:
                self.replaced_by[entry.replaces] = entry.id
                self.rows["replaced"][self.rows_of(entry.replaces)] = True
            if entry.id in self.replaced_by:
                self.rows["replaced"][self.rows_of(entry.id)] = True
        previous[later], following[earlier] = earlier, later

    def _link_explicitly(self, memory: Memory) -> None:
        for other in memory.links:
            self._linked.setdefault(memory.id, set()).add(other)
            self._linked.setdefault(other, set()).add(memory.id)
