"""`activate`: opening a session with the working set for a task."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from ...block.offers import Offer
from ...core.errors import InvalidInputError
from ...core.ids import is_continuity_id, new_continuity_id
from ...core.results import Activation, MemoryView, ScopeWarning
from ...core.validation import (
    OptionalJson,
    OptionalLabel,
    OptionalLimit,
    OptionalText,
    OptionalZone,
    Scope,
    Text,
    ThreadId,
    checked,
)
from ..presenting import offer_of, shown_fields
from ..recording.messages import recorded_ids
from ..retrieval.search import Found, Search, searching
from ..sessions import new_session, note_retrieval
from ..state.sections import RULES
from ..state.view import ScopeView
from ..workspace import Workspace


@checked
def activate(
    workspace: Workspace,
    task: Text,
    *,
    scope: Scope,
    initial_goal: OptionalText,
    continuity_id: OptionalLabel,
    task_context: OptionalJson,
    limit: OptionalLimit,
    shared_scopes: Sequence[Scope],
    agent: OptionalLabel,
    thread_id: ThreadId | None,
    visible_message_ids: Sequence[str],
    previous_turn: OptionalText,
    speaker: OptionalLabel,
    timezone: OptionalZone,
) -> Activation:
    conversation = conversation_of(scope, continuity_id, thread_id)
    with searching(
        workspace,
        task,
        scope,
        shared_scopes,
        limit=limit,
        goal=initial_goal,
        context=task_context,
        previous_turn=previous_turn,
        speaker=speaker,
        zone=timezone,
        opens_session=True,
    ) as search:
        search = search.narrowed(
            recorded_ids(search.views[0].state, thread_id, visible_message_ids)
        )
        opening = Opening(workspace, search, conversation, continuity_id is None, agent)
        rules = [
            offer_of(held)
            for view in search.views
            for memory in view.state.sections.memories(RULES)
            if (held := search.current(memory.id))
        ]
        given = opening.found(), initial_goal, task_context, rules
        return opening.activation(*given, task=task, speaker=speaker)


def conversation_of(scope: str, continuity_id: str | None, thread_id: str | None) -> str:
    if continuity_id is not None and not is_continuity_id(continuity_id, scope):
        raise InvalidInputError(
            "continuity_id was not issued for this scope. Leave it out on a conversation's first "
            "call, then send back the one that slowave_activate returned."
        )
    return continuity_id or new_continuity_id(scope, thread_id)


@dataclass(frozen=True)
class Opening:
    """Opens a session on a search."""

    workspace: Workspace
    search: Search
    conversation: str
    may_be_new: bool
    agent: str | None

    @property
    def is_start(self) -> bool:
        return self.may_be_new and self.conversation not in self.search.views[0].state.conversations

    def found(self) -> Found:
        found = self.search.run()
        if self.is_start:
            found.memories += self.search.reinstated(found.memories)
        return found

    def activation(
        self,
        found: Found,
        goal: str | None,
        context: dict[str, Any] | None,
        offered: Sequence[Offer] = (),
        **branch: Any,
    ) -> Activation:
        search, view = self.search, self.search.views[0]
        session = new_session(
            view.scope,
            search.wipes,
            self.conversation,
            self.agent,
            utc_offset=int((search.query.now.utcoffset() or timedelta()).total_seconds()),
            last_erasure=next(reversed(view.state.erasures), None),
            **branch,
        )
        retrieval = search.retrieval(found, offered)
        whole = {memory.memory_id for memory in found.memories if not memory.is_excerpt}
        rules = {o.memory.id: o for o in offered if o.memory.is_rule and o.memory.id not in whole}
        return Activation(
            **vars(found),
            retrieval_id=note_retrieval(self.workspace, session, retrieval, goal, context),
            constraints=[MemoryView(**shown_fields(MemoryView, one)) for one in rules.values()],
            session_id=session.id,
            memory_state="available" if view.state.memories else "cold_start",
            warnings=scope_warnings(view),
            continuity_id=self.conversation,
            continuity_state="started" if self.is_start else "continued",
        )


def scope_warnings(view: ScopeView) -> list[ScopeWarning]:
    return [_fragmentation(view.scope, other) for other in view.log.lookalikes]


def _fragmentation(scope: str, other: str) -> ScopeWarning:
    return ScopeWarning(
        code="scope_fragmentation",
        message=f"The scope {other!r} exists and differs from {scope!r} only by case or "
        "separators. They share nothing, so confirm with the user which one is meant.",
        scope=other,
    )
