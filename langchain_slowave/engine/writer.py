"""One write to a scope: decide, encode, and append if nobody else got there first."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from ..core.errors import UnavailableError
from ..core.records import Entry, Memory, Procedure
from .embedder import Embedder
from .state.cache import ScopeView
from .state.scope_state import ScopeState, is_searched

if TYPE_CHECKING:
    from ..storage.store import Store

T = TypeVar("T")
Plan = Callable[[ScopeState], tuple[Sequence[Entry], T]]
"""Decides what to append and what to answer. It may run several times, so it changes nothing."""

_BACKOFF_STEP_SECONDS = 0.002
_MOST_BACKOFF_SECONDS = 0.05


class Writer:
    def __init__(self, store: "Store", embedder: Embedder, view: ScopeView, erasing: bool) -> None:
        self._store = store
        self._embedder = embedder
        self._view = view
        self._erasing = erasing
        self._traces: dict[tuple[object, ...], bytes] = {}

    def write(self, plan: Plan[T], timeout: float) -> T:
        view = self._view
        with view.locked():
            view.catch_up()
            entries, answer = plan(view.state)
            planned_on = view.version
        if not entries:
            return answer
        # Encoding is the slow part, so it is done ahead, with no lock held.
        self._traced(entries)
        for losses in _attempts(timeout):
            with view.locked(), self._store.backend.exclusive():
                # On a server, trying costs no more than looking first would.
                if losses or view.log.looking_is_free:
                    view.catch_up()
                self._create_log_if_missing()
                if view.version != planned_on:
                    (entries, answer), planned_on = plan(view.state), view.version
                if not entries or view.try_append(self._traced(entries), erasing=self._erasing):
                    return answer
        raise UnavailableError("Other workers kept writing to this scope first")

    def _create_log_if_missing(self) -> None:
        view = self._view
        if view.log.transactions is None:
            with view.sharing_failure():
                header = self._store.catalog.establish(view.log.header or self._embedder.header)
                view.log.create(header.require_settled())
            view.catch_up()

    def _traced(self, entries: Sequence[Entry]) -> list[Entry]:
        """The entries with their traces. A text is encoded once, however often the plan runs."""
        searched = [entry for entry in entries if is_searched(entry)]
        if searched:
            self._embedder.require_match(self._view.log.header)
        lacking = {entry.id: entry for entry in searched if not entry.trace}
        new = [entry for entry in lacking.values() if _trace_key(entry) not in self._traces]
        self._traces.update(zip(map(_trace_key, new), self._embedder.traces(new), strict=True))
        traces = {key: self._traces[_trace_key(entry)] for key, entry in lacking.items()}
        return [replace(e, trace=traces[e.id]) if e.id in traces else e for e in entries]


def _attempts(timeout: float) -> Iterator[int]:
    """Counts the races lost so far, and waits a little longer after each, until time is up."""
    yield 0
    deadline = time.monotonic() + timeout
    for losses in count(1):
        time.sleep(random.uniform(0, min(_BACKOFF_STEP_SECONDS * losses, _MOST_BACKOFF_SECONDS)))
        yield losses
        if time.monotonic() > deadline:
            return


def _trace_key(entry: Memory | Procedure) -> tuple[object, ...]:
    if isinstance(entry, Memory):
        return entry.content, entry.speaker, entry.occurred_at
    return (entry.content,)
