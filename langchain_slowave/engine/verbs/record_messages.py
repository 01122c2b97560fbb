"""`record_messages`: storing what was said in a thread."""

from typing import Any

from ...core.ids import new_continuity_id
from ...core.requests import Source
from ...core.results import Remembered
from ...core.validation import OptionalMoment, Scope, ThreadId, checked
from ..recording.messages import read_messages
from ..recording.recording import Recording
from ..sessions import provenance_fields
from ..workspace import Workspace


@checked
def record_messages(
    workspace: Workspace,
    messages: list[Any],
    *,
    scope: Scope,
    thread_id: ThreadId,
    occurred_at: OptionalMoment,
    source: Source | None,
) -> list[Remembered]:
    utterances = read_messages(messages, thread_id, split_long=False)
    fields = provenance_fields(source, None) | {"occurred_at": occurred_at}
    fields["continuity_id"] = new_continuity_id(scope, thread_id)
    return Recording(workspace, scope, thread_id, fields).write(utterances)
