"""Turns whatever Chroma raises into this package's errors."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from chromadb.errors import InternalError, NotFoundError

from ...core.errors import SlowaveError, UnavailableError


class CollectionGone(Exception):
    """The collection does not exist, or is no longer the one that was being read."""


@contextmanager
def translated_errors() -> Iterator[None]:
    """Chroma raises bare `Exception`s as well as its own, httpx's and the system's."""
    try:
        yield
    except (SlowaveError, CollectionGone):
        raise
    except NotFoundError as error:
        raise CollectionGone from error
    except Exception as error:
        what = "files" if isinstance(error, OSError | sqlite3.Error) else "Chroma"
        message = f"The memory store is unavailable ({what}: {type(error).__name__}: {error})"
        if is_index_damage(error):
            message += (
                ". If this lasts, a vector index is damaged: stop any server that uses the "
                "folder and run `langchain-slowave check --stopped-server --path FOLDER`."
            )
        raise UnavailableError(message) from error


def is_index_damage(error: Exception) -> bool:
    return isinstance(error, InternalError) and "hnsw" in str(error).lower()
