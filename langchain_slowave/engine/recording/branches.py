"""Which part of a thread survives an edit, a fork or a regeneration.

Each turn records the turn that it follows. A history that was trimmed or summarized still follows
the latest turn, so nothing here depends on which messages are missing from it.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from ...core.ids import new_id
from ...core.records import Entry, Memory
from ...text.facts import split_clauses
from ..changes import retirement, revision
from ..learning import changed_clauses, learned_from
from ..state.scope_state import ScopeState
from ..statements import Named

_START = "start:"
"""What a first turn follows. The rest of the name is shared by the forks of that one start."""


@dataclass(frozen=True)
class Branch:
    follows: str
    abandoned: list[str]
    revived: list[str]
    edited: list[str]


def find_branch(
    state: ScopeState,
    thread_id: str,
    follows: str | None,
    *,
    other_branches: tuple[datetime, datetime] | None,
    has_siblings: bool,
    visible: Set[str],
    request: Sequence[tuple[Memory, bool]],
    edited: Sequence[tuple[Memory, str]],
) -> Branch:
    """Where a new turn stands in its thread.

    Args:
        other_branches: After a fork, the period in which they ran.
        has_siblings: Other agents may have answered the same request.
        visible: The recorded messages that are in the turn's history.
        request: Those of them that it answers, and whether the text of each has been edited.
        edited: The earlier ones that were changed in place, with their new texts.
    """
    messages = state.threads[thread_id].messages if thread_id in state.threads else []
    parents, shared = _parents(messages), []
    if has_siblings and not any(is_edited for _, is_edited in request):
        shared, request = [message for message, _ in request], []
    if follows is None:
        starts = (m.follows for m in reversed(messages) if (m.follows or "").startswith(_START))
        is_a_fork = bool(other_branches or request)
        follows = (is_a_fork and next(starts, None)) or f"{_START}{new_id('evt')}"
    ours = set(_ancestry(parents, follows))
    revived = [m for m in messages if m.id in visible and m.id in state.corrections.abandoned]
    if not revived:
        shared += [m for m in messages if not ours.isdisjoint(state.sessions_of.get(m.id, ()))]
    # Agents that answered one request side by side are not branches of each other.
    siblings = {turn for message in shared for turn in state.sessions_of.get(message.id, ())}
    others = _descendants(parents, ours) - ours - siblings
    gone = [
        m for m in messages if m.session_id in others and ours.isdisjoint(state.sessions_of[m.id])
    ]
    if other_branches:  # A nested agent has no state that says which turn it follows.
        gone += [m for m in messages if other_branches[0] < m.created_at < other_branches[1]]
    if request:
        gone += [m for m in messages if m.created_at > request[-1][0].created_at]
    # A regenerated turn has several replies, and going back to one leaves the others.
    turns = {m.session_id for m in revived if m.role == "ai"}
    gone += [m for m in messages if m.role == "ai" and m.session_id in turns]
    gone = [message for message in gone if message.id not in visible]
    unsaid = [*gone, *(message for message, is_edited in request if is_edited)]
    return Branch(
        follows,
        [
            one.id
            for one in [*gone, *_claims_from(state, unsaid), *_outdated(state, edited)]
            if not state.memories[one.id].retired
        ],
        [one.id for one in [*revived, *_claims_from(state, revived)]],
        [message.message_key or "" for message, _ in edited],
    )


def left_by_regeneration(state: ScopeState, session_id: str, kept: Set[str]) -> list[str]:
    """A session that ends again with another reply leaves its first one, and all that followed."""
    replies = [m for m in state.written_in(session_id) if m.role == "ai" and m.id not in kept]
    if not replies or all(reply.retired for reply in replies):
        return []
    messages = state.threads[replies[0].thread_id or ""].messages
    later = _descendants(_parents(messages), {session_id}) - {session_id}
    gone = [*replies, *(m for m in messages if m.session_id in later and m.id not in kept)]
    return [one.id for one in [*gone, *_claims_from(state, gone)]]


def branch_entries(
    state: ScopeState, abandoned: Iterable[str], revived: Iterable[str]
) -> Iterator[Entry]:
    for memory in filter(None, map(state.memories.get, dict.fromkeys(abandoned))):
        if not memory.retired:
            yield retirement(state, Named(memory), cause="fork")
            # A correction that was made on the abandoned branch goes with it.
            if (old := state.memories.get(memory.replaces or "")) and old.retired:
                yield from filter(None, [revision(state, old, {}, revived=True)])
    for memory in filter(None, map(state.memories.get, dict.fromkeys(revived))):
        if memory.id in state.corrections.abandoned:
            yield from filter(None, [revision(state, memory, {}, revived=True)])
            if old := state.memories.get(memory.replaces or ""):
                yield retirement(state, Named(old), memory.id)


def _outdated(state: ScopeState, edited: Sequence[tuple[Memory, str]]) -> Iterator[Memory]:
    """What the model stored from these messages, unless a clause that is left states it."""
    for message, text in edited:
        changed = changed_clauses(message.content, text)
        kept = [span for span in split_clauses(message.content) if span not in changed]
        standing = {claim.id for claim in learned_from(state, None, message, kept)}
        standing -= {claim.id for claim in learned_from(state, None, message, changed)}
        yield from (c for c in _claims_from(state, [message]) if changed and c.id not in standing)


def _parents(messages: Sequence[Memory]) -> dict[str, str]:
    return {m.session_id: m.follows for m in messages if m.session_id and m.follows}


def _ancestry(parents: dict[str, str], turn: str | None) -> Iterator[str]:
    for _ in range(len(parents) + 1):  # Bounded, since an import may hold a loop.
        if turn is None:
            return
        yield turn
        turn = parents.get(turn)


def _descendants(parents: dict[str, str], turns: Set[str]) -> set[str]:
    found = set(turns)
    for turn, parent in parents.items():  # A turn is recorded after the one that it follows.
        if parent in found:
            found.add(turn)
    return found


def _claims_from(state: ScopeState, messages: Sequence[Memory]) -> list[Memory]:
    """What the model stored in the turns of these messages of the user's, and in no other."""
    turns = {turn for m in messages if m.is_said for turn in state.sessions_of.get(m.id, ())}
    written = (one for turn in turns for one in state.written_in(turn))
    stored = (one for one in written if one.is_claim and one.source_kind == "agent")
    return [claim for claim in stored if turns.issuperset(state.sessions_of[claim.id])]
