"""One process's Chroma client on a folder that other processes share.

Chroma keeps vector indexes in each process's memory and assumes that it is alone. It catches up on
other processes' writes from its queue, but not once one of them has saved the index and emptied the
queue. So every call runs under a file lock, and the client is then reopened before it writes.
"""

import sqlite3
import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import chromadb
from chromadb.api import ClientAPI
from chromadb.api.models.Collection import Collection
from chromadb.errors import InternalError

from ...core.errors import UnavailableError
from ..format import Part
from ..marker import MARKER, prepare_folder
from .backend import T, guard_against_fork
from .errors import translated_errors
from .files import DATABASE, Index, connect, find_index, read_records
from .lock import FolderLock
from .settings import own_settings
from .signals import Signals, fresh_value

# Each holds 4 file handles and about 3 MB until the client closes.
_MOST_OPEN_COLLECTIONS = 48


@dataclass
class _Opened:
    index: Index | None
    """None where Chroma's layout is unknown."""
    last_save: object = None


class Embedded:
    """Apart from `identity` and the locks themselves, all of it needs `lock`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.signals = Signals(path / "slowave.signals")
        self.lock = FolderLock(path / "slowave.lock", self._progress)
        self.erasing_lock = FolderLock(path / "slowave.erasing.lock", self._progress)
        self.handles: dict[str, Collection] = {}
        self.users = 0
        self._client: ClientAPI | None = None
        self._tables: sqlite3.Connection
        """Open for as long as the client is."""
        self._closer = ExitStack()
        self._opened: dict[str, _Opened] = {}
        self._known_files: object = None
        self._known_write = 0
        self._marker, self._database = path / MARKER, path / DATABASE
        weakref.finalize(self, self._closer.close).atexit = False

    def identity(self) -> object:
        """Changes when a backup is copied over the folder, or takes its place."""
        try:
            marker = self._marker.stat()
        except FileNotFoundError:
            raise UnavailableError(
                f"The memory store at {self.path} is gone. Put it back, or call close() to begin "
                "a new one there."
            ) from None
        database = None
        with suppress(FileNotFoundError):
            database = self._database.stat().st_ino
        return marker.st_ino, marker.st_ctime_ns, marker.st_mtime_ns, database

    def client(self) -> ClientAPI:
        files = self.identity(), self.signals.last_file_change
        if self._client is None or files != self._known_files:
            self.close_client()
            self._client = chromadb.PersistentClient(self.path, settings=own_settings())
            self._closer.callback(self._client.close)  # type: ignore[attr-defined]
            self._tables = self._closer.enter_context(connect(self.path))
            self._known_files = self.identity(), files[1]
            self._known_write = self.signals.last_write
        return self._client

    def index_of(self, name: str) -> Index | None:
        self.client()
        return (
            self._opened[name].index
            if name in self._opened
            else find_index(self._tables, self.path, name)
        )

    def is_open(self, name: str) -> bool:
        self.client()
        return name in self._opened

    def try_read(self, collection: Collection, record_ids: list[str]) -> dict[str, Part] | None:
        """None until Chroma has opened the collection, which applies any writes in its queue."""
        if (opened := self._opened.get(collection.name)) and opened.index:
            return read_records(self._tables, str(collection.id), record_ids)
        return None

    def run(self, action: Callable[[ClientAPI], T], name: str, writes: bool) -> T:
        if self._must_reopen(name, writes):
            self.close_client()
        client = self.client()
        is_first = bool(name) and name not in self._opened
        # Reads go to SQLite, so they see other processes' writes without a reopening.
        if not (writes or is_first):
            return action(client)
        opened = self._opened.get(name) or _Opened(self.index_of(name) if name else None)
        try:
            result = self._write(action, client, name, opened.index) if writes else action(client)
        finally:
            # Chroma writes an index's files when it first opens it, and during some writes.
            if opened.index:
                opened.index.clear_slack()
                opened.last_save = opened.index.last_save
        if name:
            self._opened[name] = opened
        return result

    def note_progress(self) -> None:
        self.signals.last_write = fresh_value()

    def announce_file_change(self) -> None:
        self.close_client()
        self.signals.last_file_change = fresh_value()

    def close_client(self) -> None:
        self._client = None
        self.handles.clear()
        self._opened.clear()
        self._closer.close()

    def note_interrupted_write(self) -> None:
        """A save that was cut short can leave an index that loads and is wrong."""
        if before := self.signals.index_before_write:
            self.announce_file_change()
            index = self.index_of(self.signals.writing.rstrip(b"\0").decode())
            if index and index.is_known and index.checksum != before:
                index.mark_damaged()
            self.signals.index_before_write = 0

    def release(self) -> None:
        with _registry_lock:
            self.users -= 1
            if self.users == 0:
                with self.lock.among_threads:
                    self.close_client()

    def _must_reopen(self, name: str, writes: bool) -> bool:
        if name and name not in self._opened and len(self._opened) >= _MOST_OPEN_COLLECTIONS:
            return True
        if not writes:
            return False
        if any(not one.index for one in self._opened.values()):
            return bool(self.signals.last_write != self._known_write)
        opened = self._opened.get(name)
        return bool(opened and opened.index and opened.index.last_save != opened.last_save)

    def _write(
        self, action: Callable[[ClientAPI], T], client: ClientAPI, name: str, index: Index | None
    ) -> T:
        signals, identity = self.signals, self.identity()
        signals.last_write = self._known_write = fresh_value()
        signals.writing = name.encode()
        signals.index_before_write = index.checksum if index else 1
        try:
            result = action(client)
        except InternalError:
            # Left marked, as after a crash: a full disk may have cut an index short.
            self.close_client()
            raise
        except Exception:
            signals.index_before_write = 0
            raise
        if self.identity() != identity:
            raise UnavailableError("The memory store's folder was replaced during a write")
        signals.index_before_write = 0
        return result

    def _progress(self) -> object:
        # Looking at the identity also keeps a waiter from making a folder that was moved away.
        return self.identity(), self.signals.last_write


_registry_lock = threading.Lock()
_open_folders: weakref.WeakValueDictionary[Path, Embedded] = weakref.WeakValueDictionary()


def open_embedded(path: Path) -> Embedded:
    """Engines in one process share it, as Chroma gives them one client anyway."""
    guard_against_fork()
    with _registry_lock, translated_errors():
        path = path.resolve()
        prepare_folder(path)
        embedded = _open_folders.setdefault(path, Embedded(path))
        embedded.users += 1
        return embedded
