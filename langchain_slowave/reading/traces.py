"""A trace: all that ranking needs from an entry's text, worked out once when it is written.

Its layout is `_HEADER`, then the arrays of `layouts` in order: statements, their terms, the
passages that are found by words alone, their words, and a second vector for each statement in
another language. Numbers are little-endian and unpadded.
"""

import struct
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import IncompatibleStoreError
from ..core.ids import digest
from ..encoding.base import Vectors, unit
from ..encoding.bases import ENGLISH, MULTILINGUAL, Base
from ..text.words import wording
from .leads import MOST_LEADS
from .tags import Tag

TRACE_VERSION = 3
"""Raise it when the word rules, the readers or the layout change. Older traces are then rebuilt."""

# A statement's flags.
OPENS_PASSAGE, FIRST_PERSON, ASKS, RELATIVE_DATE = 1, 2, 4, 8
ANSWERS = 16
"""It was encoded, and is shown, with the message's question."""
LEANS_BACK = 32
"""It opens its message with a word like "she"."""

# Zero, which the first release never wrote here; the version; the model that it waits for; the
# dimension; the bytes of a term's signs; and the length of each of the five arrays.
_HEADER = struct.Struct("<HHHHHIIIII")
_PREFIX = struct.pack("<HH", 0, TRACE_VERSION)
_WAITS_FOR = (None, ENGLISH, MULTILINGUAL)


class Unpacked(NamedTuple):
    """The records of many traces, end to end."""

    counts: Array
    """For each trace, how many records it has in each of the five arrays."""
    statements: Array
    terms: Array
    word_passages: Array
    words: Array
    gists: Array


def is_current(trace: bytes) -> bool:
    return trace.startswith(_PREFIX)


def is_from_later_release(trace: bytes) -> bool:
    zero, version = struct.unpack_from("<HH", trace.ljust(4))
    return bool(zero == 0 and version > TRACE_VERSION)


def waits_for(trace: bytes) -> Base | None:
    """For a current trace, the model without which its statements could not be tagged."""
    return _WAITS_FOR[trace[len(_PREFIX)]]


def pack(shape: tuple[int, int], contents: Sequence[Any], missing: Base | None) -> bytes:
    arrays = list(map(np.array, contents, layouts(*shape)))
    header = _HEADER.pack(0, TRACE_VERSION, _WAITS_FOR.index(missing), *shape, *map(len, arrays))
    return b"".join([header, *(array.tobytes() for array in arrays)])


def trace_vector(trace: bytes) -> Vectors | None:
    """One unit vector for the whole entry; None if it was not encoded, or the trace is outdated."""
    if not (is_current(trace) and len(statements := unpack([trace]).statements)):
        return None
    return unit((statements["vector"] * statements["scale"][:, None]).sum(axis=0))


def unpack(traces: Sequence[bytes]) -> Unpacked:
    try:
        headers = np.array([_HEADER.unpack_from(trace) for trace in traces], np.intp)
        shape, counts = headers[:, 3:5].max(axis=0), headers[:, 5:]
        types = layouts(*shape.tolist())
        sizes = counts * [layout.itemsize for layout in types]
        ends = _HEADER.size + sizes.cumsum(axis=1)
        if ends[:, -1].tolist() != list(map(len, traces)):
            raise ValueError("their sizes disagree")
    except (ValueError, struct.error) as error:
        raise IncompatibleStoreError(
            f"stored vectors are damaged or come from several embedders ({error}); "
            "re-embed the store"
        ) from None
    arrays = []
    for layout, starts, stops in zip(types, (ends - sizes).T, ends.T, strict=True):
        cuts = zip(traces, starts.tolist(), stops.tolist(), strict=True)
        arrays.append(np.frombuffer(b"".join([trace[a:b] for trace, a, b in cuts]), layout))
    return Unpacked(counts, *arrays)


def wording_key(text: str, speaker: str | None = None) -> int:
    """Equal for exact copies by one speaker."""
    return int(digest(speaker or "", wording(text), size=8), 16)


@cache
def layouts(dimension: int, sign_bytes: int) -> list[np.dtype[Any]]:
    span = [("start", "<u4"), ("end", "<u4"), ("terms", "<u2")]
    statement = [
        *span,
        ("subject_terms", "u1"),  # How many of its terms name its subject.
        ("flags", "u1"),
        ("tags", "u1", (len(Tag),)),  # Chances out of 255; all 0 if it was not read.
        ("leads", "<u4", (MOST_LEADS, 2)),
        ("wording", "<u8"),
        ("first_day", "<i4"),  # The first date that it speaks of, as ordinals; else 0.
        ("last_day", "<i4"),
        ("scale", "<f4"),  # The pooled vector is the product of these two.
        ("vector", "i1", (dimension,)),
    ]
    term = [("key", "<u4"), ("flags", "u1"), ("signs", "u1", (sign_bytes,))]
    gist = [("vector", "i1", (dimension,)), ("scale", "<f4")]
    return [np.dtype(statement), np.dtype(term), np.dtype(span), np.dtype("<u4"), np.dtype(gist)]
