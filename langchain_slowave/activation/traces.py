"""A trace: all that ranking needs from an entry's text, worked out once when it is written."""

import re
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.records import Memory, Procedure
from ..core.words import find_terms
from ..encoding import Encoder
from ..encoding.base import Vectors, unit
from .arrays import Array
from .passages import split_passages

_HEADER = struct.Struct("<HHH")


def term_key(stem: str) -> int:
    return zlib.crc32(stem.encode())


def make_traces(encoder: Encoder, entries: Sequence[Memory | Procedure]) -> list[bytes]:
    traces = []
    for entry in entries:
        spans = split_passages(entry.content)
        pooled = np.stack(
            [e.pooled for e in encoder.encode([entry.content[a:b] for a, b in spans])]
        )
        keys = np.array(sorted({term_key(t.stem) for t in find_terms(entry.content)}), "<u4")
        traces.append(
            _HEADER.pack(len(spans), pooled.shape[1], 0)
            + np.array(spans, "<u4").tobytes()
            + pooled.astype("<f2").tobytes()
            + keys.tobytes()
        )
    return traces


def read(trace: bytes) -> tuple[Array, Array, Array]:
    count, dimension, _ = _HEADER.unpack_from(trace)
    spans = np.frombuffer(trace, "<u4", count * 2, 6).reshape(-1, 2)
    pooled = np.frombuffer(trace, "<f2", count * dimension, 6 + count * 8).reshape(count, -1)
    return (
        spans,
        pooled.astype(np.float32),
        np.frombuffer(trace, "<u4", -1, 6 + count * (8 + 2 * dimension)),
    )


def trace_vector(trace: bytes) -> Vectors:
    return unit(read(trace)[1].sum(axis=0))
