"""One scope's append-only log of entries, as one worker has read it so far."""

import time
from collections.abc import Iterable, Sequence

from ..core.header import FORMAT_VERSION, Header
from ..core.records import Entry, Erasure, has_moved
from ..core.scopes import family_key
from .catalog import Catalog, collection_name, lookalikes_key
from .chroma.backend import Backend
from .chroma.errors import CollectionGone
from .transactions import Position, Stored, Transactions, VectorOf

_LOOKALIKE_SECONDS = 5.0


class ScopeLog:
    """Not thread-safe. `generation` pins it to one copy of the scope, for re-embedding."""

    def __init__(
        self, backend: Backend, scope: str, vector_of: VectorOf, generation: int | None = None
    ) -> None:
        self.scope = scope
        self.header: Header | None = None
        self.transactions: Transactions | None = None
        self.stamp: object = None
        """The scope's stamp when it was last read. None on a server, which has to be asked."""
        self.lookalikes: list[str] = []
        """Other scopes that differ only by case or separators."""
        self._backend = backend
        self._catalog = Catalog(backend)
        self._vector_of = vector_of
        self._generation = generation
        self._family = family_key(scope)
        self._position = Position()
        self._record_ids: dict[str, tuple[str, ...]] = {}
        self._garbage: list[str] = []
        self._lookalikes_as_of: object = None

    @property
    def has_garbage(self) -> bool:
        """Whether erased or superseded entries may still have their text in Chroma."""
        return bool(self._garbage)

    def current_stamp(self) -> object:
        return self._backend.stamp(self._family)

    def read_new(self) -> tuple[bool, list[Entry]]:
        """Whether the log starts over, as after a purge, and the entries not yet seen."""
        stamp = self.current_stamp()
        if stamp is not None and stamp == self.stamp:
            return False, []
        self._find_lookalikes()
        try:
            restarted, entries = False, self._read_on()
        except CollectionGone:
            restarted, entries = True, self._read_from_start()
        self.stamp = stamp
        return restarted, entries

    def create(self, header: Header) -> None:
        """Create the collection. `read_new` then finds it."""
        with self._backend.exclusive():
            self._backend.touch(self._family)
            self._catalog.create_scope(self.scope, header)

    def drop(self) -> None:
        if self.transactions is not None:
            with self._backend.exclusive():
                self._backend.touch(self._family)
                self._backend.drop(self.transactions.name)

    def try_append(self, entries: Sequence[Entry]) -> bool:
        """Append all the entries, or none if the log has changed since it was read."""
        if self.transactions is None:
            return False
        with self._backend.exclusive():
            if self._generation is None and self.current_stamp() != self.stamp:
                return False
            self._backend.touch(self._family)
            try:
                position: Position | None = self._position
                if self.transactions.format < FORMAT_VERSION:
                    self._catalog.raise_format()
                    position = self.transactions.try_raise_format(self._position)
                written = position and self.transactions.try_append(position, entries)
            except CollectionGone:
                return False
            if not written:
                return False
            self._position, self.stamp = written[0], self.current_stamp()
        self._track(written[1])
        return True

    def recover(self, unread: Sequence[str]) -> None:
        """Make the records that lie past a gap in the numbering readable."""
        if self.transactions is not None:
            with self._backend.exclusive():
                self._backend.touch(self._family)
                self.transactions.fill_gaps(unread)

    def condemn(self, entry_ids: Iterable[str]) -> None:
        for entry_id in entry_ids:
            self._garbage += self._record_ids.pop(entry_id, ())

    def sweep(self) -> None:
        """Blank the records of erased and superseded entries."""
        if self.transactions is not None and self._garbage:
            self._backend.scrub_soon()
            try:
                self.transactions.blank(self._garbage)
            except CollectionGone:
                return
            self._garbage = []

    def _find_lookalikes(self) -> None:
        """A server has no stamps, so there the answer is trusted for a few seconds."""
        as_of = self._backend.stamp(lookalikes_key(self.scope))
        as_of = as_of or time.monotonic() // _LOOKALIKE_SECONDS
        if as_of != self._lookalikes_as_of:
            self.lookalikes, self._lookalikes_as_of = self._catalog.lookalikes(self.scope), as_of

    def _read_on(self) -> list[Entry]:
        if self.transactions is None:
            raise CollectionGone
        position, stored = self.transactions.read_after(self._position)
        if self._generation is None and stored and has_moved(stored[-1].entry):
            raise CollectionGone
        self._position = position
        return self._track(stored)

    def _read_from_start(self) -> list[Entry]:
        self.transactions, self._position = None, Position()
        self._record_ids, self._garbage = {}, []
        self.header = self._catalog.header()
        if self.header is None:
            return []
        generation = self._generation or self.header.require_settled().generation
        collection = self._backend.find(collection_name(self.scope, generation))
        if collection is None:
            # A re-embedding that began since the header was read may have moved it.
            return [] if self._catalog.header() == self.header else self._read_from_start()
        self.transactions = Transactions(self._backend, collection, self._vector_of)
        try:
            return self._read_on()
        except CollectionGone:
            return self._read_from_start()
        except BaseException:
            self.transactions = None
            raise

    def _track(self, stored: list[Stored]) -> list[Entry]:
        entries = []
        for item in stored:
            if (entry := item.entry) is None:
                continue
            if entry.id in self._record_ids:
                self.condemn([entry.id])
            if isinstance(entry, Erasure):
                self.condemn(entry.targets)
            self._record_ids[entry.id] = item.record_ids
            entries.append(entry)
        return entries
