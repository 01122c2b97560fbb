"""What every verb works with: the store, the embedder, and scopes to read or write."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..core.errors import IncompatibleStoreError, UnavailableError
from ..core.records import Entry
from ..core.settings import Settings
from ..encoding import Encoder
from ..encoding.bases import ENGLISH, MULTILINGUAL, Base
from ..reading.traces import is_from_later_release, trace_vector
from .batches import batches, entry_chars
from .embedder import Embedder
from .state.cache import ViewCache
from .state.retention import erasing_overdue, has_overdue_messages
from .state.scope_state import ScopeState
from .state.view import ScopeView, catch_up, held_still
from .writer import Plan, Writer

if TYPE_CHECKING:
    from chromadb.api import ClientAPI

    from ..storage.store import Store

T = TypeVar("T")


class Workspace:
    def __init__(self, place: "Path | ClientAPI", encoder: Encoder, settings: Settings) -> None:
        self.settings = settings
        self.embedder = Embedder(encoder)
        self._place = place
        self._opened: tuple[Store, ViewCache] | None = None
        self._opened_in = 0
        self._lock = threading.Lock()

    @property
    def store(self) -> "Store":
        return self._open()[0]

    @property
    def cache(self) -> ViewCache:
        return self._open()[1]

    @contextmanager
    def reading(
        self, scope: str, shared_scopes: Sequence[str] = (), *, traced: bool = False
    ) -> Iterator[list[ScopeView]]:
        """The scope and then its shared scopes, up to date and held still.

        `traced` is for a reader of their indexes.
        """
        with self.cache.borrow([scope, *shared_scopes]) as views:
            catch_up(views)
            self.tend(views, traced=traced)
            with held_still(views):
                yield views

    @contextmanager
    def state(self, scope: str) -> Iterator[ScopeState]:
        with self.reading(scope) as (view,):
            yield view.state

    def write(self, scope: str, plan: Plan[T]) -> T:
        """Append what `plan` decides, as one transaction on the very state that it saw."""
        with self.cache.borrow([scope]) as (view,):
            writer = Writer(self.store, self.embedder, view)
            return writer.write(plan, self.settings.timeout_seconds)

    def tend(self, views: Sequence[ScopeView], *, traced: bool) -> None:
        """Finish erasures, erase overdue messages, and trace again what an earlier release wrote.

        Each batch is a write, so the work resumes after a kill.
        """
        days = self.settings.message_days
        for view in views:
            if view.has_unfinished_erasure:
                view.sweep()
                self.store.backend.scrub_if_wanted()
            while days and has_overdue_messages(view.state, days):
                self.write(view.scope, partial(erasing_overdue, days))
                view.catch_up()
            while traced and view.state.outdated:
                self.write(view.scope, _retracing)
                view.catch_up()
            if traced and view.state.unread:
                self._read_on(view)

    def warm_up(self, *, multilingual: bool = False) -> None:
        self.embedder.encoder.warm_up()
        with suppress(UnavailableError):  # It has been logged, and recording works without it.
            self.embedder.readers.warm_up(ENGLISH)
        if multilingual:
            self.embedder.readers.warm_up(MULTILINGUAL)
        header = self.store.catalog.header()
        self.embedder.require_match(header and header.require_settled())
        self.store.open_shared_collections()

    def close(self) -> None:
        if self._opened_in not in (0, os.getpid()):
            return
        with self._lock:
            opened, self._opened = self._opened, None
        if opened is not None:
            opened[0].close()

    def _read_on(self, view: ScopeView) -> None:
        """Tag a batch of what was stored while a reader was missing. A call waits for no more."""
        with view.locked():
            wanted = set(view.state.unread.values())
        if at_hand := {base for base in wanted if self.embedder.readers.reader(base)}:
            self.write(view.scope, partial(_reading, at_hand))
            view.catch_up()

    def _open(self) -> tuple["Store", ViewCache]:
        if self._opened_in not in (0, os.getpid()):
            raise UnavailableError(
                "This Slowave was used before the process forked, and its connections cannot be "
                "shared. Make the first call after forking, or use the 'spawn' start method."
            )
        if (opened := self._opened) is not None:
            return opened
        # Imported here: Chroma takes a second to load, and constructing an engine must not block.
        from ..storage.store import Store

        with self._lock:
            if self._opened is None:
                store = Store(self._place, self.settings, trace_vector)
                self._opened = store, ViewCache(store, self.settings.cache_megabytes * 2**20)
                self._opened_in = os.getpid()
            return self._opened


def _reading(at_hand: set[Base], state: ScopeState) -> tuple[list[Entry], None]:
    unread = (state.entries[one] for one, base in reversed(state.unread.items()) if base in at_hand)
    return [replace(entry, trace=b"") for entry in next(batches(unread, entry_chars), [])], None


def _retracing(state: ScopeState) -> tuple[list[Entry], None]:
    outdated = (state.entries[entry_id] for entry_id in state.outdated)
    batch = next(batches(outdated, entry_chars), [])
    if any(is_from_later_release(entry.trace) for entry in batch):
        raise IncompatibleStoreError(
            "A later release has written to this scope. Upgrade langchain-slowave."
        )
    return [replace(entry, trace=b"") for entry in batch], None
