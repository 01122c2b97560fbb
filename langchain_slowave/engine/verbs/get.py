"""`get`: one memory with its history and links."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from ...core.errors import IncompatibleStoreError
from ...core.fields import fields_where
from ...core.records import Assessment, Memory, Retirement, Revision
from ...core.results import HistoryEvent, Link, MemoryDetail, TaggedStatement
from ...core.validation import Label, Scope, checked
from ...core.vocabulary import TagName
from ...index.placed import Placed
from ..presenting import Held, stored_memory, tag_name
from ..state.scope_state import Event, ScopeState
from ..statements import Named, find_named, statement_id
from ..workspace import Workspace


@checked
def get(workspace: Workspace, memory_id: Label, *, scope: Scope) -> MemoryDetail:
    # Tags are in the traces. With another embedder than the store's, the rest can still be read.
    with suppress(IncompatibleStoreError), workspace.reading(scope, traced=True):
        pass
    with workspace.state(scope) as state:
        named = find_named(state, memory_id)
        memory = named.memory
        events = list(state.history.get(memory.id, ()))
        retirements = [entry for entry in state.entries.values() if isinstance(entry, Retirement)]
        links = dict.fromkeys(_links(state, memory, retirements))
        index = state.index(Memory)
        parts = index.placed(own) if len(own := index.statements_in(memory.id)) else []
        parts = [part for part in parts if named.span in (None, part.span)]
        stored = stored_memory(Held(memory, state), datetime.now(UTC))
        stored.tag = _tag_of(memory, parts)
        return MemoryDetail(
            **vars(stored) | _of_sentence(state, named, memory_id),
            statements=[
                TaggedStatement(
                    memory_id=statement_id(memory, part) or memory.id,
                    content=memory.content[slice(*part.span)],
                    tag=tag_name(part.tag),
                )
                for part in (parts if memory.role else ())
            ],
            history=[
                HistoryEvent(at=memory.created_at, event="created"),
                *(_history_event(state, event) for event in events),
            ],
            links=[
                Link.model_validate({"kind": kind, "memory_id": other})
                for kind, other in links
                if other in state.memories
            ],
        )


def _tag_of(memory: Memory, parts: list[Placed]) -> TagName | None:
    """None for a message of several sentences, which each have their own."""
    tag = tag_name(parts[0].tag) if parts and not (memory.role and parts[1:]) else None
    return "lasting" if memory.is_claim and tag in ("one_off", "not_theirs", "social") else tag


def _links(
    state: ScopeState, memory: Memory, retirements: list[Retirement]
) -> Iterator[tuple[str, str | None]]:
    yield "previous", memory.previous
    yield from (("drew_on", other) for other in memory.drew_on)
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


def _history_event(state: ScopeState, event: Event) -> HistoryEvent:
    at = event.created_at
    if isinstance(event, Assessment):
        fields = {"at": at, "event": event.verdict, "detail": event.content or None}
        return HistoryEvent.model_validate(fields)
    if isinstance(event, Retirement):
        detail = "its thread went another way" if event.cause == "fork" else event.content or None
        replacement = event.replacement if event.replacement in state.memories else None
        return HistoryEvent(at=at, event="retired", detail=detail, memory_id=replacement)
    values = ((field, getattr(event, field)) for field in fields_where(Revision, "revises"))
    changes = [
        f"{name}: {new}" for name, new in values if not (new is None or name == "restated_at")
    ]
    return HistoryEvent(at=at, event="revised", detail="; ".join(changes) or "stated again")


def _of_sentence(state: ScopeState, named: Named, statement_id: str) -> dict[str, Any]:
    """The fields in which one sentence differs from its message."""
    if named.span is None:
        return {}
    fields = {"memory_id": statement_id, "message_id": named.memory.id, "content": named.text}
    is_replaced = any(e.content == named.text for e in state.corrections.against(named.memory.id))
    return fields | {"state": "retired"} if is_replaced else fields
