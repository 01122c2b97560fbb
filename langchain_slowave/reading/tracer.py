"""Makes an entry's trace: reads its text, encodes the statements, and packs the result."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from ..core.arrays import Array, quantize
from ..encoding.base import Encoded, Encoder
from ..encoding.bases import MULTILINGUAL
from ..text import english, languages
from ..text.dates import find_periods
from ..text.frames import QUESTION_MARK
from ..text.words import stems_of, term_key
from . import traces
from .leads import MOST_LEADS
from .names import SUBJECT
from .readers import Readers
from .statements import Reading, Statement, TraceSource, read_source
from .tags import LASTS

_STATEMENTS_AT_ONCE = 128
_SURELY_LASTS = 0.9


def make_traces(
    encoder: Encoder, second: Encoder | None, readers: Readers, sources: Sequence[TraceSource]
) -> list[bytes]:
    """`second` also encodes whatever the multilingual reader has read."""
    made: list[bytes] = []
    waiting: list[tuple[TraceSource, Reading]] = []
    texts: list[str] = []
    for source in sources:
        waiting.append((source, reading := read_source(source, readers)))
        texts += [statement.text for statement in reading.statements]
        # Token vectors are large, so only a few texts' worth are held at a time.
        if len(texts) >= _STATEMENTS_AT_ONCE or len(made) + len(waiting) == len(sources):
            encoded = iter(encoder.encode(texts))
            for one, own in waiting:
                made.append(_pack(one, own, list(islice(encoded, len(own.statements))), second))
            waiting, texts = [], []
    return made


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


def _pack(
    source: TraceSource, reading: Reading, encoded: list[Encoded], second: Encoder | None
) -> bytes:
    statements, passages, read = reading
    gists = []
    if second and read and read.sentences and read.base is MULTILINGUAL:
        gists = [one.pooled for one in second.encode([one.meaning for one in statements])]
    terms = list(map(_term_records, statements, encoded))
    shape = (len(encoded[0].pooled), terms[0]["signs"].shape[1]) if encoded else (0, 0)
    words = [sorted(map(term_key, stems_of(source.content[a:b]))) for a, b in passages]
    contents: tuple[Any, ...] = (
        [_record(source, *one) for one in zip(statements, encoded, terms, strict=True)],
        np.concatenate(terms) if terms else [],
        [(*span, len(keys)) for span, keys in zip(passages, words, strict=True)],
        [key for keys in words for key in keys],
        list(zip(*quantize(np.array(gists)), strict=True)) if gists else [],
    )
    return traces.pack(shape, contents, read.base if read and not read.sentences else None)


def _record(
    source: TraceSource, statement: Statement, encoded: Encoded, terms: Array
) -> tuple[object, ...]:
    sentence, tags = statement.sentence, statement.tags
    own = source.content[sentence.start : sentence.end]
    periods = find_periods(own, source.day, is_habit=tags[LASTS].sum() > _SURELY_LASTS)
    is_first = source.role == "human" and not source.content[: sentence.start].strip()
    flags = (
        traces.OPENS_PASSAGE * statement.opens_passage
        | traces.FIRST_PERSON * bool(english.FIRST_PERSON.search(own))
        | traces.ASKS * bool(QUESTION_MARK.search(own))
        | traces.ANSWERS * statement.is_answer
        | traces.LEANS_BACK * bool(is_first and languages.REFERS_BACK.match(own))
        | traces.RELATIVE_DATE * any(period.relative for period in periods)
    )
    (vector,), (scale,) = quantize(encoded.pooled[None])
    return (
        *sentence[:2],
        len(terms),
        min(np.count_nonzero(terms["flags"] & SUBJECT), 255),
        flags,
        np.rint(255 * tags),
        [*sentence.leads, *[(0, 0)] * MOST_LEADS][:MOST_LEADS],
        traces.wording_key(statement.meaning, source.speaker),
        *(periods[0][:2] if periods else (0, 0)),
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
    records = np.empty(len(signs), traces.layouts(len(encoded.pooled), signs.shape[1])[1])
    records["key"] = [term_key(stem) for stem in places or [statement.text]]
    records["flags"] = flags
    records["signs"] = signs
    return records
