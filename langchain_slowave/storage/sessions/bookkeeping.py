"""Bookkeeping, written behind the caller so that activation never waits for a write."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...core.errors import SlowaveError
from .note import Note, Wipes
from .tables import NoteTable

logger = logging.getLogger("langchain_slowave")

_FLUSH_DELAY_SECONDS = 0.2
_RETRY_SECONDS = 1.0
_PRUNE_EVERY_SECONDS = 3600
_MOST_PENDING = 10_000
_TOKEN_STEP = 0.001
_PURGE, _FORGET = "all", "text"
"""The bodies of the notes that announce a wipe."""


class _Pending(NamedTuple):
    note: Note
    after: Wipes
    """Those that had happened when its maker looked at the scope."""


class Bookkeeping:
    def __init__(self, table: NoteTable, keep_seconds: float) -> None:
        self._table = table
        self._keep_seconds = keep_seconds
        self._pending: dict[str, _Pending] = {}
        self._pending_lock = threading.Lock()
        self._flush_lock = threading.Lock()
        self._writer: threading.Thread | None = None
        self._closing = threading.Event()
        self._next_prune = 0.0

    def add(self, note: Note, after: Wipes) -> None:
        """Keep a note, replacing any with its id. It reaches other workers within a moment."""
        with self._pending_lock:
            if len(self._pending) >= _MOST_PENDING:
                del self._pending[next(iter(self._pending))]
            self._pending[note.id] = _Pending(note, after)
            if self._writer is not None or self._try_start_writer():
                return
        self._try_flush()

    def add_now(self, notes: list[Note]) -> None:
        """Keep notes that every worker must see once this returns."""
        self._table.put(notes)

    def wipes(self, scope: str) -> Wipes:
        return _wipes_of(scope, self._table.about([_wipe_topic(scope)]))

    def about(self, topic: str, scope: str | None = None) -> tuple[list[Note], Wipes]:
        """The topic's notes, oldest first. With a scope, only its own, and its wipes."""
        with self._pending_lock:
            pending = [one for one in self._pending.values() if one.note.topic == topic]
        stored = self._table.about([topic] if scope is None else [topic, _wipe_topic(scope)])
        notes = {note.id: note for note in [*stored, *_surviving(pending, stored)]}.values()
        oldest = time.time() - self._keep_seconds
        kept = (n for n in notes if n.topic == topic and n.at > oldest and scope in (None, n.scope))
        return sorted(kept, key=lambda note: note.at), _wipes_of(scope or "", stored)

    def end_sessions(self, scope: str) -> None:
        """Delete a scope's notes, those that other workers have yet to write included."""
        with self._table.atomic():
            self._announce(_PURGE, scope)
            self._table.delete_scope(scope)

    def redact(self, scope: str, redacted: Callable[[str], str]) -> None:
        """Rewrite the text of a scope's notes. Those not yet written lose all their text."""
        self.flush()
        with self._table.atomic():
            self._announce(_FORGET, scope)
            notes = self._table.with_text(scope)
            self._table.put(
                [n._replace(text=text) for n in notes if (text := redacted(n.text)) != n.text]
            )
        self.scrub()

    def scrub(self) -> None:
        self._table.scrub()

    def flush(self) -> None:
        with self._flush_lock:
            with self._pending_lock:
                pending = list(self._pending.values())
            if pending:
                self._write(pending)
            with self._pending_lock:
                for one in pending:
                    if self._pending.get(one.note.id) is one:
                        del self._pending[one.note.id]

    def close(self) -> None:
        self._closing.set()
        if (writer := self._writer) is not None:
            writer.join()
        else:
            self._try_flush()
        self._table.close()

    def _announce(self, wipe: str, scope: str) -> None:
        token = max(time.time(), max(self.wipes(scope)) + _TOKEN_STEP)
        self._table.put([Note(f"wipe-{wipe}:{scope}", "", _wipe_topic(scope), token, wipe)])

    def _write(self, pending: list[_Pending]) -> None:
        topics = list({_wipe_topic(one.note.scope) for one in pending})
        with self._table.atomic():
            notes = list(_surviving(pending, self._table.about(topics)))
            self._table.put(notes)
            # On a server a wipe can land between the look and the write.
            if (left := list(_surviving(pending, self._table.about(topics)))) != notes:
                self._table.put(left)
                self._table.delete({note.id for note in notes} - {note.id for note in left})
        if time.monotonic() >= self._next_prune:
            self._table.delete_before(time.time() - self._keep_seconds)
            self._next_prune = time.monotonic() + min(_PRUNE_EVERY_SECONDS, self._keep_seconds)

    def _try_start_writer(self) -> bool:
        # Not a daemon: a program that ends without `close` still saves its last notes.
        writer = threading.Thread(target=self._write_behind, name="slowave-sessions", daemon=False)
        try:
            writer.start()
        except RuntimeError:  # Python 3.12 starts no threads once the main one has ended.
            return False
        self._writer = writer
        return True

    def _try_flush(self, *, quietly: bool = False) -> bool:
        try:
            self.flush()
        except SlowaveError as error:
            if not quietly:
                logger.warning("Session bookkeeping was not saved: %s", error)
            return False
        return True

    def _write_behind(self) -> None:
        """It outlasts an outage, but keeps neither `close` nor the program's end waiting."""
        failures = 0
        while True:
            self._closing.wait(_RETRY_SECONDS if failures else _FLUSH_DELAY_SECONDS)
            is_leaving = self._closing.is_set() or not threading.main_thread().is_alive()
            is_saved = self._try_flush(quietly=bool(failures) and not is_leaving)
            failures = 0 if is_saved else failures + 1
            with self._pending_lock:
                if not self._pending or (failures and is_leaving):
                    self._writer = None
                    return


def _wipe_topic(scope: str) -> str:
    return f"wipes:{scope}"


def _wipes_of(scope: str, stored: Iterable[Note]) -> Wipes:
    tokens = {note.body: note.at for note in stored if note.topic == _wipe_topic(scope)}
    return Wipes(tokens.get(_PURGE, 0), tokens.get(_FORGET, 0))


def _surviving(pending: list[_Pending], stored: list[Note]) -> Iterator[Note]:
    """The notes, less what a wipe that their makers had not seen takes."""
    wipes = {scope: _wipes_of(scope, stored) for scope in {one.note.scope for one in pending}}
    for note, after in pending:
        latest = wipes[note.scope]
        if latest.purge in (0, after.purge):
            yield note if latest.forget in (0, after.forget) else note._replace(text="")
