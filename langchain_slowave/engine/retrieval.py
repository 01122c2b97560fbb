"""Activation, recall, and the explanation of both."""

from collections.abc import Sequence

from .. import activation
from ..core.errors import InvalidInputError
from ..core.explanation import Explanation
from ..core.ids import is_continuity_id, new_continuity_id
from ..core.limits import MAX_LIMIT
from ..core.results import Activation, ScopeWarning, WorkingSet
from ..core.values import (
    MemoryTypes,
    OptionalJson,
    OptionalLabel,
    OptionalLimit,
    OptionalMoment,
    OptionalText,
    Scope,
    Text,
    ThreadId,
    Until,
    checked,
)
from .messages import recorded_ids
from .search import Search, searching
from .sessions import Session, new_session, note_retrieval, require_session
from .workspace import Engine


@checked
def activate(
    self: Engine,
    task: Text,
    *,
    scope: Scope,
    initial_goal: OptionalText = None,
    continuity_id: OptionalLabel = None,
    task_context: OptionalJson = None,
    limit: OptionalLimit = None,
    shared_scopes: Sequence[Scope] = (),
    agent: OptionalLabel = None,
    thread_id: ThreadId | None = None,
    visible_message_ids: Sequence[str] = (),
    previous_turn: OptionalText = None,
) -> Activation:
    """Open a session and return the working set for a task."""
    if continuity_id is not None and not is_continuity_id(continuity_id, scope):
        raise InvalidInputError(
            "continuity_id was not issued for this scope. Leave it out on a conversation's first "
            "call, then send back the one that slowave_activate returned."
        )
    conversation = continuity_id or new_continuity_id(scope, thread_id)
    with searching(
        self.workspace,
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
        retrieval_id=note_retrieval(self.workspace, session, retrieval, initial_goal, task_context),
        session_id=session.id,
        memory_state="cold_start" if is_cold else "available",
        warnings=[_fragmentation(scope, other) for other in lookalikes],
        continuity_id=conversation,
        continuity_state="started" if started else "continued",
    )


@checked
def recall(
    self: Engine,
    query: Text,
    *,
    scope: Scope,
    session_id: OptionalLabel = None,
    task_context: OptionalJson = None,
    limit: OptionalLimit = None,
    types: MemoryTypes = None,
    since: OptionalMoment = None,
    until: Until = None,
    shared_scopes: Sequence[Scope] = (),
    thread_id: ThreadId | None = None,
    visible_message_ids: Sequence[str] = (),
) -> WorkingSet:
    """Look something up mid-task. Asked for more of a result that was cut, it gives the rest."""
    if since and until and since > until:
        raise InvalidInputError("since must not be later than until")
    workspace = self.workspace
    session = require_session(workspace, scope, session_id) if session_id else new_session(scope)
    if session.closed:
        raise InvalidInputError(
            "This session is closed. Leave out session_id, or call slowave_activate for a new one."
        )
    context = session.context | (task_context or {})
    with searching(workspace, query, scope, shared_scopes, limit=limit, context=context) as search:
        visible = recorded_ids(search.views[0].state, thread_id, visible_message_ids)
        search = search.narrowed(visible, types=types, since=since, until=until)
        if _continues_a_cut_result(search, session):
            search = search.narrowed(session.shown_ids)
        found = search.run(stretch=True)
        retrieval = search.retrieval(found)
    kept_context = task_context if session_id else None
    retrieval_id = note_retrieval(workspace, session, retrieval, None, kept_context)
    return WorkingSet(**vars(found), retrieval_id=retrieval_id)


@checked
def explain(
    self: Engine,
    task: Text,
    *,
    scope: Scope,
    initial_goal: OptionalText = None,
    task_context: OptionalJson = None,
    limit: OptionalLimit = None,
    shared_scopes: Sequence[Scope] = (),
) -> Explanation:
    """Say why each memory would come back for a task. It opens no session."""
    with searching(
        self.workspace,
        task,
        scope,
        shared_scopes,
        limit=limit,
        goal=initial_goal,
        context=task_context,
    ) as search:
        cue, memories, misses = activation.explain(search.indexes, search.query, search.present)
    return Explanation(task=task, scope=scope, cue=cue, memories=memories, near_misses=misses)


def _continues_a_cut_result(search: Search, session: Session) -> bool:
    """Whether the cue mostly finds what a result that had more to give already showed.

    Models reword a query, so this compares results. A narrow question about one memory that was
    shown still gets that memory.
    """
    cut = [set(found.ids) for found in session.retrievals.values() if found.more_available]
    if not cut:
        return False
    reach = min(MAX_LIMIT, 2 * len(session.shown_ids) + 1)
    again = set(search.retrieval(search.narrowed(limit=reach).run()).ids)
    return any(2 * len(shown & again) >= len(shown) for shown in cut)


def _fragmentation(scope: str, other: str) -> ScopeWarning:
    return ScopeWarning(
        code="scope_fragmentation",
        message=f"The scope {other!r} exists and differs from {scope!r} only by case or "
        "separators. They share nothing, so confirm with the user which one is meant.",
        scope=other,
    )
