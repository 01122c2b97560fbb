"""`session_start`: the standing briefing."""

import heapq
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from ..core.records import Memory
from ..core.results import BriefedMemory, Briefing, RecentAgent, SessionContext, Vault
from ..core.scopes import vault_id
from ..core.values import (
    AnyCase,
    BlankIsNone,
    OptionalLabel,
    OptionalText,
    Scope,
    ThreadId,
    between,
    checked,
)
from ..core.vocabulary import DocumentName, Mode
from .documents import find_document
from .inspection import scopes
from .presenting import briefed_memory
from .search import searching
from .sessions import agents_seen, note_agent
from .shelves import SECTIONS, place_of
from .threads import opening_of
from .workspace import Engine, Workspace

if TYPE_CHECKING:
    from .views import ScopeView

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
_SUMMARY_CHARS = 200
_MOST_AGENTS = 10
_SUMMARY_REACH = 500

_UpTo10 = Annotated[Annotated[int, between(0, 10)] | None, BlankIsNone]
_UpTo20 = Annotated[Annotated[int, between(0, 20)] | None, BlankIsNone]


@checked
def session_start(
    self: Engine,
    *,
    scope: Scope,
    query: OptionalText = None,
    mode: Annotated[Mode | None, AnyCase, BlankIsNone] = "default",
    max_episodic: _UpTo10 = None,
    max_facts: _UpTo20 = None,
    max_tasks: _UpTo10 = None,
    max_constraints: _UpTo20 = None,
    summary_only: bool = True,
    include_documents: Sequence[Annotated[DocumentName, AnyCase]] | None = None,
    shared_scopes: Sequence[Scope] = (),
    agent: OptionalLabel = None,
    thread_id: ThreadId | None = None,
) -> Briefing:
    """Recent sessions, important facts, tasks, constraints, vaults, agents and documents.

    `thread_id` names the caller's own thread, whose summary it does not need.
    """
    workspace = self.workspace
    asked = (max_episodic, max_facts, max_tasks, max_constraints)
    if include_documents is None:
        include_documents = [] if mode == "none" else ["soul"]
    seen = agents_seen(workspace, scope)
    with workspace.reading(scope, shared_scopes) as views:
        own = views[0].state
        hidden = set(own.stale_shared)
        if thread_id in own.threads and (summary := own.threads[thread_id].summary):
            hidden.add(summary.id)
        context = SessionContext()
        for section, usual, size in zip(SECTIONS, _SIZES[mode or "default"], asked, strict=True):
            shown, total = _section(views, section, usual if size is None else size, hidden, agent)
            setattr(context, section, [_briefed(*pair, summary_only) for pair in shown])
            context.omitted[section] = total - len(shown)
        documents = (find_document(views, name) for name in include_documents)
        briefing = Briefing(
            sessionContext=context,
            vaults=[_vault(view) for view in views],
            recentAgents=_agents(workspace, views[0], seen),
            documents={document.name: document.content for document in documents if document},
        )
    if query is not None:
        with searching(workspace, query, scope, shared_scopes) as search:
            briefing.queryResults = search.run().memories
    note_agent(workspace, scope, agent)
    return briefing


def overview(self: Engine) -> Briefing:
    """Every vault in the store and its recent agents, for a caller that may see them all."""
    vaults, agents = [], []
    for scope in scopes(self):
        seen = agents_seen(self.workspace, scope)
        with self.workspace.reading(scope) as (view,):
            vaults.append(_vault(view))
            agents += _agents(self.workspace, view, seen)
    latest = {agent.agent: agent for agent in sorted(agents, key=lambda a: a.lastActiveAt)}
    newest_first = sorted(latest.values(), key=lambda agent: agent.lastActiveAt, reverse=True)
    return Briefing(
        sessionContext=SessionContext(), vaults=vaults, recentAgents=newest_first[:_MOST_AGENTS]
    )


def _section(
    views: Sequence["ScopeView"], section: str, size: int, hidden: set[str], agent: str | None
) -> tuple[list[tuple[Memory, str | None]], int]:
    """The section's first memories, each with its shared scope, and how many it has in all."""

    def shelved(view: "ScopeView") -> Iterator[tuple[Memory, str | None]]:
        origin = None if view is views[0] else view.scope
        return ((m, origin) for m in view.state.shelves.memories(section) if m.id not in hidden)

    now = datetime.now(UTC)
    for view in views:
        view.state.shelves.drop_expired(now)
    ordered = heapq.merge(*map(shelved, views), key=lambda pair: place_of(pair[0]))
    if section == "activeTasks" and agent is not None:
        tasks = [pair for pair in ordered if pair[0].assigned_to in (None, agent)]
        return tasks[:size], len(tasks)
    total = sum(view.state.shelves.count(section, hidden) for view in views)
    return list(islice(ordered, size)), total


def _briefed(memory: Memory, origin_scope: str | None, summary_only: bool) -> BriefedMemory:
    shorten = summary_only and memory.type != "constraint"
    return briefed_memory(memory, _gist(memory) if shorten else memory.content, origin_scope)


def _gist(memory: Memory) -> str:
    return opening_of(memory.summary or memory.content, _SUMMARY_CHARS)


def _vault(view: "ScopeView") -> Vault:
    return Vault(vaultId=vault_id(view.scope), scope=view.scope, memoryCount=view.state.count)


def _agents(workspace: Workspace, view: "ScopeView", seen: dict[str, float]) -> list[RecentAgent]:
    active = {agent: written[-1].created_at for agent, written in view.state.agents.items()}
    for agent, timestamp in seen.items():
        moment = datetime.fromtimestamp(timestamp, UTC)
        active[agent] = max(moment, active.get(agent, moment))
    lately = datetime.now(UTC) - timedelta(days=workspace.settings.bookkeeping_days)
    names = heapq.nlargest(_MOST_AGENTS, active, key=active.__getitem__)
    summaries: dict[str | None, Memory] = {}
    if names:
        for episode in islice(view.state.shelves.memories("recentSessions"), _SUMMARY_REACH):
            summaries.setdefault(episode.agent, episode)
    return [
        RecentAgent(
            agent=name,
            lastActiveAt=active[name],
            lastSummary=_gist(summaries[name]) if name in summaries else None,
        )
        for name in names
        if active[name] >= lately
    ]
