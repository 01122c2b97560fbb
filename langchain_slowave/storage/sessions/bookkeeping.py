"""Bookkeeping, written behind the caller so that activation never waits for a write."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from typing import Literal

from ...core.errors import SlowaveError
from .note import WIPE, Note
from .tables import NoteTable

logger = logging.getLogger("langchain_slowave")

_FLUSH_DELAY_SECONDS = 0.2
_FLUSH_ATTEMPTS = 10
_PRUNE_EVERY_SECONDS = 3600
_MOST_PENDING = 10_000

Wipe = Literal["all", "text"]


class Bookkeeping:
    def __init__(self, table: NoteTable, keep_seconds: float) -> None:
        self._table = table
        self._keep_seconds = keep_seconds
        self._pending: dict[str, Note] = {}
        self._pending_lock = threading.Lock()
        self._flush_lock = threading.Lock()
        self._writer: threading.Thread | None = None
        self._closing = threading.Event()
        self._next_prune = 0.0

    def add(self, note: Note) -> None:
        """Keep a note, replacing any with its id. It reaches other workers within a moment."""
        with self._pending_lock:
            if len(self._pending) >= _MOST_PENDING:
                del self._pending[next(iter(self._pending))]
            self._pending[note.id] = note
            if self._writer is None:
                # Not a daemon: a program that ends without `close` still saves its last notes.
                self._writer = threading.Thread(
                    target=self._write_behind, name="slowave-bookkeeping", daemon=False
                )
                self._writer.start()

    def about(self, topic: str, scope: str | None = None) -> list[Note]:
        """The topic's notes, oldest first. With a scope, only its own, and its latest `WIPE`."""
        with self._pending_lock:
            pending = [note for note in self._pending.values() if note.topic == topic]
        stored = self._table.about([topic] if scope is None else [topic, _wipe_topic(scope)])
        wipes = [note for note in stored if note.topic != topic]
        notes = {note.id: note for note in [*stored, *_after_wipes(pending, wipes)]}
        oldest = time.time() - self._keep_seconds
        kept = (note for note in notes.values() if note.at > oldest)
        ours = (n for n in kept if scope in (None, n.scope) or (n in wipes and n.body == WIPE))
        return sorted(ours, key=lambda note: note.at)

    def wipe(self, scope: str) -> None:
        """Erase a scope's notes, those that other workers have yet to write included."""
        self.end_sessions(scope)
        self._table.scrub()

    def end_sessions(self, scope: str) -> None:
        """Like `wipe`, but leaves the files as they are."""
        self._table.delete(self._announce(WIPE, scope), scope)

    def add_now(self, notes: list[Note]) -> None:
        """Keep notes that every worker must see once this returns."""
        self._table.put(notes)

    def redact(self, scope: str, redacted: Callable[[str], str]) -> None:
        """Rewrite the text of a scope's notes. Those not yet written lose all their text."""
        self._announce("text", scope)
        notes = self._table.with_text(scope)
        changed = [n._replace(text=text) for n in notes if (text := redacted(n.text)) != n.text]
        self._table.put(changed)
        self._table.scrub()

    def flush(self) -> None:
        with self._flush_lock:
            with self._pending_lock:
                notes = list(self._pending.values())
            if notes:
                self._write(notes)
            with self._pending_lock:
                for note in notes:
                    if self._pending.get(note.id) is note:
                        del self._pending[note.id]

    def close(self) -> None:
        self._closing.set()
        if (writer := self._writer) is not None:
            writer.join()
        self._table.close()

    def _announce(self, wipe: Wipe, scope: str) -> float:
        self.flush()
        now = time.time()
        self._table.put([Note(f"wipe-{wipe}:{scope}", "", _wipe_topic(scope), now, wipe)])
        return now

    def _write(self, notes: list[Note]) -> None:
        topics = list({_wipe_topic(note.scope) for note in notes})
        with self._table.atomic():
            wipes = self._table.about(topics)
            notes = _after_wipes(notes, wipes)
            self._table.put(notes)
            # On a server a wipe can land between the look and the write.
            if late := set(self._table.about(topics)) - set(wipes):
                self._table.put(_after_wipes(notes, late))
                for wipe in late:
                    if wipe.body == WIPE:
                        self._table.delete(wipe.at, wipe.topic.partition(":")[2])
        if (now := time.time()) >= self._next_prune:
            self._table.delete(now - self._keep_seconds)
            self._next_prune = now + min(_PRUNE_EVERY_SECONDS, self._keep_seconds)

    def _write_behind(self) -> None:
        failures = 0
        while True:
            self._closing.wait(_FLUSH_DELAY_SECONDS * (1 + failures))
            try:
                self.flush()
                failures = 0
            except SlowaveError as error:
                logger.warning("Session bookkeeping was not saved: %s", error)
                leaving = self._closing.is_set() or not threading.main_thread().is_alive()
                failures = _FLUSH_ATTEMPTS if leaving else failures + 1
            with self._pending_lock:
                if not self._pending or failures >= _FLUSH_ATTEMPTS:
                    self._writer = None
                    return


def _wipe_topic(scope: str) -> str:
    return f"wipes:{scope}"


def _after_wipes(notes: list[Note], wipes: Iterable[Note]) -> list[Note]:
    for wipe in wipes:
        hit = {n.id for n in notes if n.at <= wipe.at and _wipe_topic(n.scope) == wipe.topic}
        if wipe.body == WIPE:
            notes = [note for note in notes if note.id not in hit]
        else:
            notes = [note._replace(text="") if note.id in hit else note for note in notes]
    return notes
