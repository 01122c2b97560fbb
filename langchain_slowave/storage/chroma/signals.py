"""A few shared bytes through which the processes on one folder see each other's writes."""

import ctypes
import mmap
from pathlib import Path

_SLOTS = 8192


class Signals(ctypes.Structure):
    """Read without the lock; written only under it. Nothing here is needed after a clean exit."""

    last_write: int
    """Changes with every write. A client that did not make it is reopened before it writes."""
    last_file_change: int
    """Changes when files were altered behind Chroma. Every client is then reopened."""
    writing_since: int
    writing: bytes
    """The collection being written. Found set, it means that the writer died."""
    damaged: bytes
    """The collection whose vector index is being rebuilt."""
    scrub_due: bool
    scrub_wanted: bool
    """Like `scrub_due`, but it can wait."""
    stamps: "ctypes.Array[ctypes.c_uint64]"
    """One per scope, give or take a collision, which only costs a needless look."""

    _fields_ = (
        ("last_write", ctypes.c_uint64),
        ("last_file_change", ctypes.c_uint64),
        ("writing_since", ctypes.c_uint64),
        ("writing", ctypes.c_char * 256),
        ("damaged", ctypes.c_char * 256),
        ("scrub_due", ctypes.c_bool),
        ("scrub_wanted", ctypes.c_bool),  # In what was padding, so the file's layout stands.
        ("stamps", ctypes.c_uint64 * _SLOTS),
    )


def slot(key: str) -> int:
    return int(key[:8], 16) % _SLOTS


def map_signals(path: Path) -> Signals:
    size = ctypes.sizeof(Signals)
    with path.open("ab+") as file:
        # Real zeros, as a write to a sparse mapping kills the process when the disk is full.
        file.write(bytes(max(0, size - file.tell())))
        file.flush()
        return Signals.from_buffer(mmap.mmap(file.fileno(), size))
