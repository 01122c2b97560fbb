"""What the rest of storage needs from a Chroma, whether embedded or behind a server."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from chromadb.api import ClientAPI
from chromadb.api.models.Collection import Collection

from ...core.errors import SlowaveError, UnavailableError
from ..format import PAGE, Part
from .errors import CollectionGone

T = TypeVar("T")

NEIGHBOURS, SEARCH_WIDTH = 8, 32
"""Ranking never queries the vector index, so it is built with little effort."""
_MOST_HANDLES = 1000
_chroma_started_in: int | None = None


class Backend(ABC):
    """Runs Chroma calls safely. Every failure of Chroma leaves as a `SlowaveError`."""

    sync_threshold: int
    """How many writes Chroma gathers before it saves a collection's vector index."""
    records_per_read = PAGE
    has_stamps = False
    _handles: dict[str, Collection]

    @abstractmethod
    def call(self, action: Callable[[ClientAPI], T], *, name: str = "", writes: bool = False) -> T:
        """Run `action` on the client. `name` is the collection that it touches."""

    def exclusive(self) -> AbstractContextManager[None]:
        """Keep other writers out, where that is possible. Nothing may depend on it."""
        return nullcontext()

    def erasing(self) -> AbstractContextManager[None]:
        """On leaving, remove deleted text from the files, where they are within reach.

        Enter it with no lock held.
        """
        return nullcontext()

    def scrub_soon(self) -> None:  # noqa: B027
        """Have deleted text removed from the files within minutes, with nobody waiting for it."""

    def scrub_if_wanted(self) -> None:  # noqa: B027
        """Do now what `scrub_soon` asked for. A failure is only logged."""

    def stamp(self, key: str) -> object:
        """A value that changes with each `touch` of the key; None if only Chroma can tell."""
        return None

    def touch(self, key: str) -> None:  # noqa: B027
        """Announce a change, before making it and inside `exclusive`."""

    def mark_format(self) -> None:  # noqa: B027
        """Note the current format wherever it is read before Chroma is opened."""

    def require_database(self) -> None:  # noqa: B027
        """In a database that is gone, a server only reports each collection as not found."""

    def reload_vectors(self) -> None:  # noqa: B027
        """Make the vectors that other workers have written readable here."""

    def rebuild_index(self, name: str) -> bool:
        """Make a collection's vector index anew; False if its files are out of reach."""
        return False

    def close(self) -> None:  # noqa: B027
        """Release what this backend opened."""

    def find(self, name: str) -> Collection | None:
        """The collection as it is now, for its id and metadata."""
        try:
            return self.call(lambda client: self._look_up(client, name))
        except CollectionGone:
            return None

    def create(self, name: str, metadata: dict[str, Any]) -> Collection:
        """Create the collection, or return the one that another worker just made."""
        index: Any = {
            "space": "l2",
            "sync_threshold": self.sync_threshold,
            "ef_construction": SEARCH_WIDTH,
            "max_neighbors": NEIGHBOURS,
        }

        def create(client: ClientAPI) -> Collection:
            self._handles.pop(name, None)
            return client.get_or_create_collection(
                name, metadata=metadata, embedding_function=None, configuration={"hnsw": index}
            )

        try:
            return self.call(create, writes=True)
        except SlowaveError:
            # A server answers the loser of a creation race with an error.
            if (winner := self.find(name)) is None:
                raise
            return winner

    def drop(self, name: str) -> None:
        if self.find(name) is not None:
            try:
                self.call(lambda client: client.delete_collection(name), writes=True)
            except CollectionGone:
                return
            finally:
                self._handles.pop(name, None)

    def on(self, name: str, action: Callable[[Collection], T], *, writes: bool = False) -> T:
        """Run `action` on a collection, or raise `CollectionGone`."""
        try:
            return self.call(
                lambda client: action(self._handles.get(name) or self._look_up(client, name)),
                name=name,
                writes=writes,
            )
        except CollectionGone:
            self._handles.pop(name, None)
            raise

    def read_records(self, collection: Collection, record_ids: list[str]) -> dict[str, Part]:
        """Those of the records that exist. Call it inside `on`."""
        found: Any = collection.get(ids=record_ids)
        records = zip(found["ids"], found["documents"], found["metadatas"], strict=True)
        return {one: Part(document or "", metadata) for one, document, metadata in records}

    def _look_up(self, client: ClientAPI, name: str) -> Collection:
        if len(self._handles) >= _MOST_HANDLES:
            self._handles.clear()
        collection = self._handles[name] = client.get_collection(name, embedding_function=None)
        return collection


def guard_against_fork() -> None:
    """Refuse to run Chroma's engine in a fork of a process that has run it: it would hang."""
    global _chroma_started_in
    if _chroma_started_in not in (None, os.getpid()):
        raise UnavailableError(
            "This process was forked after its parent used an embedded Chroma, which does not "
            "survive a fork. Make the first call after forking, or use the 'spawn' start method."
        )
    _chroma_started_in = os.getpid()
