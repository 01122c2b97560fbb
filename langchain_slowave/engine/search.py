"""One cue against a caller's scopes: the step that every kind of retrieval shares."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any

from ..activation import Hit, Query, ScopeIndex, make_cue, rank
from ..core.background import in_background
from ..core.records import Memory
from ..core.results import RecalledMemory, RecalledProcedure
from ..text.shortening import opening_of
from .changes import is_guarded
from .presenting import recalled_memory
from .procedures import choose_procedures
from .sessions import Retrieval
from .state.cache import ScopeView, catch_up, held_still
from .workspace import Workspace

DEFAULT_LIMIT = 8

_PASSAGE_CHARS = 500
_MOST_REINSTATED = 2
# Bounds the look back through a long conversation, and through ones with nothing current left.
_REINSTATEMENT_REACH = 200


@dataclass
class Found:
    memories: list[RecalledMemory]
    procedures: list[RecalledProcedure]
    more_available: bool


@dataclass
class Search:
    views: Sequence[ScopeView]
    query: Query

    @property
    def indexes(self) -> list[ScopeIndex]:
        return [view.state.index(Memory) for view in self.views]

    def narrowed(self, exclude: Iterable[str] = (), **changes: Any) -> "Search":
        hidden = self.query.exclude | set(exclude)
        return Search(self.views, replace(self.query, exclude=hidden, **changes))

    def run(self, *, stretch: bool = False) -> Found:
        ranking = rank(self.indexes, self.query)
        procedures, more = choose_procedures(self.views, self.query, stretch=stretch)
        return Found([self.present(hit) for hit in ranking.hits], procedures, more or ranking.more)

    def present(self, hit: Hit) -> RecalledMemory:
        assert isinstance(hit.entry, Memory)
        origin = self.views[hit.origin].scope if hit.origin else None
        return recalled_memory(hit.entry, hit.passage, hit.pathway, hit.score, origin)

    def reinstated(self, shown: Sequence[RecalledMemory]) -> list[RecalledMemory]:
        """What the latest conversation wrote or used, claims first, for the places left free."""
        places = min(_MOST_REINSTATED, self.query.limit - len(shown))
        if places <= 0:
            return []
        conversations = reversed(self.views[0].state.conversations.values())
        for memory_ids in islice(conversations, _REINSTATEMENT_REACH):
            newest_first = dict.fromkeys(islice(reversed(memory_ids), _REINSTATEMENT_REACH))
            if current := [pair for i in newest_first if (pair := self._current(i))]:
                break
        else:
            return []
        shown_ids = {memory.memory_id for memory in shown}
        fresh = [(memory, origin) for memory, origin in current if memory.id not in shown_ids]
        fresh.sort(key=lambda pair: (not pair[0].is_claim, pair[0].role == "ai"))
        return [
            recalled_memory(
                memory,
                opening_of(memory.content, _PASSAGE_CHARS),
                "context_reinstatement",
                0,
                origin,
            )
            for memory, origin in fresh[:places]
        ]

    def retrieval(self, found: Found) -> Retrieval:
        """What feedback will need to know about this result."""
        shared = [memory for memory in found.memories if memory.provenance.origin_scope]
        holders = {view.scope: view.state.memories for view in self.views}
        return Retrieval(
            memory_ids=[memory.memory_id for memory in found.memories],
            procedure_ids=[procedure.procedure_id for procedure in found.procedures],
            shared_ids=[memory.memory_id for memory in shared]
            + [procedure.procedure_id for procedure in found.procedures if procedure.origin_scope],
            guarded_ids=[
                memory.memory_id
                for memory in shared
                if is_guarded(holders[memory.provenance.origin_scope or ""][memory.memory_id])
            ],
            signature=self.query.cue.signature,
            more_available=found.more_available,
        )

    def _current(self, memory_id: str) -> tuple[Memory, str | None] | None:
        for place, view in enumerate(self.views):
            if (memory := view.state.memories.get(memory_id)) is not None:
                hidden = memory_id in self.query.exclude or memory.expired(self.query.now)
                origin = view.scope if place else None
                return (memory, origin) if memory.retrievable and not hidden else None
        return None


@contextmanager
def searching(
    workspace: Workspace,
    text: str,
    scope: str,
    shared_scopes: Sequence[str],
    *,
    limit: int | None = None,
    goal: str | None = None,
    context: Mapping[str, Any] | None = None,
    previous_turn: str | None = None,
) -> Iterator[Search]:
    now = datetime.now(UTC)
    cosine_offset = workspace.embedder.cosine_offset
    encoder = workspace.embedder.encoder
    with workspace.cache.borrow([scope, *shared_scopes]) as views, ExitStack() as stack:
        look = partial(catch_up, views)
        # A server is asked what is new while the cue is encoded.
        finish_looking = look if views[0].log.looking_is_free else in_background(look).result
        cue = make_cue(
            encoder, text, now=now, goal=goal, context=context, previous_turn=previous_turn
        )
        finish_looking()
        stack.enter_context(held_still(views))
        for view in views:
            workspace.embedder.require_match(view.log.header)
        state = views[0].state
        query = Query(
            cue=cue,
            limit=limit or DEFAULT_LIMIT,
            now=now,
            weights=workspace.settings.weights,
            feedback=state.feedback,
            exclude=state.stale_shared,
            cosine_offset=cosine_offset,
        )
        yield Search(views, query)
