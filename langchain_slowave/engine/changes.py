"""The entries that change a stored memory, and who may not write them."""

from datetime import UTC, datetime
from typing import Any

from ..core.ids import new_id
from ..core.records import Memory, Retirement, Revision
from .copies import copies_of
from .state.scope_state import ScopeState

GUARDED_MESSAGE = "The application wrote this constraint, so only the application can retire it."


def is_guarded(memory: Memory) -> bool:
    return memory.type == "constraint" and memory.source_kind != "agent"


def retirement(state: ScopeState, memory: Memory, replacement: str | None) -> Retirement:
    return Retirement(
        id=new_id("evt"),
        created_at=datetime.now(UTC),
        target=memory.id,
        replacement=replacement,
        copies=tuple(copy for copy in copies_of(state, memory) if copy != replacement),
    )


def revision(memory: Memory, wanted: dict[str, Any], **notes: Any) -> Revision | None:
    """The revision that gives a memory the wanted values, or None if there is nothing to say."""
    changes = {
        field: value
        for field, value in wanted.items()
        if value is not None and (value or None) != (getattr(memory, field) or None)
    }
    if not changes and not any(notes.values()):
        return None
    now = datetime.now(UTC)
    return Revision(id=new_id("evt"), created_at=now, target=memory.id, **changes, **notes)
