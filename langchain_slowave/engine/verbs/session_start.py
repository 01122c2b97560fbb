"""`session_start`: the standing briefing."""

import heapq
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

from ...core.records import Memory
from ...core.results import BriefedMemory, Briefing, SessionContext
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
from ..presenting import briefed_memory, gist_of
from ..search import searching
from ..sessions import agents_seen, note_agent
from ..state.cache import ScopeView
from ..state.sections import SECTIONS, place_of
from ..workspace import Workspace
from .documents import find_document
from .overview import recent_agents, vault_of

# Sessions, facts, tasks and constraints.
_SIZES: dict[Mode, tuple[int, int, int, int]] = {
    "default": (3, 5, 5, 10),
    "planning": (1, 8, 8, 10),
    "incident": (5, 8, 3, 10),
    "handoff": (5, 5, 8, 10),
    "deep": (10, 20, 10, 20),
    "minimal": (1, 2, 2, 5),
    "none": (0, 0, 0, 0),
}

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
    asked = (max_episodic, max_facts, max_tasks, max_constraints)
    if include_documents is None:
        include_documents = [] if mode == "none" else ["soul"]
    seen = agents_seen(workspace, scope)
    with workspace.reading(scope, shared_scopes) as views:
        own = views[0].state
        hidden = set(own.stale_shared)
        if thread_id in own.threads and (summary_id := own.threads[thread_id].summary_id):
            hidden.add(summary_id)
        context = SessionContext()
        for section, usual, size in zip(SECTIONS, _SIZES[mode or "default"], asked, strict=True):
            shown, total = _section(views, section, usual if size is None else size, hidden, agent)
            setattr(context, section, [_briefed(*pair, summary_only) for pair in shown])
            context.omitted[section] = total - len(shown)
        documents = (find_document(views, name) for name in include_documents)
        briefing = Briefing(
            sessionContext=context,
            vaults=[vault_of(view) for view in views],
            recentAgents=recent_agents(workspace, views[0], seen),
            documents={document.name: document.content for document in documents if document},
        )
    if query is not None:
        with searching(workspace, query, scope, shared_scopes) as search:
            briefing.queryResults = search.run().memories
    note_agent(workspace, scope, agent)
    return briefing


def _section(
    views: Sequence[ScopeView], section: str, size: int, hidden: set[str], agent: str | None
) -> tuple[list[tuple[Memory, str | None]], int]:
    """The section's first memories, each with its shared scope, and how many it has in all."""

    def placed(view: ScopeView) -> Iterator[tuple[Memory, str | None]]:
        origin = None if view is views[0] else view.scope
        return ((m, origin) for m in view.state.sections.memories(section) if m.id not in hidden)

    now = datetime.now(UTC)
    for view in views:
        view.state.sections.drop_expired(now)
    ordered = heapq.merge(*map(placed, views), key=lambda pair: place_of(pair[0]))
    if section == "activeTasks" and agent is not None:
        tasks = [pair for pair in ordered if pair[0].assigned_to in (None, agent)]
        return tasks[:size], len(tasks)
    total = sum(view.state.sections.count(section, hidden) for view in views)
    return list(islice(ordered, size)), total


def _briefed(memory: Memory, origin_scope: str | None, summary_only: bool) -> BriefedMemory:
    shorten = summary_only and memory.type != "constraint"
    return briefed_memory(memory, gist_of(memory) if shorten else memory.content, origin_scope)
