"""Turns an order to forget into writes, and says what they changed."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from ...core.ids import new_id
from ...core.records import Assessment, Entry, Erasure, Procedure, Retirement, Revision, quotes_of
from ...core.results import Forgetting, Forgotten
from ...core.scopes import scope_key
from ...reading.statements import trace_source
from ...reading.traces import is_current
from ...text.facts import Fact, cut
from ..batches import batches, entry_chars
from ..sessions import note_text
from ..state.scope_state import ScopeState, is_searched
from ..workspace import Workspace
from .in_flight import leave_shadow
from .losses import Editor
from .order import Order

_KINDS = {
    Procedure: "procedure",
    Assessment: "feedback",
    Revision: "history",
    Retirement: "history",
}


@dataclass
class _Step:
    """One transaction. Nearly every order needs only one."""

    entries: list[Entry]
    changes: list[Forgetting]
    is_last: bool


def carry_out(
    workspace: Workspace,
    scope: str,
    decide: Callable[[ScopeState], Order],
    *,
    dry_run: bool,
    session_id: str | None = None,
    named: int = 0,
    phrase: str | None = None,
) -> Forgotten:
    """`decide` gives the order for a state. `phrase` is also cut from sessions' contexts."""
    with workspace.reading(scope) as (view,):
        order, decided_on = decide(view.state), view.state.entries.copy()
        changes = list(_changes(view.state, order.named | order.others))
    if not (dry_run or changes) and view.log.has_garbage:
        with workspace.store.backend.erasing():
            view.sweep()
    if dry_run or not changes:
        return _result(changes, dry_run)

    erasure = Erasure(
        id=new_id("evt"), created_at=datetime.now(UTC), session_id=session_id, named=named
    )
    leave_shadow(workspace, scope, erasure, order.losses)
    workspace.store.bookkeeping.redact(scope_key(scope), partial(_redacted, order.editor(), phrase))

    def plan(state: ScopeState) -> tuple[list[Entry], _Step]:
        step = _next_step(state, order if state.entries == decided_on else decide(state), erasure)
        return step.entries, step

    steps: list[_Step] = []
    with workspace.store.backend.erasing():
        while not (steps and steps[-1].is_last):
            steps.append(workspace.write(scope, plan))
        _erase_from_staged_copy(workspace, scope, steps)
    return _result([change for step in reversed(steps) for change in step.changes], dry_run)


def _next_step(state: ScopeState, order: Order, erasure: Erasure) -> _Step:
    """What was named goes last, so that an interrupted call can be made again."""
    fates = order.others | order.named
    edits = [entry for entry in fates.values() if entry is not None]
    first = next(batches(edits, entry_chars), [])
    is_last = len(first) == len(edits)
    if is_last:
        fates = order.named | order.others
    else:
        fates = {key: None for key, fate in order.others.items() if fate is None}
        fates |= {entry.id: entry for entry in first}
        erasure = Erasure(id=new_id("evt"), created_at=erasure.created_at)
    gone = [entry_id for entry_id, fate in fates.items() if fate is None]
    history = [event for entry_id in gone for event in state.history.get(entry_id, ())]
    messages = filter(None, map(state.memories.get, fates))
    erasure = replace(
        erasure,
        targets=(*gone, *(event.id for event in history)),
        message_keys=tuple(message.message_key for message in messages if message.message_key),
    )
    rewritten = {entry.id: entry for entry in _rewritten(state, fates, first)}
    kept = [entry for entry in rewritten.values() if entry.id not in erasure.targets]
    return _Step([*kept, erasure], list(_changes(state, fates)), is_last)


def _rewritten(
    state: ScopeState, fates: dict[str, Entry | None], edits: list[Entry]
) -> Iterator[Entry]:
    for entry in edits:
        if isinstance(entry, Revision | Retirement):
            # An edited event moves to the end of the log, so its fellows must move with it.
            events = (e for e in state.history[entry.target] if not isinstance(e, Assessment))
            yield from (fates.get(event.id) or event for event in events)
        else:
            yield replace(entry, trace=b"") if is_searched(entry) else entry
    # A short answer was traced together with its question.
    for message in map(state.memories.__getitem__, state.messages.values()):
        if message.role == "human" and message.previous in fates and message.id not in fates:
            source = trace_source(message, state.memories.get)
            if source.question and is_current(message.trace):
                yield replace(state.entries[message.id], trace=b"")


def _changes(state: ScopeState, fates: dict[str, Entry | None]) -> Iterator[Forgetting]:
    for entry_id, fate in fates.items():
        entry, memory = state.entries[entry_id], state.memories.get(entry_id)
        yield Forgetting(
            id=entry_id,
            type=memory.type if memory else _KINDS[type(entry)],
            role=memory.role if memory else None,
            before="\n".join(quotes_of(memory if memory and fate is None else entry)),
            after="\n".join(quotes_of(fate)) if fate else None,
        )


def _result(changes: list[Forgetting], dry_run: bool) -> Forgotten:
    return Forgotten(
        erased=[change.id for change in changes if change.after is None],
        edited=[change.id for change in changes if change.after is not None],
        changes=changes,
        dry_run=dry_run,
    )


def _redacted(editor: Editor, phrase: str | None, note: str) -> str:
    def without(text: str) -> str:
        text = editor.without_quotes(text)
        return cut(text, Fact.of(phrase).quotes_in(text)) if phrase else text

    words = json.loads(note)
    return note_text({name: with_strings_changed(value, without) for name, value in words.items()})


def _erase_from_staged_copy(workspace: Workspace, scope: str, steps: list[_Step]) -> None:
    """An unfinished re-embedding holds a second copy of the scope."""
    store = workspace.store
    if (header := store.catalog.header()) is not None:
        staged = store.log(scope, header.generation + (not header.switching))
        staged.read_new()
        for entry in (entry for step in steps for entry in step.entries):
            staged.condemn(entry.targets if isinstance(entry, Erasure) else [entry.id])
        staged.sweep()


def with_strings_changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): with_strings_changed(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_strings_changed(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
