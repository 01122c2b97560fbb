"""Erases recorded messages once they are older than the application allows."""

from datetime import UTC, datetime, timedelta
from itertools import islice

from ...core.ids import new_id
from ...core.records import Entry, Erasure, Work
from .scope_state import ScopeState

_MOST_AT_ONCE = 5000


def has_overdue_messages(state: ScopeState, days: float) -> bool:
    oldest = state.oldest_message_at
    return oldest is not None and datetime.now(UTC) - oldest > timedelta(days)


def erasing_overdue(days: float, state: ScopeState) -> tuple[list[Entry], None]:
    now = datetime.now(UTC)
    messages = (m for m in state.memories.values() if m.type == "message" or isinstance(m, Work))
    overdue = list(islice((m for m in messages if now - m.when > timedelta(days)), _MOST_AT_ONCE))
    erasure = Erasure(
        id=new_id("evt"),
        created_at=now,
        targets=state.with_histories(overdue),
        message_keys=tuple(message.message_key for message in overdue if message.message_key),
    )
    return [erasure] if overdue else [], None
