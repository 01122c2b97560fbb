"""A collection as a numbered sequence of transactions.

A transaction is one Chroma `add`. Its first record has the transaction's number as its id.
Chroma ignores an `add` of an id that exists, so of the workers that race for a number exactly one
wins, with no lock. Readers need nothing but ids: no filter, no offset, no vector index.
"""

import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from chromadb.api.models.Collection import Collection
from numpy.typing import NDArray

from ..core.errors import IncompatibleStoreError, InvalidInputError
from ..core.header import FORMAT_VERSION
from ..core.ids import new_id
from ..core.records import Entry, Erasure, Memory, Procedure, Seal
from .chroma.backend import Backend, T
from .chroma.errors import CollectionGone
from .format import ERASED_METADATA, PAGE, Part, check_format, from_parts, pages, to_parts

_LATER_RECORD = re.compile(r"\d+\.\w+\.\d+")

VectorOf = Callable[[bytes], NDArray[np.float32] | None]


@dataclass(slots=True)
class Stored:
    entry: Entry | None
    """None once erased."""
    record_ids: tuple[str, ...]


class Position(NamedTuple):
    """How far a log has been read."""

    next_number: int = 1
    last_head: str | None = None
    ticket: str | None = None
    """That of the last transaction. If the log has another there, or none, it was restored."""

    def is_among(self, heads: dict[str, Part]) -> bool:
        return _ticket_of(heads.get(self.last_head or "")) == self.ticket


class Transactions:
    def __init__(self, backend: Backend, collection: Collection, vector_of: VectorOf) -> None:
        check_format(collection.metadata["format"])
        self.name = collection.name
        self.format: int = collection.metadata["format"]
        """That of the log's end, as far as it has been read."""
        self.fingerprint: str = collection.metadata["fingerprint"]
        self.dimension: int = collection.metadata["dimension"]
        self._backend = backend
        self._id = collection.id
        self._vector_of = vector_of
        self._no_vector = np.zeros(self.dimension, np.float32)

    def read_after(self, position: Position) -> tuple[Position, list[Stored]]:
        """The log's end, and the entries up to it."""
        stored: list[Stored] = []
        # Usually nothing is new, so the first look is a small one.
        for size in _growing_sizes(self._backend.records_per_read):
            first = position.next_number
            wanted = [str(first + step) for step in range(size)]
            heads = self._get([*filter(None, [position.last_head]), *wanted])
            if not position.is_among(heads):
                raise CollectionGone
            record_ids = []
            while ticket := _ticket_of(heads.get(str(number := position.next_number))):
                record_ids += _record_ids(number, ticket)
                position = Position(number + 1, str(number), ticket)
            stored += self._decode(self._fetch(record_ids, heads), position)
            if record_ids and self._changes_format(stored):
                position = position._replace(next_number=position.next_number + 1)
            elif position.next_number - first < size:
                break
        return position, stored

    def try_append(
        self, position: Position, entries: Sequence[Entry]
    ) -> tuple[Position, list[Stored]] | None:
        """Write the next transaction, or return None if another worker got there first."""
        number = position.next_number
        split = [to_parts(entry) for entry in entries]
        parts = [part for entry_parts in split for part in entry_parts]
        if len(parts) > PAGE:
            raise InvalidInputError(f"This write is past the limit of {PAGE} Chroma records")
        ticket = parts[0].metadata["txn"] = f"{secrets.token_hex(5)}:{len(parts)}"
        record_ids = _record_ids(number, ticket)
        ids = iter(record_ids)
        stored = [
            Stored(entry, tuple(islice(ids, len(entry_parts))))
            for entry, entry_parts in zip(entries, split, strict=True)
        ]
        vectors = np.stack([vector for _, vector in self._vectors(stored)])

        def add(collection: Collection) -> dict[str, Part]:
            collection.add(
                ids=record_ids,
                embeddings=vectors,
                documents=[part.document for part in parts],
                metadatas=[part.metadata for part in parts],
            )
            heads = [record_ids[0], *filter(None, [position.last_head])]
            return self._backend.read_records(collection, heads)

        found = self._on(add, writes=True)
        if _ticket_of(found.get(record_ids[0])) != ticket:
            self.discard(record_ids[1:])
            return None
        if not position.is_among(found):
            # A backup was restored since the last look, so this may lie past the log's end.
            self.blank(record_ids)
            raise CollectionGone
        position = Position(number + 1 + self._changes_format(stored), str(number), ticket)
        return position, stored

    def try_raise_format(self, position: Position) -> Position | None:
        """Write the last transaction that a worker of an earlier format can read."""
        seal = Seal(id=new_id("evt"), created_at=datetime.now(UTC), goes_on_in=FORMAT_VERSION)
        written = self.try_append(position, [seal])
        return written[0] if written else None

    def blank(self, record_ids: Sequence[str]) -> None:
        """Overwrite text and vector. The records stay, so that the numbering has no gaps."""
        for page in pages(record_ids):
            update = methodcaller(
                "update",
                ids=page,
                embeddings=np.tile(self._no_vector, (len(page), 1)),
                documents=[""] * len(page),
                metadatas=[ERASED_METADATA] * len(page),
            )
            self._on(update, writes=True)

    def discard(self, record_ids: Sequence[str]) -> None:
        for page in pages(record_ids):
            self._on(methodcaller("delete", ids=page), writes=True)

    def unread_records(self) -> tuple[list[str], list[str]]:
        """The records that no reader sees: those that lost their race, and those past a gap.

        A worker that died left the first kind. A write after a restored backup made the second.
        """
        present: list[str] = []
        page_after = partial(methodcaller, "get", limit=PAGE, include=[])
        while page := self._on(page_after(offset=len(present)))["ids"]:
            present += page
        # Read second, so that whatever was listed and is valid is found here too.
        _, stored = self.read_after(Position())
        unread = set(present).difference(*(item.record_ids for item in stored))
        heads = {one for one in unread if one.isdigit()}
        unreached = {one for one in unread if one.partition(".")[0] in heads}
        return [one for one in unread - unreached if _LATER_RECORD.fullmatch(one)], [*unreached]

    def fill_gaps(self, unread: Sequence[str]) -> None:
        """Write empty transactions until the log reaches these records."""
        last = max(int(record_id.partition(".")[0]) for record_id in unread)
        position = Position()
        while (position := self.read_after(position)[0]).next_number <= last:
            self.try_append(position, [Erasure(id=new_id("evt"), created_at=datetime.now(UTC))])

    def restore_vectors(self) -> None:
        """Fill an empty vector index from the traces in the metadata."""
        for page in pages(list(self._vectors(self.read_after(Position())[1]))):
            ids, vectors = zip(*page, strict=True)
            upsert = methodcaller("upsert", ids=list(ids), embeddings=np.stack(vectors))
            self._on(upsert, writes=True)

    def vectors_are_right(self) -> bool:
        def compare(collection: Collection, expected: dict[str, Any]) -> bool:
            try:
                found: Any = collection.get(ids=list(expected), include=["embeddings"])
            except Exception as error:
                if "Error finding id" in str(error) or "Error getting embedding" in str(error):
                    return False
                raise
            return len(found["ids"]) == len(expected) and all(
                np.allclose(vector, expected[record_id], atol=1e-3)
                for record_id, vector in zip(found["ids"], found["embeddings"], strict=True)
            )

        live = [
            item for item in self.read_after(Position())[1] if self._vector(item.entry) is not None
        ]
        self._backend.reload_vectors()
        return all(
            self._on(partial(compare, expected=dict(page)))
            for page in pages(list(self._vectors(live)))
        )

    def _vectors(self, stored: Iterable[Stored]) -> Iterator[tuple[str, NDArray[np.float32]]]:
        for item in stored:
            vector = self._vector(item.entry)
            for record_id in item.record_ids:
                yield record_id, self._no_vector if vector is None else vector

    def _vector(self, entry: Entry | None) -> NDArray[np.float32] | None:
        return self._vector_of(entry.trace) if isinstance(entry, Memory | Procedure) else None

    def _changes_format(self, stored: list[Stored]) -> bool:
        """The number after such a seal is never used, so an earlier release reads no further."""
        if not (isinstance(last := stored[-1].entry, Seal) and last.goes_on_in):
            return False
        check_format(last.goes_on_in)
        self.format = last.goes_on_in
        return True

    def _fetch(self, record_ids: list[str], known: dict[str, Part]) -> Iterator[tuple[str, Part]]:
        """A page at a time, so that a large scope is never held twice."""
        for page in pages(record_ids, self._backend.records_per_read):
            records = known | self._get([record_id for record_id in page if record_id not in known])
            for record_id in page:
                yield record_id, records[record_id]

    def _decode(self, records: Iterator[tuple[str, Part]], end: Position) -> list[Stored]:
        stored = []
        try:
            for record_id, part in records:
                ids, parts = [record_id], [part]
                if "parts" in part.metadata:
                    for more_id, more in islice(records, part.metadata["parts"] - 1):
                        ids.append(more_id)
                        parts.append(more)
                stored.append(Stored(from_parts(parts), tuple(ids)))
        except (KeyError, ValueError) as error:
            # A collection that is being deleted loses its records first.
            self._on(lambda collection: collection.count())
            if not end.is_among(self._get([*filter(None, [end.last_head])])):
                raise CollectionGone from error
            raise IncompatibleStoreError(
                f"A record of the collection {self.name} is missing or was changed by another "
                "program. Restore the store from a backup."
            ) from error
        return stored

    def _get(self, record_ids: Sequence[str]) -> dict[str, Part]:
        records: dict[str, Part] = {}
        for page in pages(record_ids, self._backend.records_per_read):
            records |= self._on(partial(self._backend.read_records, record_ids=page))
        return records

    def _on(self, action: Callable[[Collection], T], *, writes: bool = False) -> T:
        def on_same_collection(collection: Collection) -> T:
            if collection.id != self._id:
                raise CollectionGone
            return action(collection)

        return self._backend.on(self.name, on_same_collection, writes=writes)


def _ticket_of(head: Part | None) -> str | None:
    return head.metadata["txn"] if head else None


def _record_ids(number: int, ticket: str) -> list[str]:
    nonce, _, count = ticket.partition(":")
    return [str(number), *(f"{number}.{nonce}.{place}" for place in range(1, int(count)))]


def _growing_sizes(most: int) -> Iterator[int]:
    yield from (2, 32)
    while True:
        yield most - 1  # The last head that was read is asked for too.
