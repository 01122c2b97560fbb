"""The cache of the scopes in use."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .view import ScopeView

if TYPE_CHECKING:
    from ...storage.store import Store

_BYTES_PER_SCOPE = 64 * 1024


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
