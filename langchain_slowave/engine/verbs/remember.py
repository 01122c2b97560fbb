"""`remember` and `remember_many`: claims, their duplicates and their corrections."""

import json
from dataclasses import replace
from datetime import UTC
from typing import Any

from ...core.errors import ForbiddenError
from ...core.ids import new_id
from ...core.records import TICK, Entry, Memory
from ...core.requests import Claim, Source
from ...core.results import Remembered
from ...core.validation import (
    OptionalLabel,
    Scope,
    checked,
    parse,
)
from ..batches import write_in_batches
from ..changes import GUARDED_MESSAGE, is_guarded, procedure_retirement, retirement, revision
from ..erasure.in_flight import Shadows
from ..experience import is_procedure
from ..sessions import Session, note_activity, provenance_fields, require_session
from ..state.scope_state import ClaimKey, ScopeState, after_event, claim_key
from ..statements import Named, find_named
from ..workspace import Workspace


def remember(
    workspace: Workspace, *, scope: str, session_id: str | None, source: object, **claim: object
) -> Remembered:
    claims = [parse(Claim, claim)]
    return remember_many(workspace, claims, scope=scope, session_id=session_id, source=source)[0]


@checked
def remember_many(
    workspace: Workspace,
    items: list[Claim],
    *,
    scope: Scope,
    session_id: OptionalLabel,
    source: Source | None,
) -> list[Remembered]:
    writer, claims = source or Source(), items
    session = require_session(workspace, scope, session_id) if session_id else None
    by_tool = writer.source_kind == "agent"
    if len(claims) > 1 and any(claim.links or claim.replaces for claim in claims):
        with workspace.state(scope) as state:
            for claim in claims:
                _check_references(state, claim, writer)

    def write(batch: list[Claim]) -> list[Remembered]:
        def plan(state: ScopeState) -> tuple[list[Entry], list[Remembered]]:
            talk = session.continuity_id if session else writer.continuity_id
            shadows = Shadows(workspace, state, session, talk) if by_tool else None
            if shadows and any(shadows.has(claim.content) for claim in batch):
                raise ForbiddenError(
                    "This tells something that was forgotten. Leave that out, and store it again "
                    "only if the user tells you again."
                )
            return _Batch(state, session, writer).plan(batch)

        return workspace.write(scope, plan)

    results = write_in_batches(claims, _chars, write)
    if session is not None:
        note_activity(workspace, session)
    return results


def _chars(claim: Claim) -> int:
    metadata = json.dumps(claim.metadata, ensure_ascii=False) if claim.metadata else ""
    return len(claim.content) + len(claim.summary or "") + len(metadata)


def _check_references(state: ScopeState, claim: Claim, source: Source) -> None:
    for link in claim.links:
        state.memory(link)
    is_memory = not is_procedure(state, claim.replaces)
    replaced = [find_named(state, claim.replaces).memory] if claim.replaces and is_memory else []
    replaced += filter(None, [state.under(claim.key) if claim.key else None])
    if any(map(is_guarded, replaced)) and source.source_kind == "agent":
        raise ForbiddenError(f"{GUARDED_MESSAGE} Tell the user about the conflict instead.")


def _inheriting(claim: Claim, old: Memory) -> Claim:
    """A correction keeps what the caller does not give anew."""
    kept = {name: getattr(old, name) for name in ("type", "importance", "metadata")}
    kept["key"] = None if old.item else old.key
    return claim.model_copy(update={k: v for k, v in kept.items() if getattr(claim, k) is None})


class _Batch:
    """Plans claims one after another, each seeing what the earlier ones will have done."""

    def __init__(self, state: ScopeState, session: Session | None, source: Source) -> None:
        self._state = state
        self._session = session
        self._source = source
        self._now = state.now(session.zone if session else UTC)
        self._entries: list[Entry] = []
        self._planned: dict[ClaimKey | str, Memory] = {}
        self._retired: dict[str, bool] = {}
        written = state.written_in(session.id) if session else ()
        self._previous = next((memory.id for memory in reversed(written) if memory.is_claim), None)
        self._latest: str | None = None

    def plan(self, claims: list[Claim]) -> tuple[list[Entry], list[Remembered]]:
        # A list that the application sends again, as on a retry, is no news.
        self._latest = self._state.latest_stated if self._session or len(claims) == 1 else None
        results = [self._add(claim) for claim in claims]
        return self._entries, results

    def _add(self, claim: Claim) -> Remembered:
        _check_references(self._state, claim, self._source)
        if claim.replaces and is_procedure(self._state, claim.replaces):
            self._entries.append(procedure_retirement(self._state, claim.replaces))
            claim = claim.model_copy(update={"replaces": None})
        holder = self._holder(claim.key)
        old = (
            find_named(self._state, claim.replaces) if claim.replaces else holder and Named(holder)
        )
        claim = _inheriting(claim, old.memory) if old and old.memory.is_claim else claim
        holder = holder or self._holder(claim.key)
        memory = self._draft(claim)
        if old:
            memory = replace(memory, replaces=None if old.span else old.memory.id)
        if old and memory.type == old.memory.type == "task" and old.memory.status != "done":
            kept = ("status", "assigned_to", "done_when", "priority")
            memory = replace(memory, **{name: getattr(old.memory, name) for name in kept})
        match = self._match(memory, holder)
        if match is None:
            self._entries.append(memory)
            self._planned[memory.key or claim_key(memory)] = memory
            self._previous, self._latest = memory.id if self._session else None, memory.id
        else:
            self._restate(match, claim)
        memory_id = (match or memory).id
        if old and old.memory.id != memory_id:
            self._retire(old, memory_id)
        if holder and claim.replaces and holder.id not in (memory_id, claim.replaces):
            self._retire(Named(holder), memory_id)
        return Remembered(memory_id=memory_id, disposition="matched" if match else "created")

    def _draft(self, claim: Claim) -> Memory:
        importance = claim.importance or (4 if claim.type in ("constraint", "warning") else 3)
        fields: dict[str, Any] = vars(claim) | {
            "type": claim.type or "fact",
            "importance": importance,
        }
        memory = Memory(
            **fields,
            **provenance_fields(self._source, self._session),
            id=new_id(),
            created_at=self._now + len(self._entries) * TICK,
            previous=self._previous,
        )
        return (
            replace(memory, status="todo", priority=importance) if claim.type == "task" else memory
        )

    def _holder(self, key: str | None) -> Memory | None:
        holder = (self._planned.get(key) or self._state.under(key)) if key else None
        return holder if holder and not holder.retired else None

    def _match(self, draft: Memory, holder: Memory | None) -> Memory | None:
        """A claim with a key matches only the one that has that key."""
        key = claim_key(draft)
        candidates: list[Memory | None] = [*self._state.claims(key), self._planned.get(key)]
        if draft.key:
            candidates = [holder] if holder and claim_key(holder) == key else []
        for memory in reversed(candidates):
            if memory and memory.status != "done" and not memory.expired(self._now):
                return memory
        return None

    def _restate(self, memory: Memory, claim: Claim) -> None:
        revived = self._retired.get(memory.id, memory.retired)
        self._retired[memory.id] = False
        kind = self._source.source_kind
        wanted: dict[str, Any] = {
            "importance": claim.importance,
            "summary": claim.summary,
            "metadata": claim.metadata,
            "expires_at": claim.expires_at,
            "links": tuple(
                link for link in dict.fromkeys([*memory.links, *claim.links]) if link != memory.id
            ),
            # The application's word protects a constraint, and a tool cannot borrow it.
            "source_kind": kind if revived or kind == "application" else None,
        }
        if self._latest not in (None, memory.id) and not (memory.occurred_at or memory.is_rule):
            wanted["restated_at"], self._latest = self._now + len(self._entries) * TICK, memory.id
        if kind == "agent" and is_guarded(memory):
            wanted = {"source_kind": wanted["source_kind"]}
        session, notes = self._session, dict[str, Any](revived=revived)
        if session and session.id not in (
            memory.session_id,
            *self._state.sessions_of.get(memory.id, ()),
        ):
            notes |= {"session_id": session.id, "continuity_id": session.continuity_id}
        if change := revision(self._state, memory, wanted, **notes):
            self._entries.append(change)
            self._planned[memory.key or claim_key(memory)] = after_event(change, memory)

    def _retire(self, old: Named, replacement: str) -> None:
        memory, event = old.memory, retirement(self._state, old, replacement)
        earlier = self._state.corrections.against(memory.id)
        recorded = any((e.replacement, e.content) == (replacement, event.content) for e in earlier)
        if not (recorded and self._retired.get(memory.id, True)):
            self._entries.append(event)
            self._retired[memory.id] = not old.span
