"""`forget` and `forget_where`: erasing memories, with what is linked to them and their copies."""

import json
from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, Field

from ...core.errors import ForbiddenError, InvalidInputError
from ...core.limits import MAX_FORGOTTEN_BY_TOOL
from ...core.records import Entry, Memory
from ...core.requests import Source
from ...core.results import Forgotten
from ...core.validation import (
    Label,
    MemoryTypes,
    Moment,
    OptionalLabel,
    Scope,
    Text,
    ThreadId,
    checked,
)
from ...text.facts import Fact
from ...text.sentences import split_sentences
from ...text.values import value_text
from ...text.words import find_words
from ..erasure.carrying_out import carry_out
from ..erasure.in_flight import erasures_during
from ..erasure.order import Order
from ..sessions import Session, require_session
from ..state.scope_state import ScopeState
from ..statements import Named, find_named
from ..workspace import Workspace

_Ids = Annotated[
    list[Label],
    BeforeValidator(lambda ids: [ids] if isinstance(ids, str) else ids),
    Field(min_length=1),
]


@checked
def forget(
    workspace: Workspace,
    memory_id: _Ids,
    *,
    scope: Scope,
    dry_run: bool,
    session_id: OptionalLabel,
    source: Source | None,
) -> Forgotten:
    ids = list(dict.fromkeys(memory_id))
    by_tool = source is not None and source.source_kind == "agent"
    if by_tool and session_id is None:
        raise InvalidInputError(
            "No session is open. Call slowave_activate, then send ids that the session was shown."
        )
    session = require_session(workspace, scope, session_id) if session_id else None

    def decide(state: ScopeState) -> Order:
        order = Order(state, workspace.embedder, by_tool=by_tool)
        targets = [find_named(state, one) for one in ids]
        if by_tool and session:
            _check_authority(state, session, dict(zip(ids, targets, strict=True)))
        for named in targets:
            order.forget(named)
        order.finish()
        return order

    return carry_out(
        workspace, scope, decide, dry_run=dry_run, session_id=session_id, named=len(ids)
    )


@checked
def forget_where(
    workspace: Workspace,
    *,
    scope: Scope,
    containing: Text | None,
    thread_id: ThreadId | None,
    before: Moment | None,
    types: MemoryTypes,
    dry_run: bool,
) -> Forgotten:
    if (containing, thread_id, before, types) == (None,) * 4:
        raise InvalidInputError(
            "Give containing, thread_id, before or types. To erase a whole scope, use purge."
        )
    if containing is not None and not find_words(containing):
        raise InvalidInputError("containing: must have a word in it")

    def is_picked(entry: Entry) -> bool:
        when = entry.when if isinstance(entry, Memory) else entry.created_at
        return (
            thread_id in (None, getattr(entry, "thread_id", None))
            and (before is None or when < before)
            and (types is None or getattr(entry, "type", None) in types)
        )

    def decide(state: ScopeState) -> Order:
        order = Order(state, workspace.embedder)
        picked = list(filter(is_picked, (state.entries | state.memories).values()))
        for memory in (entry for entry in picked if isinstance(entry, Memory)):
            if containing is not None:
                for named in _holding(memory, Fact.of(containing)):
                    order.forget(named)
            elif memory.is_claim:
                order.forget(Named(memory))
            else:
                order.erase_alone(memory)
        if containing is not None:
            order.forget_phrase(containing, [state.entries[entry.id] for entry in picked])
        order.finish()
        return order

    return carry_out(workspace, scope, decide, dry_run=dry_run, phrase=containing)


def _holding(memory: Memory, phrase: Fact) -> Iterator[Named]:
    """A claim that has the phrase, or the sentences of a message or a summary that do."""
    text = memory.content
    if memory.item and phrase.quotes_in(value_text(json.loads(memory.item.value))):
        yield Named(memory)
    quotes = [] if memory.is_thread_summary else phrase.quotes_in(text)
    for start, end in split_sentences(text) if quotes else ():
        if any(first < end and start < last for first, last in quotes):
            yield Named(
                memory, None if memory.is_claim else (start, start + len(text[start:end].rstrip()))
            )


def _check_authority(state: ScopeState, session: Session, targets: dict[str, Named]) -> None:
    """A model can be talked into things, so it may erase only a little, and only what it saw."""
    seen = session.seen_ids | {memory.id for memory in state.written_in(session.id)}
    for memory_id, named in targets.items():
        if named.memory.source_kind not in ("agent", "conversation"):
            raise ForbiddenError(
                f"The application wrote {memory_id}, so only it can erase it. Tell the user so."
            )
        if memory_id not in seen:
            raise ForbiddenError(
                f"This session was not shown {memory_id}. Find it with slowave_recall first."
            )
    earlier = sum(e.named for e in erasures_during(state, session) if e.session_id == session.id)
    if earlier + len(targets) > MAX_FORGOTTEN_BY_TOOL:
        raise InvalidInputError(
            f"memory_ids is past the limit of {MAX_FORGOTTEN_BY_TOOL} in one turn. "
            "Tell the user what is left, and ask before going on."
        )
