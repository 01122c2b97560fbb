"""Turns records into the models that callers get."""

from copy import deepcopy
from datetime import datetime
from functools import cache
from typing import Any

from ..core.fields import rules_of
from ..core.records import Memory
from ..core.results import BriefedMemory, MemoryView, Provenance, RecalledMemory, StoredMemory
from ..core.vocabulary import Pathway
from ..text.shortening import opening_of

_SUMMARY_CHARS = 200


def recalled_memory(
    memory: Memory, passage: str, pathway: Pathway, score: float, origin_scope: str | None
) -> RecalledMemory:
    fields = _fields(RecalledMemory, memory, passage, origin_scope)
    return RecalledMemory(**fields, pathway=pathway, score=round(float(score), 4))


def briefed_memory(memory: Memory, content: str, origin_scope: str | None) -> BriefedMemory:
    return BriefedMemory(**_fields(BriefedMemory, memory, content, origin_scope))


def stored_memory(memory: Memory, now: datetime) -> StoredMemory:
    return StoredMemory(
        **_fields(StoredMemory, memory, memory.content, None),
        state="retired" if memory.retired else "expired" if memory.expired(now) else "current",
    )


@cache
def _shared_names(view: type[MemoryView]) -> tuple[str, ...]:
    return tuple(name for name in rules_of(Memory) if name in view.model_fields)


def _fields(
    view: type[MemoryView], memory: Memory, content: str, origin_scope: str | None
) -> dict[str, Any]:
    """A view shows each of the memory's fields that it declares."""
    return {name: getattr(memory, name) for name in _shared_names(view)} | {
        "memory_id": memory.id,
        "content": content,
        "occurred_at": memory.when,
        "provenance": Provenance(
            source_kind=memory.source_kind,
            integration=memory.integration,
            integration_version=memory.integration_version,
            origin_scope=origin_scope,
        ),
        # A copy, as the caller may change what it is given.
        "metadata": memory.metadata and deepcopy(memory.metadata),
    }


def gist_of(memory: Memory) -> str:
    return opening_of(memory.summary or memory.content, _SUMMARY_CHARS)
