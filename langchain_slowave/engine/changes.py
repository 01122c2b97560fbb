"""The entries that change a stored memory, and who may not write them."""

from typing import Any, Literal

from ..core.ids import new_id
from ..core.records import Memory, Retirement, Revision
from .state.scope_state import ScopeState
from .statements import Named

GUARDED_MESSAGE = "The application wrote this constraint, so only the application can retire it."


def is_guarded(memory: Memory) -> bool:
    return memory.type == "constraint" and memory.source_kind != "agent"


def retirement(
    state: ScopeState,
    named: Named,
    replacement: str | None = None,
    cause: Literal["correction", "fork"] = "correction",
) -> Retirement:
    return Retirement(
        id=new_id("evt"),
        created_at=max(state.now(), named.memory.created_at),
        content=named.text if named.span else "",
        target=named.memory.id,
        replacement=replacement,
        cause=cause,
    )


def procedure_retirement(state: ScopeState, procedure_id: str) -> Retirement:
    now = state.now()
    return Retirement(id=new_id("evt"), created_at=now, target=procedure_id, cause="correction")


def revision(
    state: ScopeState, memory: Memory, wanted: dict[str, Any], **notes: Any
) -> Revision | None:
    """The revision that gives a memory the wanted values, or None if there is nothing to say."""
    changes = {
        field: value
        for field, value in wanted.items()
        if value is not None and (value or None) != (getattr(memory, field) or None)
    }
    if not changes and not any(notes.values()):
        return None
    return Revision(id=new_id("evt"), created_at=state.now(), target=memory.id, **changes, **notes)
