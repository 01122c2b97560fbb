"""What every verb works with: the store, the embedder, and scopes to read or write."""

import os
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..activation import trace_vector
from ..core.background import in_background
from ..core.errors import UnavailableError
from ..core.records import Entry, Memory, Procedure
from ..core.settings import Settings
from ..encoding import Encoder
from .embedder import Embedder
from .state import ScopeState, is_searched

if TYPE_CHECKING:
    from chromadb.api import ClientAPI

    from ..storage.store import Store
    from .views import ScopeView, ViewCache

T = TypeVar("T")
Plan = Callable[[ScopeState], tuple[Sequence[Entry], T]]
"""Decides what to append and what to answer. It may run several times, so it changes nothing."""

_MOST_BACKOFF_SECONDS = 0.05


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
    def cache(self) -> "ViewCache":
        return self._open()[1]

    @contextmanager
    def reading(self, scope: str, shared_scopes: Sequence[str] = ()) -> Iterator[list["ScopeView"]]:
        """The scope and then its shared scopes, up to date and held still."""
        with self.reading_after(lambda: None, scope, shared_scopes, overlap=False) as (_, views):
            yield views

    @contextmanager
    def reading_after(
        self, work: Callable[[], T], scope: str, shared_scopes: Sequence[str], overlap: bool = True
    ) -> Iterator[tuple[T, list["ScopeView"]]]:
        """Like `reading`, with slow work done first, while a server is asked what is new."""
        scopes = list(dict.fromkeys([scope, *shared_scopes]))
        with self.cache.borrow(scopes) as views, ExitStack() as locks:

            def catch_up() -> None:
                # One at a time, so a slow scope holds up no reader of the others.
                for view in views:
                    with view.locked():
                        view.catch_up()

            overlaps = overlap and not views[0].log.looking_is_free
            finish = in_background(catch_up).result if overlaps else catch_up
            result = work()
            finish()
            for view in sorted(views, key=lambda view: view.scope):
                locks.enter_context(view.locked())
            yield result, views

    @contextmanager
    def state(self, scope: str) -> Iterator[ScopeState]:
        with self.reading(scope) as (view,):
            yield view.state

    def write(self, scope: str, plan: Plan[T], *, erasing: bool = False) -> T:
        """Append what `plan` decides, as one transaction on the very state that it saw."""
        backend = self.store.backend
        traces = _Traces()
        behind, losses, deadline = True, 0, 0.0
        with self.cache.borrow([scope]) as (view,):
            while True:
                with view.locked(), ExitStack() as exclusive:
                    if behind:
                        view.catch_up()
                    if traces.prepared and view.log.looking_is_free:
                        exclusive.enter_context(backend.exclusive())
                        view.catch_up()
                    entries, answer = plan(view.state)
                    if not entries:
                        return answer
                    untraced = traces.fill(entries)
                    if any(map(is_searched, entries)):
                        self.embedder.require_match(view.log.header)
                    behind = not untraced
                    if behind and self._append(view, entries, erasing):
                        return answer
                # Encoding is the slow part, so it happens with no lock held.
                self.embedder.trace(untraced)
                traces.keep(untraced)
                if behind and view.log.transactions is not None:
                    losses += 1
                    deadline = deadline or time.monotonic() + self.settings.timeout_seconds
                    if time.monotonic() > deadline:
                        raise UnavailableError("Other workers kept writing to this scope first")
                    time.sleep(random.uniform(0, min(0.002 * losses, _MOST_BACKOFF_SECONDS)))

    def close(self) -> None:
        if self._opened_in not in (0, os.getpid()):
            return
        with self._lock:
            opened, self._opened = self._opened, None
        if opened is not None:
            opened[0].close()

    def _append(self, view: "ScopeView", entries: Sequence[Entry], erasing: bool) -> bool:
        store = self.store
        with view.sharing_failure(), ExitStack() as stack:
            if view.log.transactions is None:
                header = store.catalog.establish(view.log.header or self.embedder.header)
                view.log.create(header.require_settled())
                return False
            stack.enter_context(store.backend.erasing() if erasing else store.backend.exclusive())
            if not view.log.try_append(entries):
                return False
            view.state.apply(entries)
            view.log.sweep()
            return True

    def _open(self) -> tuple["Store", "ViewCache"]:
        if self._opened_in not in (0, os.getpid()):
            raise UnavailableError(
                "This Slowave was used before the process forked, and its connections cannot be "
                "shared. Make the first call after forking, or use the 'spawn' start method."
            )
        if (opened := self._opened) is not None:
            return opened
        # Imported here: Chroma takes a second to load, and constructing an engine must not block.
        from ..storage.store import Store
        from .views import ViewCache

        with self._lock:
            if self._opened is None:
                store = Store(self._place, self.settings, trace_vector)
                self._opened = store, ViewCache(store, self.settings.cache_megabytes * 2**20)
                self._opened_in = os.getpid()
            return self._opened


class _Traces:
    """Carries traces from one run of a plan to the next."""

    def __init__(self) -> None:
        self.prepared = False
        self._by_text: dict[tuple[object, ...], bytes] = {}

    def fill(self, entries: Sequence[Entry]) -> list[Memory | Procedure]:
        """Give entries their known traces, and return those that still lack one."""
        untraced = []
        for entry in entries:
            if isinstance(entry, Memory | Procedure) and is_searched(entry):
                entry.trace = entry.trace or self._by_text.get(_trace_key(entry), b"")
                if not entry.trace:
                    untraced.append(entry)
        return untraced

    def keep(self, entries: Sequence[Memory | Procedure]) -> None:
        self.prepared = True
        self._by_text.update((_trace_key(entry), entry.trace) for entry in entries)


def _trace_key(entry: Memory | Procedure) -> tuple[object, ...]:
    if isinstance(entry, Memory):
        return entry.content, entry.speaker, entry.occurred_at
    return (entry.content,)


class Engine:
    """The base of `Slowave`. Each verb is a function of one, in the module that does its work."""

    workspace: Workspace
