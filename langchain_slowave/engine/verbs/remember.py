"""`remember` and `remember_many`: claims, their duplicates and their corrections."""

import json
from dataclasses import replace
from datetime import UTC, datetime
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
from ..changes import GUARDED_MESSAGE, is_guarded, retirement, revision
from ..sessions import Session, note_activity, provenance_fields, require_session
from ..state.scope_state import ClaimKey, ScopeState, claim_key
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
    if len(claims) > 1 and any(claim.links or claim.replaces for claim in claims):
        with workspace.state(scope) as state:
            for claim in claims:
                _check_references(state, claim, writer)

    def write(batch: list[Claim]) -> list[Remembered]:
        return workspace.write(scope, lambda state: _Batch(state, session, writer).plan(batch))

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
    guarded = claim.replaces and is_guarded(state.memory(claim.replaces))
    if guarded and source.source_kind == "agent":
        raise ForbiddenError(f"{GUARDED_MESSAGE} Tell the user about the conflict instead.")


class _Batch:
    """Plans claims one after another, each seeing what the earlier ones will have done."""

    def __init__(self, state: ScopeState, session: Session | None, source: Source) -> None:
        self._state = state
        self._session = session
        self._source = source
        self._now = datetime.now(UTC)
        self._entries: list[Entry] = []
        self._planned: dict[ClaimKey, Memory] = {}
        self._retired: dict[str, bool] = {}
        written = state.written_in(session.id) if session else ()
        self._previous = next((memory.id for memory in reversed(written) if memory.is_claim), None)

    def plan(self, claims: list[Claim]) -> tuple[list[Entry], list[Remembered]]:
        results = [self._add(claim) for claim in claims]
        return self._entries, results

    def _add(self, claim: Claim) -> Remembered:
        _check_references(self._state, claim, self._source)
        memory = self._draft(claim)
        match = self._match(claim_key(memory))
        if match is None:
            self._entries.append(memory)
            self._planned[claim_key(memory)] = memory
            self._previous = memory.id if self._session else None
        else:
            self._restate(match, claim)
        memory_id = (match or memory).id
        if claim.replaces and claim.replaces != memory_id:
            self._retire(self._state.memory(claim.replaces), memory_id)
        return Remembered(memory_id=memory_id, disposition="matched" if match else "created")

    def _draft(self, claim: Claim) -> Memory:
        importance = claim.importance or (4 if claim.type in ("constraint", "warning") else 3)
        memory = Memory(
            **{**vars(claim), "importance": importance},
            **provenance_fields(self._source, self._session),
            id=new_id(),
            created_at=self._now + len(self._entries) * TICK,
            previous=self._previous,
        )
        return (
            replace(memory, status="todo", priority=importance) if claim.type == "task" else memory
        )

    def _match(self, key: ClaimKey) -> Memory | None:
        candidates: list[Memory | None] = [*self._state.claims(key), self._planned.get(key)]
        for memory in reversed(candidates):
            if memory and memory.status != "done" and not memory.expired(self._now):
                return memory
        return None

    def _restate(self, memory: Memory, claim: Claim) -> None:
        revived = self._retired.get(memory.id, memory.retired)
        self._retired[memory.id] = False
        kind = self._source.source_kind
        wanted = {
            "importance": claim.importance,
            "summary": claim.summary,
            "metadata": claim.metadata,
            "expires_at": None if kind == "agent" and is_guarded(memory) else claim.expires_at,
            "links": tuple(
                link for link in dict.fromkeys([*memory.links, *claim.links]) if link != memory.id
            ),
            # The application's word protects a constraint, and a tool cannot borrow it.
            "source_kind": kind if revived or kind == "application" else None,
        }
        session, notes = self._session, dict[str, Any](revived=revived)
        earlier = [memory, *self._state.history.get(memory.id, ())]
        if session and all(getattr(entry, "session_id", None) != session.id for entry in earlier):
            notes |= {"session_id": session.id, "continuity_id": session.continuity_id}
        if change := revision(memory, wanted, **notes):
            self._entries.append(change)
            self._planned[claim_key(memory)] = replace(memory, links=change.links or memory.links)

    def _retire(self, old: Memory, replacement: str) -> None:
        events = self._state.history.get(old.id, ())
        recorded = any(getattr(event, "replacement", None) == replacement for event in events)
        if not (recorded and self._retired.get(old.id, old.retired)):
            self._entries.append(retirement(self._state, old, replacement))
            self._retired[old.id] = True
