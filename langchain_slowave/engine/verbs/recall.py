"""`recall`: looking something up in the middle of a task."""

from collections.abc import Sequence

from ...core.errors import InvalidInputError
from ...core.filters import Filter
from ...core.limits import MAX_LIMIT
from ...core.results import WorkingSet
from ...core.validation import (
    MemoryTypes,
    OptionalJson,
    OptionalLabel,
    OptionalLimit,
    OptionalMoment,
    Scope,
    Text,
    ThreadId,
    Until,
    checked,
)
from ..presenting import offer_of, recalled_memory
from ..recording.messages import recorded_ids
from ..retrieval.search import Found, Search, searching
from ..sessions import Session, new_session, note_retrieval, require_session
from ..workspace import Workspace


@checked
def recall(
    workspace: Workspace,
    query: Text,
    *,
    scope: Scope,
    session_id: OptionalLabel,
    task_context: OptionalJson,
    limit: OptionalLimit,
    types: MemoryTypes,
    since: OptionalMoment,
    until: Until,
    filter: Filter,
    shared_scopes: Sequence[Scope],
    thread_id: ThreadId | None,
    visible_message_ids: Sequence[str],
) -> WorkingSet:
    if since and until and since > until:
        raise InvalidInputError("since must not be later than until")
    session = require_session(workspace, scope, session_id) if session_id else None
    if session and session.closed:
        raise InvalidInputError(
            "This session is closed. Leave out session_id, or call slowave_activate for a new one."
        )
    context = (session.context if session else {}) | (task_context or {})
    with searching(
        workspace,
        query,
        scope,
        shared_scopes,
        limit=limit,
        context=context,
        opens_session=not session,
    ) as search:
        session = session or new_session(scope, search.wipes)
        visible = recorded_ids(search.views[0].state, thread_id, visible_message_ids)
        search = search.narrowed(visible, types=types, since=since, until=until)
        if filter:
            states = (view.state for view in search.views)
            passing = (one for s in states for one in s.passing(filter, s.memories.values()))
            search = search.narrowed(only={memory.id for memory in passing})
        if not search.current(query.strip()) and _continues_a_cut_result(search, session):
            search = search.narrowed(session.shown_ids)
        found = _by_id(search, query) or search.run(stretch=True)
        retrieval = search.retrieval(found)
    kept_context = task_context if session_id else None
    retrieval_id = note_retrieval(workspace, session, retrieval, None, kept_context)
    return WorkingSet(**vars(found), retrieval_id=retrieval_id)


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


def _by_id(search: Search, query: str) -> Found | None:
    """A memory's id as the query gives the whole of it."""
    if (held := search.current(query.strip())) is None:
        return None
    return Found([recalled_memory(offer_of(held), "direct", 1)], [], False)
