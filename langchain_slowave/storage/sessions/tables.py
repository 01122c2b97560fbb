"""Where bookkeeping is kept. It is not memory, so it stays out of the scopes' collections."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from operator import methodcaller
from pathlib import Path
from typing import Any, Protocol

from chromadb.api.models.Collection import Collection

from ...core.errors import UnavailableError
from ...core.header import FORMAT_VERSION
from ..chroma.backend import Backend, CollectionGone, T, translated_errors
from ..chroma.files import COLLECTION_PREFIX
from ..format import PAGE, VALUE_BYTES, cut_text, join_values, pages
from .note import Note

NOTES_COLLECTION = f"{COLLECTION_PREFIX}sessions"
_CHECKPOINT_POLL_SECONDS = 0.01
_TEXT_KEYS = tuple(f"text{n}" for n in range(27))


class NoteTable(Protocol):
    def atomic(self) -> AbstractContextManager[None]: ...
    def put(self, notes: Sequence[Note]) -> None: ...
    def about(self, topics: Sequence[str]) -> list[Note]: ...
    def with_text(self, scope: str) -> list[Note]: ...
    def delete(self, before: float, scope: str | None = None) -> None: ...
    def scrub(self) -> None: ...
    def close(self) -> None: ...


class SqliteNotes:
    """Beside an embedded Chroma, where a write must not make other processes reopen it."""

    def __init__(self, path: Path, timeout: float) -> None:
        self._lock = threading.RLock()
        self._timeout = timeout
        with translated_errors():
            self._database = sqlite3.connect(
                path, timeout=timeout, isolation_level=None, check_same_thread=False
            )
            self._database.executescript(
                """
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS notes
                    (id TEXT PRIMARY KEY, scope, topic, at, body, text);
                CREATE INDEX IF NOT EXISTS by_topic ON notes (topic);
                CREATE INDEX IF NOT EXISTS by_scope ON notes (scope);
                """
            )

    @contextmanager
    def atomic(self) -> Iterator[None]:
        with self._lock, translated_errors(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def put(self, notes: Sequence[Note]) -> None:
        with self._lock, translated_errors():
            self._database.executemany("REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?)", notes)

    def about(self, topics: Sequence[str]) -> list[Note]:
        query = "SELECT * FROM notes WHERE topic = ?"
        return [Note(*row) for topic in topics for row in self._run(query, topic)]

    def with_text(self, scope: str) -> list[Note]:
        query = "SELECT * FROM notes WHERE scope = ? AND text != ''"
        return [Note(*row) for row in self._run(query, scope)]

    def delete(self, before: float, scope: str | None = None) -> None:
        if scope is None:
            self._run("DELETE FROM notes WHERE at <= ?", before)
        else:
            self._run("DELETE FROM notes WHERE at <= ? AND scope = ?", before, scope)

    def scrub(self) -> None:
        self._run("VACUUM")
        # SQLite does not wait for another worker's checkpoint; it reports being busy.
        deadline = time.monotonic() + self._timeout
        while self._run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise UnavailableError("Another worker is holding the sessions file")
            time.sleep(_CHECKPOINT_POLL_SECONDS)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, translated_errors():
            return self._database.execute(statement, values).fetchall()


class ChromaNotes:
    """In a collection of their own, for workers that share nothing but the server."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def atomic(self) -> AbstractContextManager[None]:
        return nullcontext()

    def put(self, notes: Sequence[Note]) -> None:
        for page in pages(notes):
            upsert = methodcaller(
                "upsert",
                ids=[note.id for note in page],
                # Never searched. Distinct values keep the vector index cheap to build.
                embeddings=[[note.at % 1000] for note in page],
                documents=[note.body for note in page],
                metadatas=[_metadata(note) for note in page],
            )
            try:
                self._on(upsert)
            except CollectionGone:
                self._backend.create(NOTES_COLLECTION, {"format": FORMAT_VERSION})
                self._on(upsert)

    def about(self, topics: Sequence[str]) -> list[Note]:
        return [note for page in pages(topics) for note in self._find({"topic": {"$in": page}})]

    def with_text(self, scope: str) -> list[Note]:
        return self._find({"$and": [{"scope": scope}, {"pieces": {"$gt": 0}}]})

    def delete(self, before: float, scope: str | None = None) -> None:
        where: Any = {"at": {"$lte": round(before * 1e6)}}
        if scope is not None:
            where = {"$and": [{"scope": scope}, where]}
        with suppress(CollectionGone):
            while ids := self._on(methodcaller("get", where=where, limit=PAGE, include=[]))["ids"]:
                self._on(methodcaller("delete", ids=ids))

    def scrub(self) -> None:
        """A server's disk is out of reach."""

    def close(self) -> None:
        """The client is the application's to close."""

    def _find(self, where: Any) -> list[Note]:
        notes: list[Note] = []
        with suppress(CollectionGone):
            while True:
                found = self._on(methodcaller("get", where=where, limit=PAGE, offset=len(notes)))
                notes += map(_note, found["ids"], found["documents"], found["metadatas"])
                if len(found["ids"]) < PAGE:
                    break
        return notes

    def _on(self, action: Callable[[Collection], T]) -> T:
        return self._backend.on(NOTES_COLLECTION, action)


def _metadata(note: Note) -> dict[str, Any]:
    pieces = cut_text(note.text, VALUE_BYTES)
    return {
        "scope": note.scope,
        "topic": note.topic,
        "at": round(note.at * 1e6),
        "pieces": len(pieces),
        # An upsert merges keys; None removes those of an earlier, longer text.
        **dict.fromkeys(_TEXT_KEYS),
        **dict(zip(_TEXT_KEYS, pieces, strict=False)),
    }


def _note(note_id: str, body: str | None, metadata: dict[str, Any]) -> Note:
    at, text = metadata["at"] / 1e6, join_values(metadata, _TEXT_KEYS)
    return Note(note_id, metadata["scope"], metadata["topic"], at, body or "", text)
