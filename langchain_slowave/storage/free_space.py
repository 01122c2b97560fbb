"""Clears deleted text out of an SQLite file, in a tenth of the time that `VACUUM` takes.

SQLite leaves old bytes in four kinds of place, all of which its file format defines as unused:
free pages, the gap in a tree's page, that page's free blocks, and the end of an overflow page.
"""

import mmap
import os
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

_Span = tuple[int, int]

# Page size, two journal modes, reserved bytes; changes, pages, first free page, free pages.
_FILE_HEADER = struct.Struct(">16xHBBB3xIIII")
_PLAIN_FILE = (4096, 1, 1, 0)
_CHANGE_COUNTERS = (24, 92)
# First free block, cells, where the cells begin, stray free bytes.
_TREE_HEADER = struct.Struct(">xHHHB")
_HEADER_BYTES = {"leaf": 8, "internal": 12}
_FREE_BLOCK = struct.Struct(">HH")
_TRUNK_HEADER = struct.Struct(">II")
_PAGE_BYTES, _NUMBER_BYTES = 4096, 4
_LOCK_PAGE = 2**30 // _PAGE_BYTES + 1
"""SQLite keeps this one for its locks, and never uses it."""
_STEPS_PER_SIGN_OF_LIFE = 100_000
_ZEROS = bytes(_PAGE_BYTES)


class _UnexpectedFileError(Exception):
    """The file is not laid out as this module expects, so SQLite itself must rewrite it."""


def clear_free_space(
    path: Path, timeout: float, still_working: Callable[[], None] | None = None
) -> None:
    with closing(sqlite3.connect(path, timeout=timeout, isolation_level=None)) as database:
        database.set_progress_handler(still_working, _STEPS_PER_SIGN_OF_LIFE)
        database.execute("BEGIN EXCLUSIVE")
        try:
            _overwrite(path, _pages(database))
        except _UnexpectedFileError:
            database.execute("ROLLBACK")
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _pages(database: sqlite3.Connection) -> list[tuple[int, str, int]]:
    """The number, kind and unused bytes of each page in use."""
    if not database.execute("SELECT sqlite_compileoption_used('ENABLE_DBSTAT_VTAB')").fetchone()[0]:
        raise _UnexpectedFileError
    # Not `pgoffset`, which SQLite gives wrongly for overflow pages.
    return database.execute("SELECT pageno, pagetype, unused FROM dbstat").fetchall()


def _overwrite(path: Path, pages: list[tuple[int, str, int]]) -> None:
    with path.open("r+b", 0) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        *kind, changes, count, trunk, free = _FILE_HEADER.unpack_from(data)
        # A file that is mostly free is quick to rewrite, and shrinks by it.
        if tuple(kind) != _PLAIN_FILE or 2 * free > count:
            raise _UnexpectedFileError
        free_spans = dict(_free_pages(data, trunk, free))
        # Nothing is written unless every page is accounted for, once, and agrees with SQLite.
        numbers = sorted([*free_spans, *(page[0] for page in pages)])
        if numbers != [number for number in range(1, count + 1) if number != _LOCK_PAGE]:
            raise _UnexpectedFileError
        spans = [span for page in pages for span in _unused_in(data, *page)]
        spans += free_spans.values()
        # Other connections then read the pages anew, instead of writing back their own copies.
        for place in _CHANGE_COUNTERS:
            file.seek(place)
            file.write(((changes + 1) % 2**32).to_bytes(_NUMBER_BYTES))
        for start, end in spans:
            if data[start:end] != (zeros := _ZEROS[: end - start]):
                file.seek(start)
                file.write(zeros)
        os.fsync(file.fileno())


def _unused_in(data: mmap.mmap, number: int, kind: str, unused: int) -> list[_Span]:
    if number == 1 or not unused:  # The first page holds only the schema.
        return []
    page = (number - 1) * _PAGE_BYTES
    if kind == "overflow":
        if any(data[page : page + _NUMBER_BYTES]):  # Only the last of a chain has room left.
            raise _UnexpectedFileError
        return [(page + _PAGE_BYTES - unused, page + _PAGE_BYTES)]
    block, cells, content, stray = _TREE_HEADER.unpack_from(data, page)
    gap = _HEADER_BYTES.get(kind, 0) + 2 * cells
    spans, found = [(page + gap, page + content)], content - gap + stray
    while block and found < unused:
        following, size = _FREE_BLOCK.unpack_from(data, page + block)
        spans.append((page + block + _FREE_BLOCK.size, page + block + size))
        block, found = following, found + max(size, 1)
    if found != unused:
        raise _UnexpectedFileError
    return spans


def _free_pages(data: mmap.mmap, trunk: int, count: int) -> Iterator[tuple[int, _Span]]:
    """They are listed on a chain of trunk pages, each of which is free itself after its list."""
    while trunk and count > 0:
        start = (trunk - 1) * _PAGE_BYTES
        following, listed = _TRUNK_HEADER.unpack_from(data, start)
        for number in struct.unpack_from(f">{listed}I", data, start + _TRUNK_HEADER.size):
            yield number, ((number - 1) * _PAGE_BYTES, number * _PAGE_BYTES)
        yield trunk, (start + _TRUNK_HEADER.size + listed * _NUMBER_BYTES, start + _PAGE_BYTES)
        trunk, count = following, count - 1 - listed
