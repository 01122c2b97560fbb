"""What the rest of storage needs from a Chroma, whether embedded or behind a server."""

import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

from chromadb.api import ClientAPI
from chromadb.api.models.Collection import Collection
from chromadb.errors import InternalError
from chromadb.errors import NotFoundError as ChromaNotFoundError

from ...core.errors import SlowaveError, UnavailableError

T = TypeVar("T")

_MOST_HANDLES = 1000
_chroma_started_in: int | None = None


class CollectionGone(Exception):
    """The collection does not exist, or is no longer the one that was being read."""


class Backend(ABC):
    """Runs Chroma calls safely. Every failure of Chroma leaves as `UnavailableError`."""

    sync_threshold: int
    """How many writes Chroma gathers before it saves a collection's vector index."""

    def __init__(self) -> None:
        self._handles: dict[str, Collection] = {}

    @abstractmethod
    def call(self, action: Callable[[ClientAPI], T], *, name: str = "", writes: bool = False) -> T:
        """Run `action` on the client. `name` is the collection that it touches."""

    def exclusive(self) -> AbstractContextManager[None]:
        """Keep other writers out, where that is possible. Nothing may depend on it."""
        return nullcontext()

    def erasing(self) -> AbstractContextManager[None]:
        """On leaving, remove deleted text from the files, where they are within reach."""
        return nullcontext()

    def scrub_soon(self) -> None:  # noqa: B027
        """Have deleted text removed from the files within minutes, with nobody waiting for it."""

    def scrub_if_wanted(self) -> None:  # noqa: B027
        """Do now what `scrub_soon` asked for."""

    def stamp(self, key: str) -> int | None:
        """A value that changes with each `touch` of the key; None if only Chroma can tell."""
        return None

    def touch(self, key: str) -> None:  # noqa: B027
        """Announce a change, before making it and inside `exclusive`."""

    def mark_format(self) -> None:  # noqa: B027
        """Note the current format wherever it is read before Chroma is opened."""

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
        # Ranking never queries the vector index, so it is built with little effort.
        index: Any = {
            "space": "l2",
            "sync_threshold": self.sync_threshold,
            "ef_construction": 32,
            "max_neighbors": 8,
        }

        def create(client: ClientAPI) -> Collection:
            self._handles.pop(name, None)
            return client.get_or_create_collection(
                name, metadata=metadata, embedding_function=None, configuration={"hnsw": index}
            )

        try:
            return self.call(create, writes=True)
        except UnavailableError:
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

    def _look_up(self, client: ClientAPI, name: str) -> Collection:
        if len(self._handles) >= _MOST_HANDLES:
            self._handles.clear()
        collection = self._handles[name] = client.get_collection(name, embedding_function=None)
        return collection


@contextmanager
def translated_errors() -> Iterator[None]:
    """Chroma raises bare `Exception`s as well as its own, httpx's and the system's."""
    try:
        yield
    except (SlowaveError, CollectionGone):
        raise
    except ChromaNotFoundError as error:
        raise CollectionGone from error
    except Exception as error:
        what = "files" if isinstance(error, OSError | sqlite3.Error) else "Chroma"
        message = f"The memory store is unavailable ({what}: {type(error).__name__}: {error})"
        if is_index_damage(error):
            message += (
                ". If this lasts, a vector index is damaged: stop any server that uses the "
                "folder and run `langchain-slowave check --path FOLDER`."
            )
        raise UnavailableError(message) from error


def is_index_damage(error: Exception) -> bool:
    return isinstance(error, InternalError) and "hnsw" in str(error).lower()


def guard_against_fork() -> None:
    """Refuse to run Chroma's engine in a fork of a process that has run it: it would hang."""
    global _chroma_started_in
    if _chroma_started_in not in (None, os.getpid()):
        raise UnavailableError(
            "This process was forked after its parent used an embedded Chroma, which does not "
            "survive a fork. Make the first call after forking, or use the 'spawn' start method."
        )
    _chroma_started_in = os.getpid()
