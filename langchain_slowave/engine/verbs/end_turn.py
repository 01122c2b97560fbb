"""`end_turn`: recording a turn and closing its session."""

from collections.abc import Sequence
from typing import Annotated, Any

from ...core.requests import Source
from ...core.validation import AnyCase, Label, Scope, ThreadId, checked
from ...core.vocabulary import Outcome
from ..recording.messages import read_messages
from ..recording.recording import Recording
from ..recording.turn import TurnRecording
from ..recording.work import record_work
from ..sessions import (
    find_session,
    note_activity,
    provenance_fields,
    unknown_session,
    was_purged,
)
from ..workspace import Workspace


@checked
def end_turn(
    workspace: Workspace,
    session_id: Label,
    *,
    scope: Scope,
    messages: Sequence[Any],
    history: Sequence[Any],
    thread_id: ThreadId | None,
    outcome: Annotated[Outcome, AnyCase],
    source: Source | None,
    steps: Sequence[Any],
    is_unfinished: bool,
) -> None:
    if (session := find_session(workspace, scope, session_id)) is None:
        if was_purged(workspace, scope, session_id):
            return
        raise unknown_session(session_id)
    thread_id = thread_id or session.continuity_id or session.id
    utterances = read_messages(messages, thread_id, split_long=True)
    fields, keys = provenance_fields(source, session), {one.key for one in utterances}
    if edited := {key.partition(".")[0] for key in session.start.edited}:
        earlier = read_messages(history, thread_id, split_long=True)
        changed = [one for one in earlier if one.key.partition(".")[0] in edited]
        Recording(workspace, scope, thread_id, fields).write(changed)
    TurnRecording(
        workspace, scope, thread_id, fields, session=session, outcome=outcome, keys=keys
    ).write(utterances)
    if steps:
        reply = "".join(one.text for one in utterances if one.role == "ai")
        own = {"thread_id": thread_id, "outcome": outcome, "is_unfinished": is_unfinished}
        record_work(workspace, session, steps, reply, **fields, **own)
    note_activity(workspace, session, closes=not is_unfinished)
