"""Embedded Chroma on a folder that several processes share.

Chroma keeps vector indexes in each process's memory and assumes that it is alone. So every call
runs under a file lock, and a client is reopened before it writes if anyone else has written.
"""

import logging
import secrets
import shutil
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import chromadb
from chromadb.api import ClientAPI
from chromadb.config import Settings
from chromadb.errors import InternalError

from ...core.errors import UnavailableError
from ..marker import prepare_folder, write_marker
from . import files
from .backend import Backend, T, guard_against_fork, is_index_damage, translated_errors
from .files import clear_slack, is_cut_short
from .lock import FolderLock
from .signals import map_signals, slot

logger = logging.getLogger("langchain_slowave")

_SIGNALS = "slowave.signals"

# Each holds 4 file handles and about 3 MB until the client closes.
_MOST_OPEN_COLLECTIONS = 48
# File times come from a coarser clock than `time_ns`.
_CLOCK_SLACK_NS = 20_000_000
_SCRUB_RETRY_SECONDS = 60
_SCRUB_WAIT_SECONDS = 600

RestoreVectors = Callable[[Backend, str], None]


class Folder(Backend):
    # Every write rereads all those since the last save, so frequent saves halve its cost.
    sync_threshold = 50

    def __init__(self, path: Path, timeout: float, restore_vectors: RestoreVectors) -> None:
        super().__init__()
        self.path = path
        self._timeout = timeout
        self._restore_vectors = restore_vectors
        self._lock = FolderLock(path / "slowave.lock")
        self._client: ClientAPI | None = None
        self._closer = ExitStack()
        self._touched: dict[str, Path] = {}
        self._known_write = self._known_file_change = 0
        self._rebuilding = False
        self._next_scrub_attempt = 0.0
        self._scrub_timer: threading.Timer | None = None
        self.users = 0
        weakref.finalize(self, self._closer.close).atexit = False
        self._signals = map_signals(path / _SIGNALS)
        self._signals_file = (path / _SIGNALS).stat()

    def call(self, action: Callable[[ClientAPI], T], *, name: str = "", writes: bool = False) -> T:
        with self.exclusive(), translated_errors():
            is_unchecked = name not in self._touched and not self._rebuilding
            if is_unchecked and (index := self._index_of(name)) and is_cut_short(index):
                self.rebuild_index(name)
            try:
                return self._attempt(action, name, writes)
            except InternalError as error:
                if not name or self._rebuilding or not is_index_damage(error):
                    raise
            self.rebuild_index(name)
            return self._attempt(action, name, writes)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with ExitStack() as stack:
            with translated_errors():
                held = self._lock.held(self._timeout, lambda: self._signals.last_write)
                if stack.enter_context(held):
                    self._finish_interrupted_work()
            yield

    @contextmanager
    def erasing(self) -> Iterator[None]:
        with self.exclusive():
            self._signals.scrub_due = True
            yield
            with translated_errors():
                self._scrub()

    def scrub_soon(self) -> None:
        with self.exclusive():
            self._signals.scrub_wanted = True
            self._start_scrub_timer()

    def scrub_if_wanted(self) -> None:
        if self._signals.scrub_wanted and not self.was_replaced():
            with self.erasing():
                pass

    def stamp(self, key: str) -> int:
        return int(self._signals.stamps[slot(key)])

    def touch(self, key: str) -> None:
        self._signals.stamps[slot(key)] = secrets.randbits(64)

    def mark_format(self) -> None:
        with translated_errors():
            write_marker(self.path)

    def rebuild_index(self, name: str) -> bool:
        with self.exclusive(), translated_errors():
            self._signals.damaged = name.encode()
            self._begin_file_change()
            index = files.index_folder(self.path, name)
            if index is not None:
                if index.exists():
                    shutil.rmtree(index)
                self._rebuilding = True
                try:
                    self._restore_vectors(self, name)
                finally:
                    self._rebuilding = False
            self._signals.damaged = b""
        return True

    def close(self) -> None:
        if self.users == 1:
            self._scrub_unasked()
        with _registry_lock:
            self.users -= 1
            if self.users == 0:
                with self._lock.among_threads:
                    self._close_client()

    def was_replaced(self) -> bool:
        """Whether the folder has been deleted, or swapped for a copy, since it was opened."""
        file = self.path / _SIGNALS
        return not file.exists() or file.stat().st_ino != self._signals_file.st_ino

    def _attempt(self, action: Callable[[ClientAPI], T], name: str, writes: bool) -> T:
        client = self._fit_client(name, writes)
        # Chroma writes an index's files when it first opens it, and during some writes.
        index = self._index_of(name) if writes or name not in self._touched else None
        if index is not None:
            self._touched[name] = index
        try:
            return self._write(action, client, name) if writes else action(client)
        finally:
            if index is not None:
                clear_slack(index)

    def _index_of(self, name: str) -> Path | None:
        return (self._touched.get(name) or files.index_folder(self.path, name)) if name else None

    def _write(self, action: Callable[[ClientAPI], T], client: ClientAPI, name: str) -> T:
        signals = self._signals
        self._note_write()
        signals.writing_since, signals.writing = time.time_ns(), name.encode()
        try:
            result = action(client)
        except InternalError:
            # Left marked, as after a crash: a full disk may have cut an index short.
            self._close_client()
            raise
        except Exception:
            signals.writing_since = 0
            raise
        signals.writing_since = 0
        return result

    def _note_write(self) -> None:
        """Those who wait for the lock also take this as progress."""
        self._signals.last_write = self._known_write = secrets.randbits(64)

    def _fit_client(self, name: str, writes: bool) -> ClientAPI:
        # Reads go to SQLite, so they see other processes' writes without a reopening.
        signals = self._signals
        if (
            signals.last_file_change != self._known_file_change
            or (writes and signals.last_write != self._known_write)
            or (name and name not in self._touched and len(self._touched) >= _MOST_OPEN_COLLECTIONS)
        ):
            self._close_client()
        if self._client is None:
            settings = Settings(anonymized_telemetry=False)
            self._client = chromadb.PersistentClient(self.path, settings=settings)
            self._closer.callback(self._client.close)  # type: ignore[attr-defined]
            self._known_write, self._known_file_change = (
                signals.last_write,
                signals.last_file_change,
            )
        return self._client

    def _close_client(self) -> None:
        self._client = None
        self._handles.clear()
        self._touched.clear()
        self._closer.close()

    def _begin_file_change(self) -> None:
        self._close_client()
        self._signals.last_file_change = secrets.randbits(64)

    def _scrub(self) -> None:
        self._begin_file_change()
        files.scrub(self.path, self._note_write)
        self._signals.scrub_due = self._signals.scrub_wanted = False

    def _start_scrub_timer(self) -> None:
        if self._scrub_timer is None:
            self._scrub_timer = threading.Timer(_SCRUB_WAIT_SECONDS, self._scrub_unasked)
            self._scrub_timer.daemon = True
            self._scrub_timer.start()

    def _scrub_unasked(self) -> None:
        if timer := self._scrub_timer:
            self._scrub_timer = None
            timer.cancel()
            try:
                self.scrub_if_wanted()
            except UnavailableError as error:
                logger.warning("Deleted text is still in %s: %s", self.path, error)

    def _finish_interrupted_work(self) -> None:
        signals = self._signals
        if signals.writing_since:
            self._begin_file_change()
            if not signals.damaged and self._index_changed_since(signals.writing_since):
                signals.damaged = signals.writing
            signals.writing_since = 0
        if signals.damaged:
            self.rebuild_index(signals.damaged.decode())
        if signals.scrub_wanted and not signals.scrub_due:
            self._start_scrub_timer()  # Whoever asked for it may be gone.
        if signals.scrub_due and time.monotonic() >= self._next_scrub_attempt:
            try:
                self._scrub()
            except (OSError, sqlite3.Error) as error:
                # It needs room for a copy of the database. The store stays usable without.
                logger.warning("Erased text is still in %s: %s", self.path, error)
                self._next_scrub_attempt = time.monotonic() + _SCRUB_RETRY_SECONDS

    def _index_changed_since(self, moment_ns: int) -> bool:
        """A save that was cut short can leave an index that loads and is wrong."""
        index = self._index_of(self._signals.writing.decode())
        return index is not None and any(
            file.stat().st_mtime_ns >= moment_ns - _CLOCK_SLACK_NS for file in index.glob("*")
        )


_registry_lock = threading.Lock()
_open_folders: weakref.WeakValueDictionary[Path, Folder] = weakref.WeakValueDictionary()


def open_folder(path: Path, timeout: float, restore_vectors: RestoreVectors) -> Folder:
    """Engines in one process share a `Folder`, as Chroma gives them one client anyway."""
    guard_against_fork()
    with _registry_lock, translated_errors():
        path = path.expanduser().resolve()
        prepare_folder(path)
        folder = _open_folders.get(path)
        if folder is not None and folder.was_replaced():
            folder._close_client()
            folder = None
        if folder is None:
            folder = _open_folders[path] = Folder(path, timeout, restore_vectors)
        folder.users += 1
        return folder
