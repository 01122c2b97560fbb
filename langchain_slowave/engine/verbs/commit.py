"""Closing a session with its outcome, its summary and the method that it found."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, TypeVar

from ...core.errors import InvalidInputError, NotFoundError
from ...core.ids import new_id
from ...core.limits import MAX_TEXT_CHARS
from ...core.records import Assessment, Entry, Memory, Procedure
from ...core.requests import ProcedureDraft, Source, Verification
from ...core.results import CommitReceipt
from ...core.validation import AnyCase, Label, OptionalText, Scope, Text, checked
from ...core.vocabulary import Outcome
from ...text.secrets import mask_json, mask_secrets
from ..changes import procedure_retirement
from ..erasure.in_flight import Shadows
from ..experience import is_procedure
from ..recording.work import record_work
from ..sessions import Session, note_activity, provenance_fields, require_session
from ..state.scope_state import ScopeState
from ..workspace import Workspace

Committed = TypeVar("Committed", Memory, Procedure)


@checked
def commit(
    workspace: Workspace,
    session_id: Label,
    *,
    scope: Scope,
    outcome: Annotated[Outcome, AnyCase],
    outcome_summary: Text,
    final_goal: OptionalText,
    verification: Verification | None,
    procedure: ProcedureDraft | None,
    source: Source | None,
    steps: Sequence[Any],
) -> CommitReceipt:
    session = require_session(workspace, scope, session_id)
    goal = final_goal or session.goal
    fields: dict[str, Any] = provenance_fields(source, session) | {"speaker": None}
    episode = Memory(
        **fields,
        id=new_id(),
        created_at=datetime.now(session.zone),
        drew_on=session.recalled_ids,
        type="episode",
        content=mask_secrets(outcome_summary),
        outcome=outcome,
        goal=mask_json(goal),
        verification_status=verification.status if verification else None,
        verification_summary=mask_json(verification.summary) if verification else None,
    )
    method = _procedure(procedure, episode, session) if procedure else None

    def plan(state: ScopeState) -> tuple[list[Entry], CommitReceipt]:
        old_episode, old_method = state.commit_of(session.id), state.procedures.get(session.id)
        now = state.now(session.zone)
        new_episode, new_method = _in_place_of(old_episode, replace(episode, created_at=now)), None
        if latest := method or old_method:
            latest = replace(
                latest, created_at=now, outcome=outcome, outcome_summary=episode.content
            )
            new_method = _in_place_of(old_method, latest)
        pairs = (new_episode, old_episode), (new_method, old_method)
        entries: list[Entry] = [new for new, old in pairs if new is not None and new is not old]
        if entries and procedure and (old := procedure.replaces):
            if not is_procedure(state, old):
                raise NotFoundError(f"This scope has no procedure {old!r}. Leave out replaces.")
            entries += [procedure_retirement(state, old)] * (not old_method or old != old_method.id)
        shadows = Shadows(workspace, state, session, session.continuity_id)
        return shadows.keep_out(entries), CommitReceipt(
            session_id=session.id,
            disposition="created" if old_episode is None else "updated" if entries else "matched",
            outcome=outcome,
            memory_id=new_episode.id,
            procedure_id=new_method.id if new_method else None,
            missing_feedback=[i for i in session.shown_ids if not _is_assessed(state, session, i)],
        )

    receipt = workspace.write(scope, plan)
    fields = provenance_fields(source, session) | {"goal": episode.goal, "outcome": outcome}
    record_work(workspace, session, steps, episode.content, **fields)
    note_activity(workspace, session, closes=True)
    return receipt


def _procedure(draft: ProcedureDraft, episode: Memory, session: Session) -> Procedure:
    fields = mask_json(draft.model_dump(mode="json"))
    goal = fields["goal"] or episode.goal or fields["summary"]
    content = "\n".join(filter(None, [goal, fields["summary"], fields["context"]]))
    if len(content) + sum(map(len, [*draft.steps, *draft.caveats])) > MAX_TEXT_CHARS:
        raise InvalidInputError(f"procedure is past the limit of {MAX_TEXT_CHARS:,} characters")
    return Procedure(
        id=new_id("proc"),
        created_at=episode.created_at,
        content="\n".join([content, *fields["steps"]]),
        session_id=session.id,
        goal=goal,
        summary=fields["summary"],
        context=fields["context"],
        steps=tuple(fields["steps"]),
        caveats=tuple(fields["caveats"]),
        outcome=episode.outcome or "unknown",
        outcome_summary=episode.content,
    )


def _in_place_of(old: Committed | None, new: Committed) -> Committed:
    """The old entry if the new one says the same, else the new one under the old one's id."""
    if old is None:
        return new
    new = replace(new, id=old.id, created_at=old.created_at, trace=b"")
    return old if replace(old, trace=b"") == new else new


def _is_assessed(state: ScopeState, session: Session, target: str) -> bool:
    return any(
        isinstance(event, Assessment) and event.retrieval_id in session.retrievals
        for event in state.history.get(target, ())
    )
