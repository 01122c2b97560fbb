"""Opens a folder or a client, and hands out its parts."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from chromadb.api import ClientAPI

from ..core.settings import Settings
from .catalog import STORE_COLLECTION, Catalog
from .chroma.backend import Backend, guard_against_fork
from .chroma.errors import CollectionGone
from .chroma.folder import Folder
from .chroma.server import Server
from .log import ScopeLog
from .sessions.bookkeeping import Bookkeeping
from .sessions.tables import NOTES_COLLECTION, ChromaNotes, NoteTable, SqliteNotes
from .transactions import Transactions, VectorOf

_SECONDS_A_DAY = 86_400


class Store:
    def __init__(self, place: Path | ClientAPI, settings: Settings, vector_of: VectorOf) -> None:
        self._vector_of = vector_of
        timeout = settings.timeout_seconds
        self.backend: Backend
        notes: NoteTable
        if isinstance(place, Path):
            self.backend = folder = Folder(place, timeout, partial(_restore_vectors, vector_of))
            notes = SqliteNotes(folder.path / "sessions.sqlite3", timeout, folder.identity)
        else:
            if "fastapi" not in place.get_settings().chroma_api_impl:
                guard_against_fork()
            self.backend = Server(place, timeout)
            notes = ChromaNotes(self.backend)
        self.catalog = Catalog(self.backend)
        self.bookkeeping = Bookkeeping(notes, settings.bookkeeping_days * _SECONDS_A_DAY)

    def log(self, scope: str, generation: int | None = None) -> ScopeLog:
        return ScopeLog(self.backend, scope, self._vector_of, generation)

    def open_shared_collections(self) -> None:
        """Read from the collections that belong to no scope, which repairs a damaged one."""
        for name in (STORE_COLLECTION, NOTES_COLLECTION):
            with suppress(CollectionGone):
                self.backend.on(name, lambda collection: collection.get(limit=1))

    def close(self) -> None:
        try:
            self.bookkeeping.close()
        finally:
            self.backend.close()


def _restore_vectors(vector_of: VectorOf, backend: Backend, name: str) -> None:
    collection = backend.find(name)
    if collection is not None and "scope" in collection.metadata:
        Transactions(backend, collection, vector_of).restore_vectors()
