"""Turns an order to forget into writes, and says what they changed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from ...core.ids import new_id
from ...core.records import Assessment, Entry, Erasure, Procedure, Retirement, Revision, quotes_of
from ...core.results import Forgetting, Forgotten
from ...reading.statements import trace_source
from ...reading.traces import is_current
from ...text.facts import Fact, cut
from ..batches import batches, entry_chars
from ..sessions import Session, redact_sessions
from ..state.scope_state import ScopeState, is_searched
from ..workspace import Workspace
from .in_flight import leave_shadow
from .order import Order
from .rewriting import try_rewrite

_KINDS = {Procedure: "procedure", Assessment: "feedback"}


def carry_out(
    workspace: Workspace,
    scope: str,
    decide: Callable[[ScopeState], Order],
    *,
    dry_run: bool,
    session: Session | None = None,
    count: Callable[[ScopeState], int] = lambda _: 0,
    phrase: Fact | None = None,
) -> Forgotten:
    """`count` says how much was named, or refuses. `phrase` is also cut from sessions' contexts."""

    def decided(earlier: Order | None = None) -> Order:
        # It is decided on a copy, so that the scope is free meanwhile.
        with workspace.reading(scope) as (view,):
            entries = list(view.state.entries.values())
        if earlier and [e for e in entries if e is not mark] == [*earlier.state.entries.values()]:
            return earlier
        (state := ScopeState()).apply(entries)
        return decide(state)

    order, name = decided(), new_id("evt")
    count(order.state)
    if dry_run or not (order.named or order.unfollowed):
        with workspace.reading(scope) as (view,):
            has_garbage = view.log.has_garbage
        if has_garbage and not dry_run:
            with workspace.store.backend.erasing():
                view.sweep()
        return _result(order, dry_run)

    def marked(state: ScopeState) -> tuple[list[Entry], Erasure]:
        own = {"session_id": session and session.id, "named": count(state), "touched": touched}
        mark = Erasure(id=name, created_at=datetime.now(UTC), shadow=name, **own)  # type: ignore[arg-type]
        return [mark], mark

    # Turns that end after the mark mind the shadow. One that ended before it is in the order.
    fates, state = order.named | order.others, order.state
    held = (one for key in fates for one in (state.entries[key], *state.history.get(key, ())))
    talks = (getattr(one, "continuity_id", None) for one in (*held, session))
    touched = (*fates, *filter(None, set(talks)))
    leave_shadow(workspace, scope, name, [*order.unfollowed, *order.losses])
    mark, editor = workspace.write(scope, marked), order.editor()
    quotes = phrase.quotes_in if phrase else lambda _: []
    redact_sessions(workspace, scope, lambda text: editor.without_quotes(cut(text, quotes(text))))
    while not _try_to_write(workspace, scope, order := decided(order), name):
        pass
    return _result(order, dry_run)


def _try_to_write(workspace: Workspace, scope: str, order: Order, shadow: str) -> bool:
    """What was named goes last, so that an interrupted call can be made again."""
    seen, fates = order.state.entries, order.others | order.named
    edits = list({entry.id: entry for entry in _rewritten(order.state, fates)}.values())
    *ahead, last = list(batches(edits, entry_chars)) or [[]]
    ids = [key for key, fate in fates.items() if fate is None]

    def erasure(state: ScopeState, gone: list[str]) -> Erasure:
        history = (event.id for key in gone for event in state.history.get(key, ()))
        keys = filter(None, (getattr(seen[key], "message_key", None) for key in fates))
        erasure = Erasure(id=new_id("evt"), created_at=datetime.now(UTC), shadow=shadow)
        return replace(erasure, targets=(*gone, *history), message_keys=tuple(keys))

    def finish(state: ScopeState) -> tuple[list[Entry], bool]:
        is_same = all(state.entries.get(entry.id) == seen[entry.id] for entry in last)
        return [*last, erasure(state, ids)] if is_same and state.entries else [], is_same

    with workspace.store.backend.erasing():
        if ahead:
            ahead.insert(0, [erasure(order.state, [key for key in ids if key in order.others])])
        is_ahead_written = try_rewrite(workspace, scope, ahead, seen, fates)
        if not (is_ahead_written and workspace.write(scope, finish)):
            return False
        # An unfinished re-embedding holds a second copy of the scope.
        if (header := workspace.store.catalog.header()) is not None:
            staged = workspace.store.log(scope, header.generation + (not header.switching))
            staged.read_new()
            staged.condemn([*erasure(order.state, ids).targets, *(entry.id for entry in edits)])
            staged.sweep()
    return True


def _rewritten(state: ScopeState, fates: dict[str, Entry | None]) -> Iterator[Entry]:
    for entry in filter(None, fates.values()):
        if fates.get(getattr(entry, "target", ""), entry) is None:
            continue
        if isinstance(entry, Revision | Retirement):
            # An edited event moves to the end of the log, so its fellows must move with it.
            events = (e for e in state.history[entry.target] if not isinstance(e, Assessment))
            yield from filter(None, (fates.get(event.id, event) for event in events))
        else:
            yield replace(entry, trace=b"") if is_searched(entry) else entry
    # A short answer was traced together with its question.
    for message in map(state.memories.__getitem__, state.messages.values()):
        if message.role == "human" and message.previous in fates and message.id not in fates:
            source = trace_source(message, state.memories.get)
            if source.question and is_current(message.trace):
                yield replace(state.entries[message.id], trace=b"")


def _result(order: Order, dry_run: bool) -> Forgotten:
    changes = []
    for key, fate in (order.named | order.others).items():
        entry, memory = order.state.entries[key], order.state.memories.get(key)
        before = "\n".join(quotes_of(memory if memory and fate is None else entry))
        kind = memory.type if memory else _KINDS.get(type(entry), "history")
        role, after = memory.role if memory else None, "\n".join(quotes_of(fate)) if fate else None
        changes.append(Forgetting(id=key, type=kind, role=role, before=before, after=after))
    erased = [change.id for change in changes if change.after is None]
    edited = [change.id for change in changes if change.after is not None]
    return Forgotten(erased=erased, edited=edited, changes=changes, dry_run=dry_run)
