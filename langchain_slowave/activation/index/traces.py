"""A trace: all that ranking needs from an entry's text, worked out once when it is written.

It is stored, so its layout is fixed. Numbers are little-endian and nothing is padded.

    header     u16 passages, u16 dimension, u16 bytes of sign bits in a term (0 with no tokens)
    passages   u32 start, u32 end      the span of `content`, in characters
               u16 terms               how many of the terms below are its own; at least 1
               u8  subject_terms       how many of those name its subject
               u8  asking              the share of it that is questions, out of 255
               u8  first_person
               i32 first_day, last_day the first date that it speaks of, as ordinals; else 0
               f32 scale, i8 vector[]  the pooled vector is their product
    terms      u32 key                 CRC-32 of the stem in UTF-8
               u8  flags               1 name, 2 subject, 4 phrase
               u8  signs[]             the signs of the sum of its token vectors
"""

import struct
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import IncompatibleStoreError
from ...core.records import Memory, Procedure
from ...encoding import Encoded, Encoder, Vectors, unit
from ...text.dates import find_periods
from .arrays import Array, quantize
from .passages import SUBJECT, Passage, read_passages, term_key

_HEADER = struct.Struct("<HHH")
_PASSAGES_AT_ONCE = 128


class Unpacked(NamedTuple):
    passage_counts: Array
    passages: Array
    terms: Array


def make_traces(encoder: Encoder, entries: Sequence[Memory | Procedure]) -> list[bytes]:
    traces: list[bytes] = []
    waiting: list[tuple[Memory | Procedure, list[Passage]]] = []
    texts: list[str] = []
    for entry in entries:
        passages = read_passages(entry.content, getattr(entry, "speaker", None))
        waiting.append((entry, passages))
        texts += [passage.text for passage in passages]
        # Token vectors are large, so only a few texts' worth are held at a time.
        if len(texts) >= _PASSAGES_AT_ONCE or len(traces) + len(waiting) == len(entries):
            encoded = iter(encoder.encode(texts))
            traces += [_pack(one, own, list(islice(encoded, len(own)))) for one, own in waiting]
            waiting, texts = [], []
    return traces


def trace_vector(trace: bytes) -> Vectors:
    """One unit vector for the whole entry."""
    passages = unpack([trace]).passages
    return unit((passages["vector"] * passages["scale"][:, None]).sum(axis=0))


def unpack(traces: Sequence[bytes]) -> Unpacked:
    """The records of many traces, end to end."""
    try:
        headers = np.frombuffer(b"".join([trace[: _HEADER.size] for trace in traces]), "<u2")
        headers = headers.reshape(len(traces), 3).astype(np.intp)
        passage, term = _layouts(*headers[0, 1:].tolist())
        cuts = (_HEADER.size + headers[:, 0] * passage.itemsize).tolist()
        heads = [trace[_HEADER.size : cut] for trace, cut in zip(traces, cuts, strict=True)]
        tails = [trace[cut:] for trace, cut in zip(traces, cuts, strict=True)]
        passages = np.frombuffer(b"".join(heads), passage)
        terms = np.frombuffer(b"".join(tails), term)
        if (headers[:, 1:] != headers[0, 1:]).any() or passages["terms"].sum() != len(terms):
            raise ValueError("their sizes disagree")
    except ValueError as error:
        raise IncompatibleStoreError(
            f"stored vectors are damaged or come from several embedders ({error}); "
            "re-embed the store"
        ) from None
    return Unpacked(headers[:, 0], passages, terms)


def sign_bits(encoded: Encoded, spans: list[tuple[int, int]], owners: list[int]) -> Array:
    """A row of packed signs for each distinct term. `owners` numbers them as they first appear."""
    vectors = encoded.span_vectors(spans)
    distinct = 0
    for at, owner in enumerate(owners):
        if owner == distinct:
            vectors[owner] = vectors[at]
            distinct += 1
        else:
            vectors[owner] += vectors[at]
    return np.packbits(vectors[:distinct] > 0, axis=1)


@cache
def _layouts(dimension: int, sign_bytes: int) -> tuple[np.dtype[Any], np.dtype[Any]]:
    passage = [
        ("start", "<u4"),
        ("end", "<u4"),
        ("terms", "<u2"),
        ("subject_terms", "u1"),
        ("asking", "u1"),
        ("first_person", "u1"),
        ("first_day", "<i4"),
        ("last_day", "<i4"),
        ("scale", "<f4"),
        ("vector", "i1", (dimension,)),
    ]
    term = [("key", "<u4"), ("flags", "u1"), ("signs", "u1", (sign_bytes,))]
    return np.dtype(passage), np.dtype(term)


def _pack(entry: Memory | Procedure, passages: list[Passage], encoded: list[Encoded]) -> bytes:
    today = (entry.when if isinstance(entry, Memory) else entry.created_at).date()
    vectors, scales = quantize(np.array([one.pooled for one in encoded]))
    records, terms = [], []
    for passage, one, scale, vector in zip(passages, encoded, scales, vectors, strict=True):
        own = _term_records(passage, one)
        subject_terms = min(int(np.count_nonzero(own["flags"] & SUBJECT)), 255)
        days = next((period[:2] for period in find_periods(passage.text, today)), (0, 0))
        traits = (subject_terms, round(255 * passage.asking), passage.first_person)
        records.append((passage.start, passage.end, len(own), *traits, *days, scale, vector))
        terms.append(own.tobytes())
    shape = (vectors.shape[1], own["signs"].shape[1])
    head = _HEADER.pack(len(records), *shape) + np.array(records, _layouts(*shape)[0]).tobytes()
    return b"".join([head, *terms])


def _term_records(passage: Passage, encoded: Encoded) -> Array:
    places: dict[str, int] = {}
    owners = [places.setdefault(term.stem, len(places)) for term, _ in passage.terms]
    spans = [(term.start, term.end) for term, _ in passage.terms]
    flags = [0] * max(len(places), 1)
    for owner, (_, flag) in zip(owners, passage.terms, strict=True):
        flags[owner] |= flag
    # A text with no terms gets one for the whole of it, so that no passage is an empty range.
    signs = sign_bits(encoded, spans or [(0, len(passage.text))], owners or [0])
    records = np.empty(len(signs), _layouts(len(encoded.pooled), signs.shape[1])[1])
    records["key"] = [term_key(stem) for stem in places or [passage.text]]
    records["flags"] = flags
    records["signs"] = signs
    return records
