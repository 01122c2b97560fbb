"""`get`: one memory with its history and links."""

from collections.abc import Iterator
from datetime import UTC, datetime

from ...core.fields import fields_where
from ...core.records import Assessment, Memory, Retirement, Revision
from ...core.results import HistoryEvent, Link, MemoryDetail
from ...core.validation import Label, Scope, checked
from ..presenting import stored_memory
from ..state.scope_state import Event, ScopeState
from ..workspace import Workspace


@checked
def get(workspace: Workspace, memory_id: Label, *, scope: Scope) -> MemoryDetail:
    with workspace.state(scope) as state:
        memory = state.memory(memory_id)
        events = list(state.history.get(memory_id, ()))
        retirements = [entry for entry in state.entries.values() if isinstance(entry, Retirement)]
        events += [event for event in retirements if memory_id in event.copies]
        links = dict.fromkeys(_links(state, memory, retirements))
        return MemoryDetail(
            **vars(stored_memory(memory, datetime.now(UTC))),
            history=[
                HistoryEvent(at=memory.created_at, event="created"),
                *(_history_event(state, memory, event) for event in events),
            ],
            links=[
                Link.model_validate({"kind": kind, "memory_id": other})
                for kind, other in links
                if other in state.memories
            ],
        )


def _links(
    state: ScopeState, memory: Memory, retirements: list[Retirement]
) -> Iterator[tuple[str, str | None]]:
    yield "previous", memory.previous
    yield "echo_of", memory.echo_of
    yield from (("explicit", link) for link in memory.links)
    for other in state.memories.values():
        if other.previous == memory.id:
            yield "next", other.id
        if memory.id in other.links:
            yield "explicit", other.id
    for event in retirements:
        if event.target == memory.id:
            yield "replaced_by", event.replacement
        if event.replacement == memory.id:
            yield "replaces", event.target


def _history_event(state: ScopeState, memory: Memory, event: Event) -> HistoryEvent:
    at = event.created_at
    if isinstance(event, Assessment):
        fields = {"at": at, "event": event.verdict, "detail": event.content or None}
        return HistoryEvent.model_validate(fields)
    if isinstance(event, Retirement):
        detail = None if event.target == memory.id else "with the claim that it carried"
        replacement = event.replacement if event.replacement in state.memories else None
        return HistoryEvent(at=at, event="retired", detail=detail, memory_id=replacement)
    values = ((field, getattr(event, field)) for field in fields_where(Revision, "revises"))
    changes = [f"{field}: {value}" for field, value in values if value is not None]
    return HistoryEvent(at=at, event="revised", detail="; ".join(changes) or "stated again")
