"""One engine's use of an embedded Chroma: under the folder's lock, and repaired where needed."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from chromadb.api import ClientAPI
from chromadb.api.models.Collection import Collection
from chromadb.errors import InternalError

from ..format import Part
from ..marker import write_marker
from .backend import Backend, T
from .embedded import open_embedded
from .errors import is_index_damage, translated_errors
from .scrubbing import Scrubber

RestoreVectors = Callable[[Backend, str], None]


class Folder(Backend):
    # Every write rereads all those since the last save, so frequent saves halve its cost.
    sync_threshold = 50
    records_per_read = 1500
    has_stamps = True

    def __init__(self, path: Path, timeout: float, restore_vectors: RestoreVectors) -> None:
        self._embedded = embedded = open_embedded(path)
        self.path, self.identity = embedded.path, embedded.identity
        self._handles = embedded.handles
        self._timeout = timeout
        self._restore_vectors = restore_vectors
        self._scrubber = Scrubber(embedded, self.exclusive, timeout)
        self._rebuilding = False

    def call(self, action: Callable[[ClientAPI], T], *, name: str = "", writes: bool = False) -> T:
        embedded = self._embedded
        with self.exclusive(), translated_errors():
            is_unchecked = name and not (self._rebuilding or embedded.is_open(name))
            if is_unchecked and (index := embedded.index_of(name)) and index.needs_rebuilding:
                self.rebuild_index(name)
            try:
                return embedded.run(action, name, writes)
            except InternalError as error:
                is_repairable = name and not self._rebuilding and is_index_damage(error)
                if not (is_repairable and self.rebuild_index(name)):
                    raise
            return embedded.run(action, name, writes)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with ExitStack() as stack:
            with translated_errors():
                self.identity()
                if stack.enter_context(self._embedded.lock.held(self._timeout)):
                    self._embedded.note_interrupted_write()
                    self._scrubber.finish_for_others()
            yield

    def erasing(self) -> AbstractContextManager[None]:
        return self._scrubber.erasing()

    def scrub_soon(self) -> None:
        self._scrubber.scrub_soon()

    def scrub_if_wanted(self) -> None:
        self._scrubber.scrub_if_wanted()

    def stamp(self, key: str) -> object:
        with translated_errors():
            return self.identity(), self._embedded.signals.stamp(key)

    def touch(self, key: str) -> None:
        with translated_errors():
            self._embedded.signals.touch(key)

    def mark_format(self) -> None:
        with translated_errors():
            write_marker(self.path)

    def read_records(self, collection: Collection, record_ids: list[str]) -> dict[str, Part]:
        found = self._embedded.try_read(collection, record_ids)
        return super().read_records(collection, record_ids) if found is None else found

    def drop(self, name: str) -> None:
        with self.exclusive(), translated_errors():
            # Chroma leaves the index of a collection that it deletes.
            if index := self._embedded.index_of(name):
                index.mark_dropped()
            super().drop(name)
            if index:
                self._embedded.signals.has_dropped_indexes = True
                self._embedded.announce_file_change()

    def reload_vectors(self) -> None:
        with self.exclusive():
            self._embedded.close_client()

    def rebuild_index(self, name: str) -> bool:
        with self.exclusive(), translated_errors():
            if not ((index := self._embedded.index_of(name)) and index.is_known):
                return False
            index.mark_damaged()
            self._embedded.announce_file_change()
            index.start_over()
            self._rebuilding = True
            try:
                self._restore_vectors(self, name)
            except BaseException:
                self._embedded.close_client()
                raise
            finally:
                self._rebuilding = False
            index.mark_sound()
        return True

    def close(self) -> None:
        try:
            self._scrubber.close()
        finally:
            self._embedded.release()
