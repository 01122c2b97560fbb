"""Work on Chroma's own tables and files, for which it has no API. All of it needs the lock.

Nothing is changed unless it has the layout of Chroma 1.5.9, and no other collection's records are.
"""

import os
import shutil
import sqlite3
import struct
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..format import Part
from ..free_space import clear_free_space
from .backend import NEIGHBOURS, SEARCH_WIDTH

DATABASE = "chroma.sqlite3"
COLLECTION_PREFIX = "slowave-"

_MIGRATIONS = {"embeddings_queue": 2, "metadb": 6, "sysdb": 10}
_UUID = "????????-????-????-????-????????????"
_TOPIC = f"persistent://*/*/{_UUID}"
_OURS = (
    f"(collections.name GLOB '{COLLECTION_PREFIX}*-g[0-9]*'"
    f" OR collections.name IN ('{COLLECTION_PREFIX}store', '{COLLECTION_PREFIX}sessions'))"
)
_INDEXES = (
    "SELECT segments.id FROM segments JOIN collections ON collections.id = collection"
    " WHERE scope = 'VECTOR'"
)
_ADD = 0  # In the queue. A repeated add overwrites nothing: Chroma ignores it.
_MERGED_PAGES = 200

# The queue keeps each write until the vector index is next saved. Once the metadata segment has
# applied a write, only its vector is still needed, and not even that if it was overwritten.
_CLEAR_QUEUE = f"""
BEGIN IMMEDIATE;
CREATE TEMP TABLE applied AS
    SELECT queue.seq_id, queue.topic, queue.id, queue.operation
    FROM embeddings_queue AS queue
    JOIN collections ON collections.id = substr(queue.topic, -36)
    JOIN segments ON segments.collection = collections.id AND segments.scope = 'METADATA'
    JOIN max_seq_id ON max_seq_id.segment_id = segments.id
    WHERE {_OURS} AND queue.seq_id <= max_seq_id.seq_id
        AND queue.topic IN (SELECT topic FROM embeddings_queue WHERE operation != {_ADD});
UPDATE embeddings_queue SET metadata = '{{}}'
    WHERE seq_id IN (SELECT seq_id FROM applied) AND metadata != '{{}}';
UPDATE embeddings_queue SET vector = zeroblob(length(vector))
    WHERE vector != zeroblob(length(vector)) AND seq_id IN (
        SELECT earlier.seq_id FROM applied AS earlier JOIN applied AS later USING (topic, id)
        WHERE later.seq_id > earlier.seq_id AND later.operation != {_ADD}
    );
COMMIT;
"""
_MERGE = (
    "INSERT INTO embedding_fulltext_search(embedding_fulltext_search, rank) VALUES ('merge', ?)"
)

# The header of a vector index, as Chroma's hnswlib writes it.
# A version, an offset and a capacity, the element count and each one's size, and then the rest.
_HEADER = struct.Struct("=I16xQQ64x")
_EFFORT = struct.Struct("=Q8xQ")
"""The header ends with the number of neighbours, a factor, and the width of the search."""
_HEADER_VERSION = (1).to_bytes(4, "little")
_BYTES_PER_LENGTH = 4
_DATA, _LENGTHS, _SAVED = "data_level0.bin", "length.bin", "index_metadata.pickle"
_DAMAGED, _DROPPED = "slowave.damaged", "slowave.dropped"


class UnknownLayoutError(Exception):
    """Says which part of Chroma's files is not as this release knows it."""


def scrub(folder: Path, timeout: float, still_working: Callable[[], None]) -> Iterator[None]:
    """Remove what deleting leaves behind. Others may use the store at each yield."""
    with connect(folder) as database:
        _require_known_tables(database)
        other_topics = "SELECT 1 FROM embeddings_queue WHERE topic NOT GLOB ?"
        if database.execute(other_topics, (_TOPIC,)).fetchone():
            raise UnknownLayoutError("write queue")
        database.executescript(_CLEAR_QUEUE)
    # Search terms of deleted text stay until their segments are merged. The first step is
    # negative, which asks for all of them, and a step that changes under two rows found no work.
    pages, changes = -_MERGED_PAGES, 2
    while changes >= 2:
        yield
        with connect(folder) as database:
            database.execute(_MERGE, (pages,))
            pages, changes = _MERGED_PAGES, database.total_changes
    yield
    clear_free_space(folder / DATABASE, timeout, still_working)
    yield
    with connect(folder) as database:
        ours = [Index(folder / name) for (name,) in database.execute(f"{_INDEXES} AND {_OURS}")]
        in_use = {name for (name,) in database.execute("SELECT id FROM segments")}
    # A server leaves the index of a collection that it deletes.
    for header in folder.glob(f"{_UUID}/header.bin"):
        if header.parent.name not in in_use and (index := Index(header.parent)).is_built_as_ours:
            index.mark_dropped()
    remove_dropped_indexes(folder)
    for index in ours:
        index.clear_slack()
    if not all(index.is_known for index in ours):
        raise UnknownLayoutError("vector index")


def find_index(database: sqlite3.Connection, folder: Path, collection: str) -> "Index | None":
    """None if there is no such collection, or if the tables that say where it is are unknown."""
    with suppress(UnknownLayoutError):
        _require_known_tables(database)
        query = (
            f"{_INDEXES} AND name = ? AND database_id IN"
            " (SELECT id FROM databases WHERE name = 'default_database')"
        )
        row = database.execute(query, (collection,)).fetchall()
        return Index(folder / row[0][0]) if row else None
    return None


def read_records(
    database: sqlite3.Connection, collection_id: str, record_ids: Sequence[str]
) -> dict[str, Part]:
    """What Chroma's `get` gives, in a quarter of the time. The tables must be known."""
    query = (
        "SELECT embedding_id, key, coalesce(string_value, int_value, bool_value)"
        " FROM embeddings JOIN embedding_metadata USING (id) WHERE segment_id ="
        " (SELECT id FROM segments WHERE collection = ? AND scope = 'METADATA')"
        f" AND embedding_id IN ({','.join('?' * len(record_ids))})"
    )
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for record_id, key, value in database.execute(query, [collection_id, *record_ids]):
        found[record_id][key] = value
    return {one: Part(fields.pop("chroma:document", ""), fields) for one, fields in found.items()}


def remove_dropped_indexes(folder: Path) -> bool:
    """False if one is left, as on Windows while another process has its files open."""
    if not (marked := [mark.parent for mark in folder.glob(f"*/{_DROPPED}")]):
        return True
    with connect(folder) as database:
        in_use = {name for (name,) in database.execute("SELECT id FROM segments")}
    left = [path for path in marked if path.name not in in_use and not Index(path).try_remove()]
    return not left


class Index:
    """The folder of one collection's vector index."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @property
    def is_known(self) -> bool:
        header = self._header()
        return len(header) <= _HEADER.size and _HEADER_VERSION.startswith(header[:4])

    @property
    def is_built_as_ours(self) -> bool:
        """For an index whose collection is gone, its settings are all that says whose it was."""
        ending = self._header().ljust(_HEADER.size)[-_EFFORT.size :]
        return _EFFORT.unpack(ending) == (NEIGHBOURS, SEARCH_WIDTH)

    @property
    def last_save(self) -> object:
        """Changes whenever any process saves the index."""
        return _status(self._path / _SAVED)

    @property
    def checksum(self) -> int:
        """Changes as soon as a save begins. It is never 0."""
        files = (_status(self._path / name) for name in ("header.bin", _DATA, _SAVED))
        return 1 + zlib.crc32(repr([*files]).encode())

    @property
    def needs_rebuilding(self) -> bool:
        """Chroma would crash on loading an index that has less data than its header says."""
        if (self._path / _DAMAGED).exists():
            return True
        if not ((self._path / _SAVED).exists() and self.is_known):
            return False
        try:
            return any(file.stat().st_size < size for file, size in self._used_bytes().items())
        except (struct.error, FileNotFoundError):
            return True

    def mark_damaged(self) -> None:
        self._path.mkdir(exist_ok=True)
        (self._path / _DAMAGED).touch()

    def mark_sound(self) -> None:
        (self._path / _DAMAGED).unlink()

    def mark_dropped(self) -> None:
        if self._path.exists() and self.is_known:
            (self._path / _DROPPED).touch()

    def start_over(self) -> None:
        """Without this file, which no process holds open, Chroma writes the others anew."""
        (self._path / _SAVED).unlink(missing_ok=True)

    def try_remove(self) -> bool:
        try:
            for file in set(self._path.iterdir()) - {self._path / _DROPPED}:
                os.truncate(file, 0)  # Windows allows this much to an open file.
            for file in set(self._path.iterdir()) - {self._path / _DROPPED}:
                file.unlink()
            shutil.rmtree(self._path)
        except PermissionError:
            return False
        return True

    def clear_slack(self) -> None:
        """Chroma fills unused space with uninitialised memory, which can hold any scope's text."""
        if not self.is_known:
            return
        with suppress(struct.error, FileNotFoundError):
            for file, size in self._used_bytes().items():
                if file.stat().st_size > size:
                    os.truncate(file, size)
            # Only a cosine index sets and reads the lengths, and ours are Euclidean.
            with (self._path / _LENGTHS).open("r+b") as lengths:
                if (content := lengths.read()) != (zeros := bytes(len(content))):
                    lengths.seek(0)
                    lengths.write(zeros)

    def _header(self) -> bytes:
        with suppress(FileNotFoundError):
            return (self._path / "header.bin").read_bytes()
        return b""

    def _used_bytes(self) -> dict[Path, int]:
        _, count, element_bytes = _HEADER.unpack(self._header())
        sizes = {_DATA: count * element_bytes, _LENGTHS: count * _BYTES_PER_LENGTH}
        return {self._path / name: size for name, size in sizes.items()}


def connect(folder: Path) -> "closing[sqlite3.Connection]":
    return closing(
        sqlite3.connect(folder / DATABASE, isolation_level=None, check_same_thread=False)
    )


def _require_known_tables(database: sqlite3.Connection) -> None:
    has_list = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchall()
    latest = "SELECT dir, max(version) FROM migrations GROUP BY dir"
    if not has_list or dict(database.execute(latest).fetchall()) != _MIGRATIONS:
        raise UnknownLayoutError("tables")


def _status(file: Path) -> tuple[int, ...]:
    with suppress(FileNotFoundError):
        status = file.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()
