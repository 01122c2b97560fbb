"""A scope as this worker holds it in memory, and the cache of those in use."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import TYPE_CHECKING

from ...core.errors import UnavailableError
from ...core.records import Entry
from .scope_state import ScopeState

if TYPE_CHECKING:
    from ...storage.store import Store

_BYTES_PER_SCOPE = 64 * 1024


class ScopeView:
    """`state` and `log` are used only inside `locked`."""

    def __init__(self, store: "Store", scope: str) -> None:
        self.scope = scope
        self.log = store.log(scope)
        self.state = ScopeState()
        self.version = 0
        """Changes whenever the state does."""
        self.counted_bytes = 0
        self._backend = store.backend
        self._lock = threading.RLock()
        self._failure: tuple[float, str] = (0.0, "")

    @contextmanager
    def locked(self) -> Iterator[None]:
        asked_at = time.monotonic()
        with self._lock:
            # Callers that queued behind a timeout share it, instead of each waiting in turn.
            failed_at, cause = self._failure
            if failed_at > asked_at:
                raise UnavailableError(cause)
            yield

    def catch_up(self) -> None:
        with self.sharing_failure():
            restarted, entries = self.log.read_new()
            if restarted:
                self.state = ScopeState()
            self.state.apply(entries)
            self.version += bool(restarted or entries)
            if restarted:
                self.finish_erasing()

    def try_append(self, entries: Sequence[Entry], *, erasing: bool) -> bool:
        """False if the log has changed since it was read."""
        with self.sharing_failure(), self._backend.erasing() if erasing else nullcontext():
            if not self.log.try_append(entries):
                return False
            self.state.apply(entries)
            self.version += 1
            self.log.sweep()
            return True

    def finish_erasing(self) -> None:
        """Complete a `forget` whose worker died between announcing it and doing it."""
        if self.log.has_garbage:
            with self._backend.erasing():
                self.log.sweep()

    @contextmanager
    def sharing_failure(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError as error:
            self._failure = time.monotonic(), str(error)
            raise


def catch_up(views: Sequence[ScopeView]) -> None:
    # One at a time, so that a slow scope holds up no reader of the others.
    for view in views:
        with view.locked():
            view.catch_up()


@contextmanager
def held_still(views: Sequence[ScopeView]) -> Iterator[None]:
    with ExitStack() as locks:
        # Every caller takes them in the same order, so none can deadlock.
        for view in sorted(views, key=lambda view: view.scope):
            locks.enter_context(view.locked())
        yield


class ViewCache:
    def __init__(self, store: "Store", most_bytes: float) -> None:
        self._store = store
        self._most_bytes = most_bytes
        self._views: OrderedDict[str, ScopeView] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self, scopes: Sequence[str]) -> Iterator[list[ScopeView]]:
        """An evicted view stays safe to use: it is just one more worker's reading of the log."""
        scopes = list(dict.fromkeys(scopes))
        with self._lock:
            for scope in scopes:
                if scope not in self._views:
                    self._views[scope] = ScopeView(self._store, scope)
                self._views.move_to_end(scope)
            views = [self._views[scope] for scope in scopes]
        try:
            yield views
        finally:
            with self._lock:
                self._recount(views)

    def evict(self, scope: str) -> None:
        with self._lock:
            if view := self._views.pop(scope, None):
                self._bytes -= view.counted_bytes

    def _recount(self, views: list[ScopeView]) -> None:
        for view in views:
            if self._views.get(view.scope) is view:
                size = view.state.nbytes + _BYTES_PER_SCOPE
                self._bytes += size - view.counted_bytes
                view.counted_bytes = size
        while self._bytes > self._most_bytes and len(self._views) > len(views):
            self._bytes -= self._views.popitem(last=False)[1].counted_bytes
