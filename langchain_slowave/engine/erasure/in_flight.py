"""Keeps a forgotten fact from coming back, out of a turn under way or a thread's history.

The words are gone by then, so each `forget` leaves a shadow in the bookkeeping: its links, and
16 bits of the hash of each word.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from pydantic import TypeAdapter

from ...core.ids import new_id
from ...core.records import Entry, Erasure, Memory
from ...core.scopes import scope_key
from ...storage.sessions.note import Note
from ...text.facts import MOST_SHADOW_WORDS, SHADOW_BITS, blurred, telling_keys
from ...text.sentences import Span
from ..sessions import Session, shown_in
from ..state.scope_state import ScopeState
from ..workspace import Workspace
from .losses import Editor, Loss, without

_MOST_LOSSES = 300
"""This keeps a shadow within one request."""
_LOSS = TypeAdapter(Loss)


def leave_shadow(workspace: Workspace, scope: str, name: str, losses: Sequence[Loss]) -> None:
    key, notes = scope_key(scope), list[Note]()
    for loss in sorted(losses, key=lambda loss: loss.since)[-_MOST_LOSSES:]:
        context = loss.context and blurred(loss.context)
        sessions = frozenset(sorted(loss.sessions)[-MOST_SHADOW_WORDS:])
        kept = replace(loss, fact=loss.fact.blurred(), context=context, sessions=sessions)
        body = _LOSS.dump_json(kept, exclude={"threads"}).decode()
        notes.append(Note(f"{name}:{len(notes)}", key, name, time.time(), body))
    workspace.store.bookkeeping.add_now(notes)


def erasures_during(state: ScopeState, session: Session) -> list[Erasure]:
    ids = takewhile(lambda one: one != session.start.last_erasure, reversed(state.erasures))
    return [entry for entry in map(state.entries.get, ids) if isinstance(entry, Erasure)]


class Shadows:
    """What was forgotten during a session, or earlier out of what its conversation had seen."""

    def __init__(
        self, workspace: Workspace, state: ScopeState, session: Session | None, talk: str | None
    ) -> None:
        self._state, self._session = state, session
        self._during: list[tuple[Loss, bool]] = []
        """Each with whether the session itself ordered it."""
        self._earlier: list[Loss] = []
        oldest = datetime.now(UTC) - timedelta(workspace.settings.bookkeeping_days)
        entries = (state.entries.get(one) for one in reversed(state.erasures))
        recent = takewhile(lambda one: one is None or one.created_at > oldest, entries)
        erasures = [one for one in recent if isinstance(one, Erasure) and one.shadow]
        seen = {talk, *shown_in(workspace, talk)} if erasures and talk else set()
        during = {one.shadow for one in erasures_during(state, session)} if session else set()
        for erasure in (one for one in erasures if one.shadow == one.id):
            if erasure.id in during or not seen.isdisjoint(erasure.touched):
                notes = workspace.store.bookkeeping.about(erasure.id)[0]
                losses = [_LOSS.validate_json(note.body) for note in notes]
                if session and erasure.id in during:
                    self._during += [(loss, erasure.session_id == session.id) for loss in losses]
                else:
                    self._earlier += self._untold(losses, erasure, talk or "")

    def keep_out(self, entries: list[Entry]) -> list[Entry]:
        """New entries, as they would be had they been written before the forgetting."""
        if not (self._during or self._earlier):
            return entries
        new = {entry.id: entry for entry in entries if isinstance(entry, Memory)}
        threads = frozenset(filter(None, (memory.thread_id for memory in new.values())))
        own = frozenset([self._session.id] if self._session else [])
        losses = [replace(loss, sessions=loss.sessions | own) for loss, by in self._during if by]
        losses += [*(loss for loss, by in self._during if not by), *self._earlier]
        losses = [replace(loss, threads=threads) for loss in losses]
        editor = Editor(losses, lambda one: new.get(one) or self._state.memories.get(one))
        kept, changed = [], []
        for entry in entries:
            edited: Entry | None = entry
            if isinstance(entry, Memory) and entry.is_said:
                edited = without(entry, self.asked_in(entry.content))
            edited = edited and editor.edit(edited)
            kept += [edited] if edited else []
            if edited != entry and isinstance(entry, Memory) and entry.message_key:
                changed.append(entry.message_key)
        frozen = Erasure(id=new_id("evt"), created_at=datetime.now(UTC), message_keys=(*changed,))
        return [*kept, frozen] if changed else kept

    def asked_in(self, text: str) -> list[Span]:
        """Where the user's message in the session states the fact, or asks for it to go."""
        spans = []
        for loss, ordered in self._during:
            if loss.kind == "claim" and self._session and self._session.id in loss.sessions:
                spans += loss.fact.locate(text)
            if ordered and loss.kind not in ("ai", "hint"):
                spans += loss.fact.locate(text, is_request=True)
                if loss.kind == "quote" or not loss.fact.is_short:
                    spans += loss.fact.quotes_in(text)
        return spans

    def has(self, claim: str) -> bool:
        """Whether a model's claim tells what was forgotten."""
        keys = set(telling_keys(claim, SHADOW_BITS))
        losses = [*(loss for loss, _ in self._during), *self._earlier]
        return any(loss.fact.is_told_by(keys) for loss in losses if loss.kind != "ai")

    def _untold(self, losses: list[Loss], erasure: Erasure, talk: str) -> Iterator[Loss]:
        """Without the words that the user has said again since. They are free to."""
        said = set(self._session.start.said if self._session else ())
        ids = self._state.conversations.get(talk, ())
        for one in filter(None, map(self._state.memories.get, ids)):
            is_request = one.session_id and one.session_id == erasure.session_id
            if one.is_said and one.created_at > erasure.created_at and not is_request:
                said.update(telling_keys(one.content, SHADOW_BITS))
        for loss in losses:
            fact = replace(loss.fact, key_words=loss.fact.key_words - said)
            # To ask about Leeds is not to say again that one lives there.
            if fact.key_words or (loss.kind in ("human", "quote") and not fact.is_told_by(said)):
                yield Loss(fact, "ai" if loss.kind == "ai" else "hint", erasure.created_at)
