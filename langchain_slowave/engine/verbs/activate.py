"""`activate`: opening a session with the working set for a task."""

from collections.abc import Sequence

from ...core.errors import InvalidInputError
from ...core.ids import is_continuity_id, new_continuity_id
from ...core.results import Activation, ScopeWarning
from ...core.validation import (
    OptionalJson,
    OptionalLabel,
    OptionalLimit,
    OptionalText,
    Scope,
    Text,
    ThreadId,
    checked,
)
from ..messages import recorded_ids
from ..search import searching
from ..sessions import new_session, note_retrieval
from ..workspace import Workspace


@checked
def activate(
    workspace: Workspace,
    task: Text,
    *,
    scope: Scope,
    initial_goal: OptionalText,
    continuity_id: OptionalLabel,
    task_context: OptionalJson,
    limit: OptionalLimit,
    shared_scopes: Sequence[Scope],
    agent: OptionalLabel,
    thread_id: ThreadId | None,
    visible_message_ids: Sequence[str],
    previous_turn: OptionalText,
) -> Activation:
    if continuity_id is not None and not is_continuity_id(continuity_id, scope):
        raise InvalidInputError(
            "continuity_id was not issued for this scope. Leave it out on a conversation's first "
            "call, then send back the one that slowave_activate returned."
        )
    conversation = continuity_id or new_continuity_id(scope, thread_id)
    with searching(
        workspace,
        task,
        scope,
        shared_scopes,
        limit=limit,
        goal=initial_goal,
        context=task_context,
        previous_turn=previous_turn,
    ) as search:
        view = search.views[0]
        search = search.narrowed(recorded_ids(view.state, thread_id, visible_message_ids))
        found = search.run()
        started = continuity_id is None and conversation not in view.state.conversations
        if started:
            found.memories += search.reinstated(found.memories)
        retrieval = search.retrieval(found)
        is_cold = not view.state.memories
        lookalikes = view.log.lookalikes()
    session = new_session(scope, conversation, agent)
    return Activation(
        **vars(found),
        retrieval_id=note_retrieval(workspace, session, retrieval, initial_goal, task_context),
        session_id=session.id,
        memory_state="cold_start" if is_cold else "available",
        warnings=[_fragmentation(scope, other) for other in lookalikes],
        continuity_id=conversation,
        continuity_state="started" if started else "continued",
    )


def _fragmentation(scope: str, other: str) -> ScopeWarning:
    return ScopeWarning(
        code="scope_fragmentation",
        message=f"The scope {other!r} exists and differs from {scope!r} only by case or "
        "separators. They share nothing, so confirm with the user which one is meant.",
        scope=other,
    )
