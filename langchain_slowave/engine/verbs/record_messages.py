"""`record_messages`: storing what was said in a thread."""

from datetime import datetime
from typing import Any

from ...core.errors import InvalidInputError
from ...core.ids import new_continuity_id
from ...core.requests import Source
from ...core.results import Remembered
from ...core.validation import MessageTime, Scope, ThreadId, checked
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
    occurred_at: Any,
    source: Source | None,
    split_long: bool = False,
) -> list[Remembered]:
    utterances = read_messages(messages, thread_id, split_long=split_long)
    is_list = isinstance(occurred_at, list | tuple)
    given = occurred_at if is_list else [_checked_time(occurred_at=occurred_at)] * len(messages)
    if len(given) != len(messages):
        raise InvalidInputError(f"occurred_at has {len(given)} times for {len(messages)} messages")
    times = {u.place: _checked_time(occurred_at=given[u.place] or u.sent_at) for u in utterances}
    fields = provenance_fields(source, None)
    fields["continuity_id"] = new_continuity_id(scope, thread_id)
    return Recording(workspace, scope, thread_id, fields, times).write(utterances)


@checked
def _checked_time(*, occurred_at: MessageTime) -> datetime | None:
    return occurred_at
