"""Where bookkeeping is kept. It is not memory, so it stays out of the scopes' collections."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from operator import methodcaller
from pathlib import Path
from typing import Any, Protocol

from chromadb.api.models.Collection import Collection

from ...core.header import FORMAT_VERSION
from ..chroma.backend import Backend, T
from ..chroma.errors import CollectionGone, translated_errors
from ..chroma.files import COLLECTION_PREFIX
from ..format import PAGE, VALUE_BYTES, cut_text, join_values, pages
from ..free_space import clear_free_space
from .note import Note

NOTES_COLLECTION = f"{COLLECTION_PREFIX}sessions"
_SCHEMA = """
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS notes (id TEXT PRIMARY KEY, scope, topic, at, body, text);
CREATE INDEX IF NOT EXISTS by_topic ON notes (topic);
CREATE INDEX IF NOT EXISTS by_scope ON notes (scope);
"""
_TEXT_KEYS = tuple(f"text{n}" for n in range(27))


class NoteTable(Protocol):
    def atomic(self) -> AbstractContextManager[None]: ...
    def put(self, notes: Sequence[Note]) -> None: ...
    def about(self, topics: Sequence[str]) -> list[Note]: ...
    def with_text(self, scope: str) -> list[Note]: ...
    def delete(self, note_ids: Set[str]) -> None: ...
    def delete_scope(self, scope: str) -> None: ...
    def delete_before(self, moment: float) -> None: ...
    def scrub(self) -> None: ...
    def close(self) -> None: ...


class SqliteNotes:
    """Beside an embedded Chroma, where a write must not make other processes reopen it."""

    def __init__(self, path: Path, timeout: float, identity: Callable[[], object]) -> None:
        """`identity` changes when the file has been restored from a backup."""
        self._path = path
        self._timeout = timeout
        self._identity = identity
        self._lock = threading.RLock()
        self._database: sqlite3.Connection | None = None
        self._opened_on: object = None

    @contextmanager
    def atomic(self) -> Iterator[None]:
        with self._connected() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield

    def put(self, notes: Sequence[Note]) -> None:
        with (
            self._connected() as database,
            nullcontext() if database.in_transaction else self.atomic(),
        ):
            database.executemany("REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?)", notes)

    def about(self, topics: Sequence[str]) -> list[Note]:
        query = "SELECT * FROM notes WHERE topic = ?"
        return [Note(*row) for topic in topics for row in self._run(query, topic)]

    def with_text(self, scope: str) -> list[Note]:
        query = "SELECT * FROM notes WHERE scope = ? AND text != ''"
        return [Note(*row) for row in self._run(query, scope)]

    def delete(self, note_ids: Set[str]) -> None:
        for note_id in note_ids:
            self._run("DELETE FROM notes WHERE id = ?", note_id)

    def delete_scope(self, scope: str) -> None:
        self._run("DELETE FROM notes WHERE scope = ?", scope)

    def delete_before(self, moment: float) -> None:
        self._run("DELETE FROM notes WHERE at <= ?", moment)

    def scrub(self) -> None:
        with self._connected():
            clear_free_space(self._path, self._timeout)

    def close(self) -> None:
        with self._lock:
            if self._database is not None:
                self._database.close()
                self._database = None

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._connected() as database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock, translated_errors():
            is_busy = self._database is not None and self._database.in_transaction
            if not is_busy and self._opened_on != (identity := self._identity()):
                self.close()
                self._opened_on = identity
            try:
                self._database = self._database or self._connect()
                yield self._database
            except sqlite3.DatabaseError as error:
                # A restore during a write can damage it. It holds no memory, so it starts over.
                if getattr(error, "sqlite_errorname", None) in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                    self.close()
                    os.truncate(self._path, 0)
                raise

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(
            self._path, timeout=self._timeout, isolation_level=None, check_same_thread=False
        )
        # Not format 1's write-ahead log, which would outlive a restore, and keep erased text.
        # Nor a journal that comes and goes in the background, under whatever copies the folder.
        # The change is refused while a format 1 worker has the file open.
        with suppress(sqlite3.OperationalError):
            database.execute("PRAGMA journal_mode = TRUNCATE")
        database.executescript(_SCHEMA)
        return database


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

    def delete(self, note_ids: Set[str]) -> None:
        for page in pages(list(note_ids)):
            self._on(methodcaller("delete", ids=page))

    def delete_scope(self, scope: str) -> None:
        self._delete_where({"scope": scope})

    def delete_before(self, moment: float) -> None:
        self._delete_where({"at": {"$lte": round(moment * 1e6)}})

    def scrub(self) -> None:
        """A server's disk is out of reach."""

    def close(self) -> None:
        """The client is the application's to close."""

    def _delete_where(self, where: Any) -> None:
        with suppress(CollectionGone):
            while ids := self._on(methodcaller("get", where=where, limit=PAGE, include=[]))["ids"]:
                self.delete(set(ids))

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
