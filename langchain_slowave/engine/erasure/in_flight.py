"""Keeps a turn that began before a `forget` from bringing the fact back when it ends.

The words are gone by then, so each `forget` leaves a shadow in the bookkeeping: its links, and
16 bits of the hash of each word.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import takewhile

from pydantic import TypeAdapter

from ...core.ids import new_id
from ...core.records import Entry, Erasure, Memory
from ...core.scopes import scope_key
from ...storage.sessions.note import Note
from ...text import english
from ...text.facts import Fact, cut_tidily, split_clauses, wording_keys
from ...text.sentences import Span, split_sentences
from ..sessions import Session
from ..state.scope_state import ScopeState
from ..workspace import Workspace
from .losses import Editor, Loss, with_text

_SHADOW_BITS = 0xFFFF
_MOST_WORDS = 200
_MOST_LOSSES = 300
"""These keep a shadow within one request. Past them, a turn is still judged by its links."""

_LOSS = TypeAdapter(Loss)


def leave_shadow(
    workspace: Workspace, scope: str, erasure: Erasure, losses: Sequence[Loss]
) -> None:
    newest = sorted(losses, key=lambda loss: loss.since)[-_MOST_LOSSES:]
    bodies = (_LOSS.dump_json(_blurred(loss)).decode() for loss in newest)
    key, now = scope_key(scope), time.time()
    workspace.store.bookkeeping.add_now(
        [Note(f"{erasure.id}:{at}", key, erasure.id, now, body) for at, body in enumerate(bodies)]
    )


def erasures_during(state: ScopeState, session: Session) -> list[Erasure]:
    ids = takewhile(lambda one: one != session.start.last_erasure, reversed(state.erasures))
    return [entry for entry in map(state.entries.get, ids) if isinstance(entry, Erasure)]


def without_forgotten(
    workspace: Workspace, state: ScopeState, session: Session, entries: list[Entry]
) -> list[Entry]:
    """A session's new entries, as they would be had they been written before the forgetting."""
    shadows = list(_shadows(workspace, state, session))
    if not shadows:
        return entries
    new = {entry.id: entry for entry in entries if isinstance(entry, Memory)}
    threads = frozenset(filter(None, (memory.thread_id for memory in new.values())))
    losses = [
        replace(
            loss, threads=threads, sessions=loss.sessions | ({session.id} if ordered else set())
        )
        for loss, ordered in shadows
    ]
    editor = Editor(losses, (state.memories | new).get)
    kept, changed = [], []
    for entry in entries:
        edited: Entry | None = entry
        if isinstance(entry, Memory) and entry.role == "human":
            spans = [span for pair in shadows for span in _said(entry.content, session, *pair)]
            edited = with_text(entry, cut_tidily(entry.content, spans))
        edited = edited and editor.edit(edited)
        kept += [edited] if edited else []
        if edited != entry and isinstance(entry, Memory) and entry.message_key:
            changed.append(entry.message_key)
    if changed:
        kept.append(
            Erasure(id=new_id("evt"), created_at=datetime.now(UTC), message_keys=tuple(changed))
        )
    return kept


def was_just_forgotten(
    workspace: Workspace, state: ScopeState, session: Session, text: str
) -> bool:
    losses = (loss for loss, _ in _shadows(workspace, state, session))
    return any(loss.fact.wording == wording_keys(text, loss.fact.bits) for loss in losses)


def _shadows(
    workspace: Workspace, state: ScopeState, session: Session
) -> Iterator[tuple[Loss, bool]]:
    """Each loss since the session began, and whether the session itself ordered it."""
    for erasure in erasures_during(state, session):
        for note in workspace.store.bookkeeping.about(erasure.id)[0]:
            yield _LOSS.validate_json(note.body), erasure.session_id == session.id


def _said(text: str, session: Session, loss: Loss, ordered: bool) -> Iterator[Span]:
    """Where the user's message states the fact, or asks for it to be forgotten."""
    if loss.kind == "claim" and session.id in loss.sessions:
        yield from loss.fact.locate(text)
    for start, end in split_sentences(text):
        sentence = text[start:end]
        asks = english.ASKS_TO_FORGET.search(sentence)
        found = loss.fact.locate(sentence) if asks or ordered else []
        if found or (asks and ordered):
            # The request runs up to the end of the clause that names the fact.
            last = max([span[1] for span in found] or [asks.end() if asks else 0])
            yield start, start + next(stop for _, stop in split_clauses(sentence) if stop >= last)


def _blurred(loss: Loss) -> Loss:
    fact = loss.fact
    words = (word._replace(key=word.key & _SHADOW_BITS) for word in fact.words[:_MOST_WORDS])
    return replace(
        loss,
        fact=Fact(tuple(words), _blurred_keys(fact.wording), _SHADOW_BITS),
        question=_blurred_keys(loss.question),
        sessions=frozenset(sorted(loss.sessions)[-_MOST_WORDS:]),
        threads=frozenset(),
    )


def _blurred_keys(keys: Sequence[int]) -> tuple[int, ...]:
    return tuple(key & _SHADOW_BITS for key in keys[:_MOST_WORDS])
