"""One scope's append-only log of entries, as one worker has read it so far."""

import math
import time
from collections.abc import Iterable, Sequence

from ..core.header import Header
from ..core.records import Entry, Erasure, has_moved
from ..core.scopes import family_key
from .catalog import Catalog, collection_name
from .chroma.backend import Backend, CollectionGone
from .transactions import Stored, Transactions, VectorOf

_LOOKALIKE_SECONDS = 5.0


class ScopeLog:
    """Not thread-safe. `generation` pins it to one copy of the scope, for re-embedding."""

    def __init__(
        self, backend: Backend, scope: str, vector_of: VectorOf, generation: int | None = None
    ) -> None:
        self.scope = scope
        self.header: Header | None = None
        self.transactions: Transactions | None = None
        self._backend = backend
        self._catalog = Catalog(backend)
        self._vector_of = vector_of
        self._generation = generation
        self._family = family_key(scope)
        self._stamp: int | None = None
        self._position = 0
        self._record_ids: dict[str, tuple[str, ...]] = {}
        self._garbage: list[str] = []
        self._lookalikes: list[str] = []
        self._lookalikes_until = 0.0

    @property
    def has_garbage(self) -> bool:
        """Whether erased or superseded entries may still have their text in Chroma."""
        return bool(self._garbage)

    @property
    def looking_is_free(self) -> bool:
        """Whether `read_new` can tell that nothing has changed without asking Chroma."""
        return self._backend.stamp(self._family) is not None

    def read_new(self) -> tuple[bool, list[Entry]]:
        """Whether the log starts over, as after a purge, and the entries not yet seen."""
        stamp = self._backend.stamp(self._family)
        if stamp is not None and stamp == self._stamp:
            return False, []
        try:
            restarted, entries = False, self._read_on()
        except CollectionGone:
            restarted, entries = True, self._read_from_start()
        self._stamp = stamp
        if stamp is not None or restarted:
            self._lookalikes_until = 0.0
        return restarted, entries

    def lookalikes(self) -> list[str]:
        """Other scopes that differ only by case or separators. They share this one's stamp."""
        if time.monotonic() >= self._lookalikes_until:
            self._lookalikes = self._catalog.lookalikes(self.scope) if self.header else []
            trusted_for = _LOOKALIKE_SECONDS if self._stamp is None else math.inf
            self._lookalikes_until = time.monotonic() + trusted_for
        return self._lookalikes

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
            if self._generation is None and self._backend.stamp(self._family) != self._stamp:
                return False
            self._backend.touch(self._family)
            try:
                if self.transactions.is_open_to_format_1:
                    self._catalog.raise_format()
                    if not self.transactions.try_close_format_1(self._position + 1):
                        return False
                    self._position += 2
                stored = self.transactions.try_append(self._position + 1, entries)
            except CollectionGone:
                return False
            if stored is None:
                return False
            self._stamp = self._backend.stamp(self._family)
        self._position += 1
        self._track(stored)
        return True

    def condemn(self, entry_ids: Iterable[str]) -> None:
        for entry_id in entry_ids:
            self._garbage += self._record_ids.pop(entry_id, ())

    def sweep(self) -> None:
        """Blank the records of erased and superseded entries."""
        if self.transactions is not None and self._garbage:
            try:
                self.transactions.blank(self._garbage)
            except CollectionGone:
                return
            self._garbage = []

    def _read_on(self) -> list[Entry]:
        if self.transactions is None:
            raise CollectionGone
        position, stored = self.transactions.read_after(self._position)
        if self._generation is None and stored and has_moved(stored[-1].entry):
            raise CollectionGone
        self._position = position
        return self._track(stored)

    def _read_from_start(self) -> list[Entry]:
        self.transactions, self._position, self._record_ids, self._garbage = None, 0, {}, []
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
