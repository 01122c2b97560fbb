"""The standing briefing."""

import heapq
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import islice

from ...block.standing import standing_statements
from ...block.value import Valued, value_lines
from ...core.records import Memory, VaultDocument
from ...core.results import BriefedMemory, Briefing, Document, RecentAgent, SessionContext, Vault
from ...core.scopes import vault_id
from ...core.vocabulary import DocumentName, Mode
from ...index.placed import Placed
from ...reading.tags import Tag
from ..presenting import Held, briefed_memory, gist_of, offer_of, shown_fields
from ..sessions import agents_seen
from ..state.sections import SECTIONS, place_of, sections_of
from ..state.view import ScopeView
from ..workspace import Workspace
from .search import Search, held_in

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
MOST_AGENTS = 10
_SUMMARY_REACH = 500
_RANKED_FACTS = 100
"""Facts are ranked among so many statements, of which some belong to other sections."""


@dataclass(frozen=True)
class Briefer:
    workspace: Workspace
    views: Sequence[ScopeView]
    mode: Mode
    agent: str | None
    thread_id: str | None
    """The caller's own thread, whose summary it does not need."""
    summary_only: bool = True
    hidden: Set[str] = frozenset()

    def briefing(
        self,
        documents: Sequence[DocumentName] | None,
        sizes: Sequence[int | None] = (None,) * len(SECTIONS),
        valued: Sequence[Valued] | None = None,
    ) -> Briefing:
        """`valued` orders the facts by a query."""
        context = SessionContext()
        for section, usual, asked in zip(SECTIONS, _SIZES[self.mode], sizes, strict=True):
            size = usual if asked is None else asked
            listed, total = self.section(section, size)
            shown = [briefed_memory(held, summary_only=self.summary_only) for held in listed]
            if section == "importantFacts":
                shown = self._with_statements(shown, size, valued)
                total += sum(map(len, self._standing))
            setattr(context, section, shown)
            context.omitted[section] = total - len(shown)
        if documents is None:
            documents = [] if self.mode == "none" else ["soul"]
        found = filter(None, (find_document(self.views, name) for name in documents))
        return Briefing(
            sessionContext=context,
            vaults=[vault_of(view) for view in self.views],
            recentAgents=recent_agents(self.workspace, self.views[0]),
            documents={document.name: document.content for document in found},
        )

    def size_of(self, section: str) -> int:
        return _SIZES[self.mode][SECTIONS.index(section)]

    def section(self, section: str, size: int, *, is_asked: bool = False) -> tuple[list[Held], int]:
        """The section's first memories and its size. Private ones have to be asked for."""
        hidden, now = self._hidden, datetime.now(UTC)

        def listed(origin: int) -> Iterator[Held]:
            memories = self.views[origin].state.sections.memories(section)
            return (held_in(self.views, origin, one) for one in memories if one.id not in hidden)

        for view in self.views:
            view.state.sections.drop_expired(now)
        merged = map(listed, range(len(self.views)))
        ordered: Iterable[Held] = heapq.merge(*merged, key=lambda held: place_of(held.memory))
        if section == "activeTasks" and self.agent is not None:
            tasks = [held for held in ordered if held.memory.assigned_to in (None, self.agent)]
            return tasks[:size], len(tasks)
        if section in ("importantFacts", "recentSessions") and not is_asked:
            ordered = (
                held for held in islice(ordered, size + _SUMMARY_REACH) if not held.is_private
            )
        total = sum(view.state.sections.count(section, hidden) for view in self.views)
        return list(islice(ordered, size)), total

    @cached_property
    def _hidden(self) -> Set[str]:
        own = self.views[0].state
        thread = own.threads.get(self.thread_id or "")
        return own.stale_shared | self.hidden | {(thread and thread.summary_id) or ""}

    def statements(self) -> Iterator[tuple[Held, Placed]]:
        """The user's standing statements, the surest and newest first."""
        for origin, view in enumerate(self.views):
            for statement in self._standing[origin]:
                index = view.state.index(Memory)
                memory = view.state.memories[index.entry_at(index.statements["row"][statement]).id]
                yield from self._shown(
                    held_in(self.views, origin, memory), *index.placed([statement])
                )

    @cached_property
    def _standing(self) -> list[Sequence[int]]:
        states, now = (view.state for view in self.views), datetime.now(UTC)
        return [standing_statements(s.index(Memory), now) if s.messages else [] for s in states]

    def _with_statements(
        self, claims: list[BriefedMemory], size: int, valued: Sequence[Valued] | None
    ) -> list[BriefedMemory]:
        """With no query, what the user said comes after what was stored on purpose."""
        offered = self.statements()
        if valued is not None:
            facts = (
                (held_in(self.views, v.origin, v.entry), v.part) for v in valued if _is_a_fact(v)
            )
            claims, offered = [], (pair for fact in facts for pair in self._shown(*fact))
        shown = {claim.memory_id: claim for claim in claims}
        while len(shown) < size and (pair := next(offered, None)):
            fact = self._fact(*pair)
            shown.setdefault(fact.memory_id, fact)
        return list(shown.values())

    def _shown(self, held: Held, statement: Placed) -> Iterator[tuple[Held, Placed]]:
        is_hidden = held.memory.id in self._hidden or held.memory.is_unsure
        if not (is_hidden or held.is_withdrawn(statement)):
            yield held, statement

    def _fact(self, held: Held, statement: Placed) -> BriefedMemory:
        if held.memory.is_claim:
            return briefed_memory(held, summary_only=self.summary_only)
        return BriefedMemory(**shown_fields(BriefedMemory, offer_of(held, statement)))


def ranked_facts(search: Search) -> list[Valued]:
    return value_lines(search.ranking, _RANKED_FACTS)


def _is_a_fact(valued: Valued) -> bool:
    if valued.entry.type == "message":
        return valued.is_standing or valued.part.tag == Tag.PRIVATE
    return "importantFacts" in sections_of(valued.entry)


def vault_of(view: ScopeView) -> Vault:
    return Vault(vaultId=vault_id(view.scope), scope=view.scope, memoryCount=view.state.count)


def recent_agents(workspace: Workspace, view: ScopeView) -> list[RecentAgent]:
    active = dict(view.state.agents)
    for agent, timestamp in agents_seen(workspace, view.scope).items():
        moment = datetime.fromtimestamp(timestamp, UTC)
        active[agent] = max(moment, active.get(agent, moment))
    lately = datetime.now(UTC) - timedelta(days=workspace.settings.bookkeeping_days)
    names = heapq.nlargest(MOST_AGENTS, active, key=active.__getitem__)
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


def find_document(views: Sequence[ScopeView], name: DocumentName) -> Document | None:
    """The caller's own, else the first shared scope's."""
    for view in views:
        if (stored := view.state.documents.get(name)) is not None:
            return as_document(stored, None if view is views[0] else view.scope)
    return None


def as_document(stored: VaultDocument, origin_scope: str | None) -> Document:
    return Document(
        name=stored.name,
        content=stored.content,
        updated_at=stored.created_at,
        origin_scope=origin_scope,
    )
