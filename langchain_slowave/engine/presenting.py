"""Turns records into the models that callers get."""

from copy import deepcopy
from datetime import datetime
from typing import Any

from ..core.records import Memory
from ..core.results import BriefedMemory, Provenance, RecalledMemory, StoredMemory
from ..core.vocabulary import Pathway

_BRIEFED = (
    "importance",
    "agent",
    "outcome",
    "goal",
    "verification_status",
    "status",
    "priority",
    "assigned_to",
    "done_when",
)
_STORED = (
    *_BRIEFED,
    "created_at",
    "expires_at",
    "summary",
    "session_id",
    "thread_id",
    "verification_summary",
)


def recalled_memory(
    memory: Memory, passage: str, pathway: Pathway, score: float, origin_scope: str | None
) -> RecalledMemory:
    fields = _fields(memory, passage, origin_scope)
    return RecalledMemory(**fields, pathway=pathway, score=round(float(score), 4))


def briefed_memory(memory: Memory, content: str, origin_scope: str | None) -> BriefedMemory:
    return BriefedMemory(**_fields(memory, content, origin_scope, _BRIEFED))


def stored_memory(memory: Memory, now: datetime) -> StoredMemory:
    return StoredMemory(
        **_fields(memory, memory.content, None, _STORED),
        state="retired" if memory.retired else "expired" if memory.expired(now) else "current",
    )


def _fields(
    memory: Memory, content: str, origin_scope: str | None, extra: tuple[str, ...] = ()
) -> dict[str, Any]:
    return {
        "memory_id": memory.id,
        "content": content,
        "type": memory.type,
        "occurred_at": memory.when,
        "provenance": Provenance(
            source_kind=memory.source_kind,
            integration=memory.integration,
            integration_version=memory.integration_version,
            origin_scope=origin_scope,
        ),
        "role": memory.role,
        "speaker": memory.speaker,
        # A copy, as the caller may change what it is given.
        "metadata": memory.metadata and deepcopy(memory.metadata),
        **{field: getattr(memory, field) for field in extra},
    }
