"""The files of a vector index, in the layout of Chroma's hnswlib."""

import os
import struct
from contextlib import suppress
from pathlib import Path

# A version, an offset and a capacity, then the element count and each one's size.
_HEADER = struct.Struct("=20xQQ")
_BYTES_PER_LENGTH = 4
_DATA, _LENGTHS = "data_level0.bin", "length.bin"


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
