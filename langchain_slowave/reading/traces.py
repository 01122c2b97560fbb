"""A trace: all that ranking needs from an entry's text, worked out once when it is written.

Its layout is `_HEADER`, then the arrays of `_layouts` in order: statements, their terms, the
passages that are found by words alone, and their words. Numbers are little-endian and unpadded.
"""

import struct
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array, quantize
from ..core.errors import IncompatibleStoreError
from ..core.ids import digest
from ..encoding.base import Encoded, Encoder, Vectors, unit
from ..text import english
from ..text.dates import find_periods
from ..text.sentences import Span
from ..text.words import stems_of, term_key, wording
from .standing import StandingScore
from .statements import SUBJECT, Statement, TraceSource, asking_share, read_source

TRACE_VERSION = 2
"""Raise it when the word rules, fitted scores or layout change. Older traces are then rebuilt."""

# A statement's flags.
OPENS_PASSAGE = 1
FIRST_PERSON = 2
NEEDS_CONTEXT = 4
"""It is shown with a lead, a question or a pretence."""

# Zero, which the first release never wrote here; the version; the dimension; the bytes of a
# term's signs; and the length of each of the four arrays.
_HEADER = struct.Struct("<HHHHIIII")
_PREFIX = struct.pack("<HH", 0, TRACE_VERSION)
_STATEMENTS_AT_ONCE = 128
_MATERIAL = 0.3
"""What is left of the standing score of code, a quotation or a role-play."""
_ANSWER = 0.35
"""Added to the standing score of a short answer: the assistant asked because it mattered."""


class Unpacked(NamedTuple):
    """The records of many traces, end to end."""

    counts: Array
    """For each trace, how many records it has in each of the four arrays."""
    statements: Array
    terms: Array
    word_passages: Array
    words: Array


def is_current(trace: bytes) -> bool:
    return trace.startswith(_PREFIX)


def is_from_later_release(trace: bytes) -> bool:
    zero, version = struct.unpack_from("<HH", trace.ljust(4))
    return bool(zero == 0 and version > TRACE_VERSION)


def make_traces(
    encoder: Encoder, standing: StandingScore, sources: Sequence[TraceSource]
) -> list[bytes]:
    traces: list[bytes] = []
    waiting: list[tuple[TraceSource, list[Statement], list[Span]]] = []
    texts: list[str] = []
    for source in sources:
        statements, word_passages = read_source(source)
        waiting.append((source, statements, word_passages))
        texts += [statement.text for statement in statements]
        # Token vectors are large, so only a few texts' worth are held at a time.
        if len(texts) >= _STATEMENTS_AT_ONCE or len(traces) + len(waiting) == len(sources):
            encoded = iter(encoder.encode(texts))
            for one, own, spans in waiting:
                traces.append(_pack(one, own, list(islice(encoded, len(own))), spans, standing))
            waiting, texts = [], []
    return traces


def trace_vector(trace: bytes) -> Vectors | None:
    """One unit vector for the whole entry; None if it was not encoded, or the trace is outdated."""
    if not (is_current(trace) and len(statements := unpack([trace]).statements)):
        return None
    return unit((statements["vector"] * statements["scale"][:, None]).sum(axis=0))


def unpack(traces: Sequence[bytes]) -> Unpacked:
    try:
        headers = np.array([_HEADER.unpack_from(trace) for trace in traces], np.intp)
        shape, counts = headers[:, 2:4].max(axis=0), headers[:, 4:]
        layouts = _layouts(*shape.tolist())
        sizes = counts * [layout.itemsize for layout in layouts]
        ends = _HEADER.size + sizes.cumsum(axis=1)
        if ends[:, -1].tolist() != list(map(len, traces)):
            raise ValueError("their sizes disagree")
    except (ValueError, struct.error) as error:
        raise IncompatibleStoreError(
            f"stored vectors are damaged or come from several embedders ({error}); "
            "re-embed the store"
        ) from None
    arrays = []
    for layout, starts, stops in zip(layouts, (ends - sizes).T, ends.T, strict=True):
        cuts = zip(traces, starts.tolist(), stops.tolist(), strict=True)
        arrays.append(np.frombuffer(b"".join([trace[a:b] for trace, a, b in cuts]), layout))
    return Unpacked(counts, *arrays)


def wording_key(text: str, speaker: str | None = None) -> int:
    """Equal for exact copies by one speaker."""
    return int(digest(speaker or "", wording(text), size=8), 16)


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
def _layouts(dimension: int, sign_bytes: int) -> list[np.dtype[Any]]:
    span = [("start", "<u4"), ("end", "<u4"), ("terms", "<u2")]
    statement = [
        *span,
        ("subject_terms", "u1"),  # How many of its terms name its subject.
        ("flags", "u1"),
        ("asking", "u1"),  # This and the two scores are out of 255.
        ("standing", "u1"),
        ("change", "u1"),
        ("wording", "<u8"),
        ("first_day", "<i4"),  # The first date that it speaks of, as ordinals; else 0.
        ("last_day", "<i4"),
        ("scale", "<f4"),  # The pooled vector is the product of these two.
        ("vector", "i1", (dimension,)),
    ]
    term = [("key", "<u4"), ("flags", "u1"), ("signs", "u1", (sign_bytes,))]
    return [np.dtype(statement), np.dtype(term), np.dtype(span), np.dtype("<u4")]


def _pack(
    source: TraceSource,
    statements: list[Statement],
    encoded: list[Encoded],
    word_passages: list[Span],
    standing: StandingScore,
) -> bytes:
    terms = list(map(_term_records, statements, encoded))
    shape = (len(encoded[0].pooled), terms[0]["signs"].shape[1]) if encoded else (0, 0)
    words = [sorted(map(term_key, stems_of(source.content[a:b]))) for a, b in word_passages]
    contents: tuple[Any, ...] = (
        [_record(source, *one, standing) for one in zip(statements, encoded, terms, strict=True)],
        np.concatenate(terms) if terms else [],
        [(*span, len(keys)) for span, keys in zip(word_passages, words, strict=True)],
        [key for keys in words for key in keys],
    )
    arrays = list(map(np.array, contents, _layouts(*shape)))
    header = _HEADER.pack(0, TRACE_VERSION, *shape, *map(len, arrays))
    return b"".join([header, *(array.tobytes() for array in arrays)])


def _record(
    source: TraceSource,
    statement: Statement,
    encoded: Encoded,
    terms: Array,
    standing: StandingScore,
) -> tuple[object, ...]:
    sentence = statement.sentence
    own = source.content[sentence.start : sentence.end]
    is_answer = bool(source.question) and not source.content[: sentence.start].strip()
    scores = standing(own if is_answer else statement.meaning, encoded.pooled)
    scores[0] = min(scores[0] + _ANSWER * is_answer, 1)
    if sentence.is_material or source.pretence:
        scores *= _MATERIAL
    refers_back = source.role == "human" and english.REFERS_BACK.match(own)
    flags = (
        OPENS_PASSAGE * statement.opens_passage
        | FIRST_PERSON * bool(english.FIRST_PERSON.search(own))
        | NEEDS_CONTEXT * bool(sentence.leads or is_answer or source.pretence or refers_back)
    )
    days = next((period[:2] for period in find_periods(own, source.day)), (0, 0))
    (vector,), (scale,) = quantize(encoded.pooled[None])
    return (
        *sentence[:2],
        len(terms),
        min(np.count_nonzero(terms["flags"] & SUBJECT), 255),
        flags,
        *np.rint(255 * np.r_[asking_share(own), scores]),
        wording_key(statement.meaning, source.speaker),
        *days,
        scale,
        vector,
    )


def _term_records(statement: Statement, encoded: Encoded) -> Array:
    places: dict[str, int] = {}
    owners = [places.setdefault(term.stem, len(places)) for term, _ in statement.terms]
    spans = [(term.start, term.end) for term, _ in statement.terms]
    flags = [0] * max(len(places), 1)
    for owner, (_, flag) in zip(owners, statement.terms, strict=True):
        flags[owner] |= flag
    # A text with no terms gets one for the whole of it, so that no statement is an empty range.
    signs = sign_bits(encoded, spans or [(0, len(statement.text))], owners or [0])
    records = np.empty(len(signs), _layouts(len(encoded.pooled), signs.shape[1])[1])
    records["key"] = [term_key(stem) for stem in places or [statement.text]]
    records["flags"] = flags
    records["signs"] = signs
    return records
