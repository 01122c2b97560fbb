"""`session_start`: the standing briefing."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Annotated

from ...core.results import Briefing
from ...core.validation import (
    AnyCase,
    BlankIsNone,
    OptionalLabel,
    OptionalText,
    Scope,
    ThreadId,
    between,
    checked,
)
from ...core.vocabulary import DocumentName, Mode
from ..retrieval.briefing import Briefer, ranked_facts
from ..retrieval.search import searching
from ..sessions import note_agent
from ..workspace import Workspace

_UpTo10 = Annotated[Annotated[int, between(0, 10)] | None, BlankIsNone]
_UpTo20 = Annotated[Annotated[int, between(0, 20)] | None, BlankIsNone]


@checked
def session_start(
    workspace: Workspace,
    *,
    scope: Scope,
    query: OptionalText,
    mode: Annotated[Mode | None, AnyCase, BlankIsNone],
    max_episodic: _UpTo10,
    max_facts: _UpTo20,
    max_tasks: _UpTo10,
    max_constraints: _UpTo20,
    summary_only: bool,
    include_documents: Sequence[Annotated[DocumentName, AnyCase]] | None,
    shared_scopes: Sequence[Scope],
    agent: OptionalLabel,
    thread_id: ThreadId | None,
) -> Briefing:
    with ExitStack() as stack:
        search = None
        if query is None:
            views = stack.enter_context(
                workspace.reading(scope, shared_scopes, traced=mode != "none")
            )
        else:
            search = stack.enter_context(searching(workspace, query, scope, shared_scopes))
            views = list(search.views)
        briefer = Briefer(workspace, views, mode or "default", agent, thread_id, summary_only)
        sizes = (max_episodic, max_facts, max_tasks, max_constraints)
        briefing = briefer.briefing(
            include_documents, sizes, ranked_facts(search) if search else None
        )
        briefing.queryResults = search.run().memories if search else None
    note_agent(workspace, scope, agent)
    return briefing
