"""Remembering claims: duplicates, corrections and the state of tasks."""

import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, cast

from ..core.errors import ForbiddenError, InvalidInputError
from ..core.ids import new_id
from ..core.records import Entry, Memory, Retirement, Revision
from ..core.requests import Claim, Source
from ..core.results import Remembered, StoredMemory
from ..core.values import (
    AnyCase,
    BlankIsNone,
    Label,
    OneToFive,
    OptionalLabel,
    OptionalText,
    Scope,
    checked,
    parse,
    parsed_as,
)
from ..core.vocabulary import TaskStatus
from .batches import write_in_batches
from .copies import copies_of
from .presenting import stored_memory
from .sessions import Session, note_activity, provenance_fields, require_session
from .state import ClaimKey, ScopeState, claim_key
from .workspace import Engine

GUARDED_MESSAGE = "The application wrote this constraint, so only the application can retire it."

_TICK = timedelta(microseconds=1)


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


def remember(
    self: Engine,
    content: str,
    *,
    scope: str,
    type: str = "fact",
    session_id: str | None = None,
    occurred_at: datetime | str | None = None,
    importance: int | None = None,
    summary: str | None = None,
    links: Iterable[str] = (),
    replaces: str | None = None,
    expires_at: datetime | str | None = None,
    metadata: dict[str, Any] | None = None,
    source: Source | None = None,
) -> Remembered:
    """Store one claim. The same text, type and `occurred_at` again match the first."""
    claim = {
        "content": content,
        "type": type,
        "occurred_at": occurred_at,
        "importance": importance,
        "summary": summary,
        "links": links,
        "replaces": replaces,
        "expires_at": expires_at,
        "metadata": metadata,
    }
    claims = [parse(Claim, claim)]
    return remember_many(self, claims, scope=scope, session_id=session_id, source=source)[0]


@checked
def remember_many(
    self: Engine,
    items: Annotated[Iterable[Claim | dict[str, Any]], parsed_as(list[Claim])],
    *,
    scope: Scope,
    session_id: OptionalLabel = None,
    source: Source | None = None,
) -> list[Remembered]:
    """Store claims, each a dict of `remember`'s fields. All are checked before any is stored."""
    workspace, writer, claims = self.workspace, source or Source(), cast(list[Claim], items)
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


@checked
def update_task(
    self: Engine,
    memory_id: Label,
    *,
    scope: Scope,
    status: Annotated[TaskStatus | None, AnyCase, BlankIsNone] = None,
    priority: Annotated[OneToFive | None, BlankIsNone] = None,
    assigned_to: OptionalLabel = None,
    done_when: OptionalText = None,
    unassign: bool = False,
) -> StoredMemory:
    """Change a task. Fields that are left out keep their values."""
    wanted = {
        "status": status,
        "priority": priority,
        "assigned_to": "" if unassign else assigned_to,
        "done_when": done_when,
    }

    def plan(state: ScopeState) -> tuple[list[Entry], Memory]:
        task = state.memory(memory_id)
        if task.type != "task":
            raise InvalidInputError(f"{memory_id} is a {task.type}. Send the memory_id of a task.")
        if task.retired:
            raise InvalidInputError(f"{memory_id} was retired. Update the task that replaced it.")
        change = revision(task, wanted)
        return [change] if change else [], task

    return stored_memory(self.workspace.write(scope, plan), datetime.now(UTC))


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
        written = state.written_in.get(session.id, ()) if session else ()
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
            self._planned[claim_key(memory)] = replace(memory)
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
            created_at=self._now + len(self._entries) * _TICK,
            previous=self._previous,
        )
        if claim.type == "task":
            memory.status, memory.priority = "todo", importance
        return memory

    def _match(self, key: ClaimKey) -> Memory | None:
        candidates: list[Memory | None] = [*self._state.claims.get(key, ()), self._planned.get(key)]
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
