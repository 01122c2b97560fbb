"""Work on Chroma's files that it has no API for. All of it needs the folder's lock."""

import os
import shutil
import sqlite3
import struct
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

DATABASE = "chroma.sqlite3"
COLLECTION_PREFIX = "slowave-"

_STEPS_PER_SIGN_OF_LIFE = 10_000
_INDEXES = (
    "SELECT segments.id FROM segments JOIN collections ON collections.id = collection"
    " WHERE scope = 'VECTOR'"
)
_ADD = 0  # In the queue. A repeated add overwrites nothing: Chroma ignores it.

# The queue keeps each write until the vector index is next saved. Once the metadata segment has
# applied a write, only its vector is still needed, and not even that if it was overwritten.
_SCRUB = f"""
BEGIN IMMEDIATE;
DELETE FROM embeddings_queue WHERE substr(topic, -36) NOT IN (SELECT id FROM collections);
CREATE TEMP TABLE applied AS
    SELECT queue.seq_id, queue.topic, queue.id, queue.operation
    FROM embeddings_queue AS queue
    JOIN collections ON collections.id = substr(queue.topic, -36)
    JOIN segments ON segments.collection = collections.id AND segments.scope = 'METADATA'
    JOIN max_seq_id ON max_seq_id.segment_id = segments.id
    WHERE collections.name LIKE '{COLLECTION_PREFIX}%' AND queue.seq_id <= max_seq_id.seq_id;
UPDATE embeddings_queue SET metadata = '{{}}'
    WHERE seq_id IN (SELECT seq_id FROM applied) AND metadata != '{{}}';
UPDATE embeddings_queue SET vector = zeroblob(length(vector))
    WHERE vector IS NOT NULL AND seq_id IN (
        SELECT earlier.seq_id FROM applied AS earlier JOIN applied AS later USING (topic, id)
        WHERE later.seq_id > earlier.seq_id AND later.operation != {_ADD}
    );
CREATE TEMP TABLE orphans AS
    SELECT id FROM embeddings WHERE segment_id NOT IN (SELECT id FROM segments);
DELETE FROM embedding_metadata WHERE id IN orphans;
DELETE FROM embedding_fulltext_search WHERE rowid IN orphans;
DELETE FROM embeddings WHERE id IN orphans;
DELETE FROM collection_metadata WHERE collection_id NOT IN (SELECT id FROM collections);
INSERT INTO embedding_fulltext_search(embedding_fulltext_search) VALUES ('rebuild');
COMMIT;
VACUUM;
"""

# The header of a vector index, as Chroma's hnswlib writes it.
# A version, an offset and a capacity, then the element count and each one's size.
_HEADER = struct.Struct("=20xQQ")
_BYTES_PER_LENGTH = 4
_DATA, _LENGTHS = "data_level0.bin", "length.bin"


def scrub(folder: Path, still_working: Callable[[], None]) -> None:
    """Remove what deleting leaves behind: queued writes, search terms, free pages, indexes."""
    if not (folder / DATABASE).exists():
        return
    with closing(sqlite3.connect(folder / DATABASE, isolation_level=None)) as database:
        database.set_progress_handler(still_working, _STEPS_PER_SIGN_OF_LIFE)
        database.executescript(_SCRUB)
        segments = {segment for (segment,) in database.execute("SELECT id FROM segments")}
        ours = database.execute(f"{_INDEXES} AND name LIKE '{COLLECTION_PREFIX}%'").fetchall()
    for (segment,) in ours:
        clear_slack(folder / segment)
    for header in folder.glob("*/header.bin"):
        if header.parent.name not in segments and _is_uuid(header.parent.name):
            shutil.rmtree(header.parent)


def index_folder(folder: Path, collection: str) -> Path | None:
    """Where Chroma keeps the collection's vector index; None if there is no such collection."""
    if not (folder / DATABASE).exists():
        return None
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        row = database.execute(f"{_INDEXES} AND name = ?", (collection,)).fetchone()
    return folder / row[0] if row else None


def _is_uuid(name: str) -> bool:
    try:
        return str(uuid.UUID(name)) == name
    except ValueError:
        return False


def is_cut_short(index: Path) -> bool:
    """Whether an index has less data than its header says. Chroma would crash on loading it."""
    if not (index / "header.bin").exists():
        return False
    try:
        return any(file.stat().st_size < size for file, size in _used_bytes(index).items())
    except (struct.error, FileNotFoundError):
        return True


def clear_slack(index: Path) -> None:
    """Chroma fills unused space with uninitialised memory, which can hold any scope's text."""
    with suppress(struct.error, FileNotFoundError):
        for file, size in _used_bytes(index).items():
            if file.stat().st_size > size:
                os.truncate(file, size)
        # Only a cosine index sets and reads the lengths, and ours are Euclidean.
        with (index / _LENGTHS).open("r+b") as lengths:
            if (content := lengths.read()) != (zeros := bytes(len(content))):
                lengths.seek(0)
                lengths.write(zeros)


def _used_bytes(index: Path) -> dict[Path, int]:
    count, element_bytes = _HEADER.unpack_from((index / "header.bin").read_bytes())
    return {index / _DATA: count * element_bytes, index / _LENGTHS: count * _BYTES_PER_LENGTH}
