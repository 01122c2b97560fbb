"""`memories`: a scope's memories as a list."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from pydantic import NonNegativeInt

from ...block.standing import standing_statements
from ...core.filters import Filter
from ...core.records import Memory
from ...core.results import MemoryPage, StoredMemory
from ...core.validation import MemoryTypes, Scope, checked
from ...index.placed import Placed
from ..presenting import Held, offer_of, shown_fields, stored_memory, tag_name
from ..state.scope_state import ScopeState
from ..workspace import Workspace

_Listed = tuple[Memory, Placed | None]


@checked
def memories(
    workspace: Workspace,
    *,
    scope: Scope,
    types: MemoryTypes,
    include_retired: bool,
    limit: NonNegativeInt | None,
    offset: NonNegativeInt,
    filter: Filter,
    newest_first: bool,
    standing: bool,
) -> MemoryPage:
    now = datetime.now(UTC)
    with workspace.reading(scope, traced=standing) as (view,):
        state = view.state
        chosen = [
            memory
            for memory in state.memories.values()
            if (types is None or memory.type in types)
            and (include_retired or not (memory.retired or memory.expired(now)))
            and memory.content
        ]
        chosen = state.passing(filter, chosen) if filter else chosen
        chosen.sort(key=lambda memory: memory.created_at)
        listed: list[_Listed] = [(memory, None) for memory in chosen]
        listed = list(_standing(state, chosen, now)) if standing else listed
        if newest_first:
            listed = listed[::-1]
        end = None if limit is None else offset + limit
        page = MemoryPage(_stored(Held(m, state), part, now) for m, part in listed[offset:end])
        page.total = len(listed)
        return page


def _standing(state: ScopeState, chosen: list[Memory], now: datetime) -> Iterator[_Listed]:
    index = state.index(Memory)
    statements: dict[str, list[Placed]] = {}
    numbers = sorted(standing_statements(index, now))
    for number, statement in zip(numbers, index.placed(numbers) if numbers else (), strict=True):
        owner = index.entry_at(index.statements["row"][number])
        statements.setdefault(owner.id, []).append(statement)
    for held in (Held(memory, state) for memory in chosen):
        if held.memory.is_claim and not held.is_private:
            yield held.memory, None
        for statement in statements.get(held.memory.id, ()):
            if not (held.is_withdrawn(statement) or held.memory.is_unsure):
                yield held.memory, statement


def _stored(held: Held, statement: Placed | None, now: datetime) -> StoredMemory:
    if statement is None:
        return stored_memory(held, now)
    # Its own words alone, since those are what `edit` would replace.
    own: dict[str, Any] = {
        "content": held.memory.content[slice(*statement.span)],
        "state": "current",
        "tag": tag_name(statement.tag),
    }
    return StoredMemory(**shown_fields(StoredMemory, offer_of(held, statement)) | own)
