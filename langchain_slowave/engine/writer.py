"""One write to a scope: decide, encode, and append if nobody else got there first."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from ..core.errors import UnavailableError
from ..core.records import Entry, Erasure, Memory
from ..reading.statements import TraceSource, trace_source
from .embedder import Embedder
from .state.scope_state import ScopeState, is_searched
from .state.view import ScopeView

if TYPE_CHECKING:
    from ..storage.store import Store

T = TypeVar("T")
Plan = Callable[[ScopeState], tuple[Sequence[Entry], T]]
"""Decides what to append and what to answer. It may run several times, so it changes nothing."""

_BACKOFF_STEP_SECONDS = 0.002
_MOST_BACKOFF_SECONDS = 0.05


class Writer:
    def __init__(self, store: "Store", embedder: Embedder, view: ScopeView) -> None:
        self._store = store
        self._embedder = embedder
        self._view = view
        self._traces: dict[TraceSource, bytes] = {}

    def write(self, plan: Plan[T], timeout: float) -> T:
        view = self._view
        view.catch_up()
        with view.locked():
            entries, answer = plan(view.state)
            planned_on, sources = view.version, self._sources(entries)
        if not entries:
            return answer
        # Encoding is the slow part, so it is done ahead, with no lock held.
        self._encode(sources.values())
        for losses in _attempts(timeout):
            with view.using_log(), ExitStack() as stack:
                with view.sharing_failure():
                    stack.enter_context(self._store.backend.exclusive())
                # On a server, trying costs no more than looking first would.
                if losses or view.looking_is_free:
                    view.catch_up()
                self._create_log_if_missing()
                if view.version != planned_on:
                    with view.locked():
                        entries, answer = plan(view.state)
                        planned_on, sources = view.version, self._sources(entries)
                traced = self._traced(entries, sources)
                if not traced or view.try_append(traced):
                    return answer
        raise UnavailableError("Other workers kept writing to this scope first")

    def _create_log_if_missing(self) -> None:
        view = self._view
        if view.log.transactions is None:
            with view.sharing_failure():
                header = self._store.catalog.establish(view.log.header or self._embedder.header)
                view.log.create(header.require_settled())
            view.catch_up()

    def _sources(self, entries: Sequence[Entry]) -> dict[str, TraceSource]:
        """By id, what each entry that lacks a trace is traced from. It reads the state."""
        erased = (target for e in entries if isinstance(e, Erasure) for target in e.targets)
        coming: dict[str, Memory | None] = {e.id: e for e in entries if isinstance(e, Memory)}
        coming |= dict.fromkeys(erased)
        held = self._view.state.memories

        def find(memory_id: str) -> Memory | None:
            return coming.get(memory_id, held.get(memory_id))

        return {e.id: trace_source(e, find) for e in entries if is_searched(e) and not e.trace}

    def _encode(self, sources: Iterable[TraceSource]) -> None:
        """A text is encoded once, however often the plan runs."""
        if wanted := dict.fromkeys(sources):
            self._embedder.require_match(self._view.log.header)
        new = [source for source in wanted if source not in self._traces]
        self._traces.update(zip(new, self._embedder.traces(new), strict=True))

    def _traced(self, entries: Sequence[Entry], sources: dict[str, TraceSource]) -> list[Entry]:
        self._encode(sources.values())
        traces = {entry_id: self._traces[source] for entry_id, source in sources.items()}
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
