"""Cuts long text into passages: the pieces that are encoded, matched and shown."""

import re
from itertools import pairwise

PASSAGE_CHARS = 500

_SENTENCE_END = re.compile(r"(?<!\b[A-Z])[.!?][\"')\]]*\s+|[。！？]\s*|\n\s*")
_BREAKS = [_SENTENCE_END, re.compile(r"[,;:]\s+|[，、；]"), re.compile(r"\s+")]
_WORD_OVERLAP = 60
_VISIBLE = re.compile(r"\S")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Spans that cover the text. A line counts as a sentence."""
    cuts = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    return [(start, end) for start, end in pairwise(cuts) if start < end]


def split_passages(text: str) -> list[tuple[int, int]]:
    """Spans of similar length that cover the text, cut between sentences where possible."""
    spans = []
    start, stop = 0, len(text.rstrip())
    while (visible := _VISIBLE.search(text, start)) and stop - visible.start() > PASSAGE_CHARS:
        start = visible.start()
        left = stop - start
        ideal = start + left // -(-left // PASSAGE_CHARS)
        end = _break_near(text, ideal, start + PASSAGE_CHARS // 3, start + PASSAGE_CHARS)
        spans.append((start, end or ideal))
        # With no space to cut at, overlap, so that the word under the cut is whole somewhere.
        start = end or ideal - _WORD_OVERLAP
    return [*spans, (visible.start() if visible else 0, stop)]


def _break_near(text: str, ideal: int, earliest: int, latest: int) -> int | None:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return min(ends, key=lambda end: abs(end - ideal))
    return None
