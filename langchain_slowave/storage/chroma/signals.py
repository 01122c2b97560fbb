"""A few shared bytes through which the processes on one folder see each other's writes.

The file is opened for each look, so that it can be restored from a backup under running workers.
"""

import os
import secrets
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

_STAMPS_AT, _SLOTS = 544, 8192
_STAMP = struct.Struct("=Q")


class _Field:
    def __init__(self, offset: int, layout: str) -> None:
        self._place = offset, struct.Struct(layout)

    def __get__(self, signals: "Signals", _: object) -> Any:
        return signals.read(*self._place)

    def __set__(self, signals: "Signals", value: object) -> None:
        signals.write(*self._place, value)


class Signals:
    """Read without the lock; written only under it."""

    last_write = _Field(0, "=Q")
    """Changes with every write. Those who wait for the lock take that as progress."""
    last_file_change = _Field(8, "=Q")
    """Changes when files were altered behind Chroma. Every client is then reopened."""
    index_before_write = _Field(16, "=Q")
    """The checksum of the index being written. Found set, it means that the writer died."""
    writing = _Field(24, "=256s")
    """The name of its collection."""
    scrub_due = _Field(536, "=?")
    scrub_wanted = _Field(537, "=?")
    """Like `scrub_due`, but it can wait."""
    has_dropped_indexes = _Field(538, "=?")

    def __init__(self, path: Path) -> None:
        self._path = path

    def stamp(self, key: str) -> int:
        """One for each key, give or take a collision, which only costs a needless look."""
        return int(self.read(_stamp_offset(key), _STAMP))

    def touch(self, key: str) -> None:
        self.write(_stamp_offset(key), _STAMP, fresh_value())

    def read(self, offset: int, layout: struct.Struct) -> Any:
        content = b""
        with suppress(FileNotFoundError), self._path.open("rb", 0) as file:
            file.seek(offset)
            content = file.read(layout.size)
        return layout.unpack(content.ljust(layout.size, b"\0"))[0]

    def write(self, offset: int, layout: struct.Struct, value: object) -> None:
        with open(self._path, "r+b", 0, opener=_creating) as file:
            file.seek(offset)
            file.write(layout.pack(value))


def fresh_value() -> int:
    return secrets.randbits(64)


def _creating(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o666)


def _stamp_offset(key: str) -> int:
    return _STAMPS_AT + _STAMP.size * (int(key[:8], 16) % _SLOTS)
