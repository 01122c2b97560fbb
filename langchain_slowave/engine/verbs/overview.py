"""`overview`: every vault, with the agents that were lately active in it."""

from ...core.results import Briefing, SessionContext
from ..retrieval.briefing import MOST_AGENTS, recent_agents, vault_of
from ..workspace import Workspace
from .scopes import scopes


def overview(workspace: Workspace) -> Briefing:
    """Every vault in the store and its recent agents, for a caller that may see them all."""
    vaults, agents = [], []
    for scope in scopes(workspace):
        with workspace.reading(scope) as (view,):
            vaults.append(vault_of(view))
            agents += recent_agents(workspace, view)
    latest = {agent.agent: agent for agent in sorted(agents, key=lambda a: a.lastActiveAt)}
    newest_first = sorted(latest.values(), key=lambda agent: agent.lastActiveAt, reverse=True)
    return Briefing(
        sessionContext=SessionContext(), vaults=vaults, recentAgents=newest_first[:MOST_AGENTS]
    )
