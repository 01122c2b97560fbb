"""`overview`: every vault, with the agents that were lately active in it."""

import heapq
from datetime import UTC, datetime, timedelta
from itertools import islice

from ...core.records import Memory
from ...core.results import Briefing, RecentAgent, SessionContext, Vault
from ...core.scopes import vault_id
from ..presenting import gist_of
from ..sessions import agents_seen
from ..state.cache import ScopeView
from ..workspace import Workspace
from .scopes import scopes

_MOST_AGENTS = 10
_SUMMARY_REACH = 500


def overview(workspace: Workspace) -> Briefing:
    """Every vault in the store and its recent agents, for a caller that may see them all."""
    vaults, agents = [], []
    for scope in scopes(workspace):
        seen = agents_seen(workspace, scope)
        with workspace.reading(scope) as (view,):
            vaults.append(vault_of(view))
            agents += recent_agents(workspace, view, seen)
    latest = {agent.agent: agent for agent in sorted(agents, key=lambda a: a.lastActiveAt)}
    newest_first = sorted(latest.values(), key=lambda agent: agent.lastActiveAt, reverse=True)
    return Briefing(
        sessionContext=SessionContext(), vaults=vaults, recentAgents=newest_first[:_MOST_AGENTS]
    )


def vault_of(view: ScopeView) -> Vault:
    return Vault(vaultId=vault_id(view.scope), scope=view.scope, memoryCount=view.state.count)


def recent_agents(
    workspace: Workspace, view: ScopeView, seen: dict[str, float]
) -> list[RecentAgent]:
    active = dict(view.state.agents)
    for agent, timestamp in seen.items():
        moment = datetime.fromtimestamp(timestamp, UTC)
        active[agent] = max(moment, active.get(agent, moment))
    lately = datetime.now(UTC) - timedelta(days=workspace.settings.bookkeeping_days)
    names = heapq.nlargest(_MOST_AGENTS, active, key=active.__getitem__)
    summaries: dict[str | None, Memory] = {}
    if names:
        for episode in islice(view.state.sections.memories("recentSessions"), _SUMMARY_REACH):
            summaries.setdefault(episode.agent, episode)
    return [
        RecentAgent(
            agent=name,
            lastActiveAt=active[name],
            lastSummary=gist_of(summaries[name]) if name in summaries else None,
        )
        for name in names
        if active[name] >= lately
    ]
