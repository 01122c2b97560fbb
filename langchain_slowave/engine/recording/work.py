"""Records what a turn did with its tools."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core.ids import new_id
from ...core.records import Entry, Work
from ...work.calls import calls_in
from ...work.record import record_of
from ..erasure.in_flight import Shadows
from ..sessions import Session, was_purged
from ..state.scope_state import ScopeState
from ..workspace import Workspace


def record_work(
    workspace: Workspace, session: Session, steps: Sequence[Any], reply: str, **fields: Any
) -> None:
    """`steps` are the turn's messages. A turn that finished with no tool call leaves nothing."""
    if not ((calls := calls_in(steps)) or fields.get("is_unfinished")):
        return
    fields = {"goal": session.goal, **fields, **record_of(calls, reply)}
    fields |= {"type": "episode", "source_kind": "conversation", "drew_on": session.recalled_ids}

    def plan(state: ScopeState) -> tuple[list[Entry], None]:
        if not state.entries and was_purged(workspace, session.scope, session.id):
            return [], None
        said = (one for one in state.written_in(session.id) if one.message_key and one.role != "ai")
        request, old = next(said, None), state.experience.records.get(session.id)
        work = Work(id=new_id(), created_at=state.now(session.zone), **fields)
        work = replace(work, previous=request.id if request else None)
        work = replace(work, id=old.id, created_at=old.created_at) if old else work
        shadows = Shadows(workspace, state, session, session.continuity_id)
        return [] if work == old else shadows.keep_out([work]), None

    workspace.write(session.scope, plan)
