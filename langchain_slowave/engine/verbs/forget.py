"""`forget`: erasing a memory and its copies."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ...core.errors import NotFoundError
from ...core.ids import new_id
from ...core.records import (
    Assessment,
    Entry,
    Erasure,
    Memory,
    Revision,
    with_quotes_changed,
)
from ...core.results import Forgotten
from ...core.scopes import scope_key
from ...core.validation import Label, Scope, checked
from ..batches import batches
from ..changes import retirement
from ..copies import repeats_of, telling_terms
from ..sessions import note_text
from ..state.scope_state import ScopeState
from ..workspace import Workspace

FORGOTTEN = "[forgotten]"

# Shorter text, like "yes" or "Monday", turns up in places where it is no quotation.
_LEAST_QUOTED_CHARS = 8
_MOST_PATTERN_WORDS = 300

Redact = Callable[[Any], Any]


@checked
def forget(workspace: Workspace, memory_id: Label, *, scope: Scope) -> Forgotten:
    with workspace.reading(scope) as (view,):
        try:
            memory = view.state.memory(memory_id)
        except NotFoundError:
            view.finish_erasing()
            raise
        redact = _redactor(memory)
        doomed = {memory_id, *(copy.id for copy in _repeats(view.state, memory))}
        quoting = [
            entry
            for entry in view.state.entries.values()
            if entry.id not in doomed and _redacted(entry, memory, redact) is not None
        ]
    # The memory goes last, so an interrupted call can be made again.
    workspace.store.bookkeeping.redact(scope_key(scope), lambda t: note_text(redact(json.loads(t))))
    for batch in batches(quoting, lambda entry: 2 * len(entry.content)):
        _rewrite(workspace, scope, [entry.id for entry in batch], memory, redact)
    erased = workspace.write(scope, lambda state: _plan_erasure(state, memory_id), erasing=True)
    _erase_from_staged_copy(workspace, scope, [*erased, *(entry.id for entry in quoting)])
    return Forgotten(erased=[entry_id for entry_id in erased if entry_id.startswith("sch_")])


def _repeats(state: ScopeState, memory: Memory) -> list[Memory]:
    return [] if memory.is_thread_summary else repeats_of(state, memory, exactly=True)


def _plan_erasure(state: ScopeState, memory_id: str) -> tuple[list[Entry], list[str]]:
    memory = state.memory(memory_id)
    gone = [memory, *_repeats(state, memory)]
    ids = [m.id for m in gone] + [event.id for m in gone for event in state.history.get(m.id, ())]
    # Its retirements go with it, so one new one keeps their messages out of retrieval.
    hiding = retirement(state, memory, None)
    hidden_before = (i for e in state.history.get(memory_id, ()) for i in getattr(e, "copies", ()))
    hiding = replace(hiding, copies=tuple(sorted({*hiding.copies, *hidden_before} - set(ids))))
    erasure = Erasure(
        id=new_id("evt"),
        created_at=datetime.now(UTC),
        targets=tuple(ids),
        message_keys=tuple(m.message_key for m in gone if m.message_key),
    )
    return [hiding, erasure] if hiding.copies else [erasure], ids


def _rewrite(
    workspace: Workspace, scope: str, entry_ids: list[str], memory: Memory, redact: Redact
) -> None:
    def plan(state: ScopeState) -> tuple[list[Entry], None]:
        current = filter(None, map(state.entries.get, entry_ids))
        return list(filter(None, (_redacted(entry, memory, redact) for entry in current))), None

    workspace.write(scope, plan)


def _redacted(entry: Entry, memory: Memory, redact: Redact) -> Entry | None:
    """The entry without its quotations of the memory; None if it has none, or is no copy."""
    if isinstance(entry, Memory):
        # Other claims stand on their own, and so does what a person said in another message.
        is_own_word = entry.is_claim or (entry.role == "human" and not memory.is_claim)
        if is_own_word or entry.is_thread_summary:
            return None
    if isinstance(entry, Revision) or (isinstance(entry, Assessment) and entry.target == memory.id):
        return None
    cleaned = with_quotes_changed(entry, redact)
    if cleaned == entry:
        return None
    return cleaned if isinstance(entry, Assessment) else replace(cleaned, trace=b"")


def _redactor(memory: Memory) -> Redact:
    """Removes the memory's text from strings and JSON values, whatever the case or spacing."""
    texts = [] if memory.is_thread_summary else [memory.content, memory.summary or ""]
    quotes = [text.strip().rstrip(".!?。") for text in texts]
    quotes = [q for q in quotes if len(q) >= _LEAST_QUOTED_CHARS and telling_terms(q)]
    # A pattern takes long to compile, so a long text is only looked for as it stands.
    short = [quote.split() for quote in quotes if len(quote.split()) <= _MOST_PATTERN_WORDS]
    patterns = [
        re.compile(r"(?<![a-z0-9])" + r"\s+".join(map(re.escape, words)) + r"(?![a-z0-9])", re.I)
        for words in short
    ]
    long = [quote for quote in quotes if quote.split() not in short]

    def redact(value: Any) -> Any:
        if isinstance(value, dict):
            return {redact(key): redact(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(redact, value))
        if isinstance(value, str):
            for quote in long:
                value = value.replace(quote, FORGOTTEN)
            for pattern in patterns:
                value = pattern.sub(FORGOTTEN, value)
        return value

    return redact


def _erase_from_staged_copy(workspace: Workspace, scope: str, entry_ids: list[str]) -> None:
    """An unfinished re-embedding holds a second copy of the scope."""
    store = workspace.store
    header = store.catalog.header()
    if header is not None:
        staged = store.log(scope, header.generation + (not header.switching))
        staged.read_new()
        staged.condemn(entry_ids)
        if staged.has_garbage:
            with store.backend.erasing():
                staged.sweep()
