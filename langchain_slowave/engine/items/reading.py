"""Getting, listing and searching store items."""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any, NamedTuple

from ...activation.full_order import full_order
from ...core.records import Memory
from ..retrieval.search import searching
from ..state.scope_state import ScopeState
from ..workspace import Workspace

Namespace = tuple[str, ...]

_SCOPES_AT_ONCE = 16
"""Those are ranked on one scale. A search over more holds only so many in memory at a time."""
_FULLY_RANKED = 12
"""It is the same for every page, so that pages neither overlap nor leave gaps."""


class Found(NamedTuple):
    scope: str
    memory: Memory
    score: float | None = None


def get_item(workspace: Workspace, scope: str, namespace: Namespace, key: str) -> Memory | None:
    with workspace.state(scope) as state:
        memory = state.under(key, namespace) if namespace else None
    return memory if memory and not memory.expired(datetime.now(UTC)) else None


@dataclass(frozen=True)
class Selection:
    """The items of some namespaces that meet a filter."""

    workspace: Workspace
    scopes: Sequence[str]
    includes: Callable[[str, Namespace], bool]
    """Whether a scope's namespace is wanted."""
    conditions: Mapping[str, Any] | None = None

    def namespaces(self) -> Iterator[Namespace]:
        for scope in self.scopes:
            with self.workspace.state(scope) as state:
                held = [name for name, items in self._by_namespace(scope, state) if items]
            yield from held

    def newest(self, count: int) -> list[Found]:
        listed = (found for scope in self.scopes for found in self._newest_in(scope, count))
        return heapq.nlargest(count, listed, key=lambda found: _last_put(found.memory))

    def best(self, query: str, count: int) -> list[Found]:
        """Every item has a place, however little it fits. Those not indexed come last."""
        groups = (
            self.scopes[at : at + _SCOPES_AT_ONCE]
            for at in range(0, len(self.scopes), _SCOPES_AT_ONCE)
        )
        ranked = (found for group in groups for found in self._ranked(group, query, count))
        return heapq.nlargest(count, ranked, key=lambda one: -1 if one.score is None else one.score)

    def _ranked(self, scopes: Sequence[str], query: str, count: int) -> list[Found]:
        with searching(self.workspace, query, scopes[0], scopes[1:], limit=_FULLY_RANKED) as search:
            states = {view.scope: view.state for view in search.views}
            held = {scope: list(self._ids(scope, state)) for scope, state in states.items()}
            is_all = all(len(held[scope]) == len(state.memories) for scope, state in states.items())
            ranking = search.narrowed(
                only=None if is_all else set(chain(*held.values())),
                weights=replace(search.query.weights, floor=0, cutoff=0),
            ).ranking
            found = {
                entry_id: Found(scopes[origin], states[scopes[origin]].memories[entry_id], score)
                for origin, entry_id, score in islice(full_order(ranking), count)
            }
            rest = (
                Found(scope, states[scope].memories[one])
                for scope, ids in held.items()
                for one in sorted(ids)
                if one not in found
            )
            return [*found.values(), *islice(rest, count - len(found))]

    def _newest_in(self, scope: str, count: int) -> list[Found]:
        with self.workspace.state(scope) as state:
            items = map(state.memories.__getitem__, self._ids(scope, state))
            return [Found(scope, one) for one in heapq.nlargest(count, items, key=_last_put)]

    def _ids(self, scope: str, state: ScopeState) -> Iterator[str]:
        ids = chain.from_iterable(ids for _, ids in self._by_namespace(scope, state))
        if not self.conditions:
            return ids
        return (one.id for one in state.passing(self.conditions, map(state.memory, ids)))

    def _by_namespace(self, scope: str, state: ScopeState) -> Iterator[tuple[Namespace, list[str]]]:
        now = datetime.now(UTC)
        expired = {one for one in state.keyed.with_ttl if state.memories[one].expired(now)}
        for namespace, ids in state.keyed.ids.items():
            if namespace and self.includes(scope, namespace):
                live = [one for one in ids.values() if one not in expired] if expired else None
                yield namespace, list(ids.values()) if live is None else live


def _last_put(memory: Memory) -> tuple[datetime, str]:
    return memory.created_at, memory.id
