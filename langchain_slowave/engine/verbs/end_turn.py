"""`end_turn`: recording a turn and closing its session."""

from collections.abc import Sequence
from typing import Annotated, Any

from ...core.requests import Source
from ...core.validation import AnyCase, Label, Scope, ThreadId, checked
from ...core.vocabulary import Outcome
from ..messages import read_messages
from ..sessions import note_activity, provenance_fields, require_session
from ..workspace import Workspace
from .record_messages import Recording, message_template


@checked
def end_turn(
    workspace: Workspace,
    session_id: Label,
    *,
    scope: Scope,
    messages: Sequence[Any],
    thread_id: ThreadId | None,
    outcome: Annotated[Outcome, AnyCase],
    source: Source | None,
) -> None:
    session = require_session(workspace, scope, session_id)
    thread_id = thread_id or session.continuity_id or session.id
    template = message_template(thread_id, provenance_fields(source, session))
    utterances = read_messages(messages, thread_id, split_long=True)
    Recording(template, session, outcome).write(workspace, scope, utterances)
    note_activity(workspace, session, closes=True)
