"""`forget`: erasing the memories or the words that the caller names."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BeforeValidator

from ...core.errors import ForbiddenError, InvalidInputError
from ...core.limits import MAX_FORGOTTEN_BY_TOOL
from ...core.records import Memory
from ...core.requests import Source
from ...core.results import Forgotten
from ...core.validation import Label, OptionalLabel, OptionalText, Scope, checked
from ...text.facts import Fact, cut, tidied
from ..erasure.carrying_out import carry_out
from ..erasure.in_flight import Shadows, erasures_during
from ..erasure.losses import Loss
from ..erasure.order import Order
from ..experience import is_procedure, without_procedures
from ..sessions import require_session, shown_in
from ..state.scope_state import ScopeState
from ..statements import Named, find_named, statement_ids
from ..workspace import Workspace

_Ids = Annotated[list[Label], BeforeValidator(lambda ids: [ids] if isinstance(ids, str) else ids)]
_BY_MODEL_OR_USER = ("agent", "conversation")


@checked
def forget(
    workspace: Workspace,
    memory_id: _Ids,
    *,
    scope: Scope,
    dry_run: bool,
    quote: OptionalText,
    session_id: OptionalLabel,
    source: Source | None,
) -> Forgotten:
    ids, words = list(dict.fromkeys(memory_id)), Fact.of(quote or "")
    by_tool = source is not None and source.source_kind == "agent"
    if not (words.wording if quote else ids):
        raise InvalidInputError("Give at least one memory id, or a quote with a word in it.")
    if (by_tool or quote) and session_id is None:
        raise InvalidInputError(
            "No session is open. Call slowave_activate, then send what this conversation has seen."
        )
    session = require_session(workspace, scope, session_id) if session_id else None
    talk = (session and session.continuity_id) or ""
    shown = shown_in(workspace, talk) | session.seen_ids if session else set()
    targets: list[Named] = []
    with workspace.state(scope) as state:
        reach = shown.union(state.conversations.get(talk, ()))
        procedures = [one for one in ids if is_procedure(state, one)]
        for one in procedures if by_tool else ():
            commit = state.commit_of(getattr(state.entries.get(one), "session_id", ""))
            _check_authority(one, commit, reach)
        for one in (one for one in ids if one not in procedures):
            targets.append(named := find_named(state, one))
            if by_tool:
                _check_authority(one, named.memory, reach)
        quoted = _quoted(state, words, reach, by_tool) if quote else []

    def decide(state: ScopeState) -> Order:
        order = Order(state, workspace.embedder, by_tool=by_tool)
        order.named |= without_procedures(state, procedures)
        for named in targets:
            if (now := state.memories.get(named.memory.id)) and named.span is None:
                order.forget(now)
            elif now and named.span and now.content == named.memory.content:
                order.forget(now, [named.span])
            elif now and (found := Fact.of(named.text).quotes_in(now.content)):
                order.forget(now, found)
        for memory in filter(None, map(state.memories.get, quoted)):
            if found := words.quotes_in(memory.content):
                order.forget(memory, found)
        if quote:  # The words may be in the turn that is under way, and nowhere else.
            order.unfollowed.append(Loss(words, "quote", datetime.now(UTC)))
        order.finish()
        return order

    def count(state: ScopeState) -> int:
        number = len(ids) + (max(len(quoted), 1) if quote else 0)
        during = erasures_during(state, session) if by_tool and session else []
        earlier = sum(one.named for one in during if one.session_id == session_id)
        if by_tool and earlier + number > MAX_FORGOTTEN_BY_TOOL:
            raise InvalidInputError(
                f"This is past the limit of {MAX_FORGOTTEN_BY_TOOL} memories in one turn. Quote "
                "more exactly, or tell the user what is left and ask before going on."
            )
        return number

    return carry_out(workspace, scope, decide, dry_run=dry_run, session=session, count=count)


def left_of_request(workspace: Workspace, scope: str, session_id: str, text: str) -> str:
    """What will be recorded of the user's message, after what its turn has forgotten."""
    session = require_session(workspace, scope, session_id)
    with workspace.state(scope) as state:
        return tidied(cut(text, Shadows(workspace, state, session, None).asked_in(text)))


def _quoted(state: ScopeState, words: Fact, reach: set[str], by_tool: bool) -> list[str]:
    """The user's messages and the claims that have the words, and that the conversation saw."""
    reach = reach | {message for one, message in statement_ids(state) if one in reach}
    seen = (memory for memory in state.memories.values() if memory.id in reach)
    told = (one for one in seen if (one.is_said or one.is_claim) and words.quotes_in(one.content))
    return [one.id for one in told if one.source_kind in _BY_MODEL_OR_USER or not by_tool]


def _check_authority(memory_id: str, memory: Memory | None, reach: set[str]) -> None:
    """A model can be talked into things, so it may erase only what its conversation has seen."""
    if memory and memory.source_kind not in _BY_MODEL_OR_USER:
        raise ForbiddenError(
            f"The application wrote {memory_id}, so only it can erase it. Tell the user so."
        )
    if reach.isdisjoint([memory_id, memory and memory.id]):
        raise ForbiddenError(
            f"This conversation was not shown {memory_id}. Find it with slowave_recall first."
        )
