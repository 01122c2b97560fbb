"""Putting, deleting and refreshing store items. A put overwrites its item, and keeps no history."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from ...core.ids import new_id
from ...core.records import TICK, Entry, Erasure, Memory, StoreItem
from ..batches import batches, entry_chars, write_in_batches
from ..state.scope_state import ScopeState
from ..workspace import Workspace

_TTL_SLACK = 1.1
"""A refresh is a write. Granting a little more than the TTL spares most reads one."""
_MOST_EXPIRED_AT_ONCE = 1000
_VALUE_CHARS_PER_CHAR = 4
"""A value has no trace, so it fills fewer records than text does."""


@dataclass(frozen=True)
class Put:
    namespace: tuple[str, ...]
    key: str
    value: str | None
    """As JSON. None deletes the item."""
    text: str = ""
    """What it is found and shown by. Empty if it is not indexed."""
    ttl_minutes: float | None = None
    copied_times: tuple[datetime, datetime] | None = None
    """When another store first and last wrote it. A copy never overwrites an item."""


def put_items(workspace: Workspace, scope: str, puts: Sequence[Put]) -> int:
    """Each key may be named once. Returns how many items were written."""

    def write(batch: list[Put]) -> list[str]:
        return workspace.write(scope, lambda state: _plan(state, batch))

    return len(write_in_batches(puts, _chars, write))


def sweep_expired(workspace: Workspace, scope: str) -> int:
    with workspace.state(scope) as state:
        expired = _expired(state, datetime.now(UTC))
    for _ in range(0, len(expired), _MOST_EXPIRED_AT_ONCE):
        workspace.write(scope, lambda state: _plan(state, []))
    return len(expired)


def refresh(workspace: Workspace, scope: str, read: Iterable[Memory]) -> None:
    """Let items that were just read live for their TTL from now."""
    now = datetime.now(UTC)
    for batch in batches((one for one in read if _lifted(one, now)), entry_chars):

        def plan(state: ScopeState, batch: list[Memory] = batch) -> tuple[list[Entry], None]:
            logged = (state.entries.get(one.id) for one in batch)
            lifted = (_lifted(one, now) for one in logged if isinstance(one, Memory))
            return list(filter(None, lifted)), None

        workspace.write(scope, plan)


def _lifted(memory: Memory, now: datetime) -> Memory | None:
    if not (memory.item and memory.item.ttl_minutes and memory.expires_at):
        return None
    ttl = timedelta(minutes=memory.item.ttl_minutes)
    is_due = memory.expires_at < now + ttl
    return replace(memory, expires_at=now + _TTL_SLACK * ttl) if is_due else None


def _chars(put: Put) -> int:
    return len(put.text) + len(put.value or "") // _VALUE_CHARS_PER_CHAR


def _expired(state: ScopeState, now: datetime) -> list[Memory]:
    return [
        one for one in map(state.memories.__getitem__, state.keyed.with_ttl) if one.expired(now)
    ]


def _plan(state: ScopeState, batch: list[Put]) -> tuple[list[Entry], list[str]]:
    now = state.now()
    entries: list[Entry] = []
    gone = {one.id: one for one in _expired(state, now)[:_MOST_EXPIRED_AT_ONCE]}
    for put in batch:
        old = state.under(put.key, put.namespace)
        live = old if old and not old.expired(now) else None
        if live and put.copied_times:
            continue
        # Feedback and corrections were about the old value, so they go with it.
        is_kept = live is not None and put.value is not None and not state.history.get(live.id)
        if old and not is_kept:
            gone[old.id] = old
        if put.value is not None:
            new = _as_memory(put, put.value, live, now + len(entries) * TICK)
            entries.append(replace(new, id=live.id) if live and is_kept else new)
    written = [entry.id for entry in entries]
    if gone:
        targets = state.with_histories(gone.values())
        entries.insert(0, Erasure(id=new_id("evt"), created_at=now, targets=targets))
    return entries, written


def _as_memory(put: Put, value: str, old: Memory | None, now: datetime) -> Memory:
    first, last = put.copied_times or (old.item.first_put_at if old and old.item else now, now)
    return Memory(
        id=new_id(),
        created_at=last,
        content=put.text,
        key=put.key,
        item=StoreItem(
            namespace=put.namespace, value=value, first_put_at=first, ttl_minutes=put.ttl_minutes
        ),
        expires_at=None if put.ttl_minutes is None else now + timedelta(minutes=put.ttl_minutes),
    )
