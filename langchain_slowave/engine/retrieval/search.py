"""One cue against a caller's scopes: the step that every kind of retrieval shares."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

from ...activation import Hit, Query, make_cue
from ...activation.ranking import Ranking
from ...block.offers import Offer
from ...core.background import in_background
from ...core.records import Memory, Procedure
from ...core.results import RecalledMemory, RecalledProcedure
from ...core.vocabulary import Pathway
from ...storage.sessions.note import Wipes
from ...text.words import stems_of
from ..changes import is_guarded
from ..presenting import Held, offer_of, opening_offer, recalled_memory
from ..sessions import Retrieval, wipes_of
from ..state.view import ScopeView, catch_up, held_still
from ..workspace import Workspace
from .procedures import MOST_PROCEDURES, choose_procedures
from .work import Advice, Task, proven_workarounds, similar_tasks

DEFAULT_LIMIT = 8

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
    wipes: Wipes
    """Those of the caller's scope before it was read, for a session that is opened on this."""

    text: str

    @cached_property
    def tasks(self) -> list[Task]:
        return similar_tasks(self.views, self.query, self.text)

    @cached_property
    def workarounds(self) -> list[Advice]:
        return proven_workarounds(self.views, self.query)

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking([view.state.index(Memory) for view in self.views], self.query)

    def narrowed(self, exclude: Iterable[str] = (), **changes: Any) -> "Search":
        hidden = self.query.exclude | set(exclude)
        return replace(self, query=replace(self.query, exclude=hidden, **changes))

    def run(self, *, stretch: bool = False) -> Found:
        """`stretch` is for a lookup, which gets only the workarounds that it has a word of."""
        memories = self._with_replacements(map(self.present, self.ranking.hits))
        chosen, more = choose_procedures(self.views, self.query, stretch=stretch)
        learned = [one.procedure for one in self.workarounds]
        if stretch and learned:
            learned = [
                one for one in learned if stems_of(f"{one.goal} {one.steps}") & stems_of(self.text)
            ]
        procedures = [*learned[: MOST_PROCEDURES - bool(chosen)], *chosen][:MOST_PROCEDURES]
        tasks = self.tasks[: max(self.query.limit // 2, self.query.limit - len(memories))]
        places = self.query.limit - len(tasks)
        more |= self.ranking.more or len(memories) > places or len(tasks) < len(self.tasks)
        more |= len(procedures) < len(learned) + len(chosen)
        if tasks:
            scale = (memories[0].score if memories else 1) / tasks[0].similar.score
            recalled = (recalled_memory(t.offer, "direct", scale * t.similar.score) for t in tasks)
            memories = sorted([*memories[:places], *recalled], key=lambda one: -one.score)
        return Found(memories[: self.query.limit], procedures, more)

    def held(self, memory: Memory | Procedure, origin: int) -> Held:
        assert isinstance(memory, Memory)
        return held_in(self.views, origin, memory)

    def present(self, hit: Hit) -> RecalledMemory:
        held = self.held(hit.entry, hit.origin)
        shown = offer_of(held, hit.passage)
        return recalled_memory(shown, hit.pathway, hit.score, hit.statement)

    def current(self, memory_id: str) -> Held | None:
        """The memory, if the caller may be shown it."""
        for origin, view in enumerate(self.views):
            if (memory := view.state.memories.get(memory_id)) is not None:
                hidden = memory_id in self.query.exclude or memory.expired(self.query.now)
                hidden |= self.query.only is not None and memory_id not in self.query.only
                return self.held(memory, origin) if memory.retrievable and not hidden else None
        return None

    def reinstated(self, shown: Sequence[RecalledMemory]) -> list[RecalledMemory]:
        """What the latest conversation wrote or used, claims first, for the places left free."""
        places = min(_MOST_REINSTATED, self.query.limit - len(shown))
        if places <= 0:
            return []
        conversations = reversed(self.views[0].state.conversations.values())
        for memory_ids in islice(conversations, _REINSTATEMENT_REACH):
            newest_first = dict.fromkeys(islice(reversed(memory_ids), _REINSTATEMENT_REACH))
            found = filter(None, map(self.current, newest_first))
            if current := [held for held in found if held.memory.role != "ai"]:
                break
        else:
            return []
        shown_ids = {memory.memory_id for memory in shown}
        fresh = [h for h in current if h.memory.id not in shown_ids and not h.is_private]
        fresh.sort(key=lambda held: not held.memory.is_claim)
        return [_opening(held, "context_reinstatement", 0) for held in fresh[:places]]

    def retrieval(self, found: Found, offered: Sequence[Offer] = ()) -> Retrieval:
        """What feedback and forgetting will need to know about this result."""
        shared = [one.memory_id for one in found.memories if one.provenance.origin_scope]
        shared += [one.memory_id for one in offered if one.origin_scope]
        holders = map(self.current, shared)
        statements = filter(None, (memory.statement_id for memory in found.memories))
        return Retrieval(
            memory_ids=[memory.memory_id for memory in found.memories],
            procedure_ids=[procedure.procedure_id for procedure in found.procedures],
            shared_ids=shared
            + [procedure.procedure_id for procedure in found.procedures if procedure.origin_scope],
            guarded_ids=[held.memory.id for held in holders if held and is_guarded(held.memory)],
            signature=self.query.cue.signature,
            more_available=found.more_available,
            matched_ids=[
                m.memory_id for m in found.memories if m.pathway != "context_reinstatement"
            ],
            offered_ids=sorted({*statements, *(memory.memory_id for memory in offered)}),
        )

    def _with_replacements(self, memories: Iterable[RecalledMemory]) -> list[RecalledMemory]:
        """Words that were corrected bring their correction along, and it goes first."""
        listed = {memory.memory_id: memory for memory in memories}
        ordered: dict[str, RecalledMemory] = {}
        for memory in listed.values():
            has_room = len(ordered) + 1 < self.query.limit and self.query.types is None
            for correction in memory.corrections or ():
                if has_room and (held := self.current(correction.replacement_id or "")):
                    new = listed.get(held.memory.id) or _opening(held, "associated", 0)
                    lifted = new.model_copy(update={"score": max(new.score, memory.score)})
                    ordered.setdefault(new.memory_id, lifted)
            ordered.setdefault(memory.memory_id, memory)
        return list(ordered.values())


def held_in(views: Sequence[ScopeView], origin: int, memory: Memory) -> Held:
    return Held(memory, views[origin].state, views[origin].scope if origin else None)


def _opening(held: Held, pathway: Pathway, score: float) -> RecalledMemory:
    return recalled_memory(opening_offer(held), pathway, score)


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
    speaker: str | None = None,
    zone: tzinfo | None = None,
    opens_session: bool = False,
) -> Iterator[Search]:
    now = datetime.now(zone or UTC)
    embedder = workspace.embedder
    with workspace.cache.borrow([scope, *shared_scopes]) as views, ExitStack() as stack:

        def look() -> Wipes:
            wipes = wipes_of(workspace, scope) if opens_session else Wipes()
            catch_up(views)
            return wipes

        # A server is asked what is new while the cue is encoded.
        finish_looking = look if views[0].looking_is_free else in_background(look).result
        cue = make_cue(
            embedder.encoder,
            embedder.readers,
            text,
            now=now,
            goal=goal,
            context=context,
            previous_turn=previous_turn,
        )
        wipes = finish_looking()
        workspace.tend(views, traced=True)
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
            speaker=speaker,
            cosine_offset=embedder.cosine_offset,
            gist=cache(partial(embedder.gist, cue, text)),
            foreign_gist=cache(partial(embedder.foreign_gist, text)),
        )
        yield Search(views, query, wipes, text)
