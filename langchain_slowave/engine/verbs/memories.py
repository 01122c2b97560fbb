"""`memories`: a scope's memories as a list."""

from datetime import UTC, datetime
from itertools import islice

from pydantic import NonNegativeInt

from ...core.results import StoredMemory
from ...core.validation import MemoryTypes, Scope, checked
from ..presenting import Held, stored_memory
from ..workspace import Workspace


@checked
def memories(
    workspace: Workspace,
    *,
    scope: Scope,
    types: MemoryTypes,
    include_retired: bool,
    limit: NonNegativeInt | None,
    offset: NonNegativeInt,
) -> list[StoredMemory]:
    now = datetime.now(UTC)
    with workspace.state(scope) as state:
        listed = (
            memory
            for memory in sorted(state.memories.values(), key=lambda memory: memory.created_at)
            if (types is None or memory.type in types)
            and (include_retired or not (memory.retired or memory.expired(now)))
            and memory.content
        )
        page = islice(listed, offset, None if limit is None else offset + limit)
        return [stored_memory(Held(memory, state), now) for memory in page]
