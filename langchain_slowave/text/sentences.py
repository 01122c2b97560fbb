"""Cuts text into sentences, and into passages of a bounded length."""

import re
from itertools import pairwise

from . import english

PASSAGE_CHARS = 500

Span = tuple[int, int]

_SENTENCE_END = re.compile(r"(?<!\b[A-Z])[.!?][\"'”’)\]]*\s+|[。！？।؟][」』”）]*\s*|\n\s*")
_BREAKS = [_SENTENCE_END, re.compile(r"[,;:]\s+|[，、；]"), re.compile(r"\s+")]
_WORD_OVERLAP = 60
_VISIBLE = re.compile(r"\S")
_LIST_NUMBER = re.compile(r"[\s*#]*\d{1,3}")
_LOOK_BACK = 8


def split_sentences(text: str) -> list[Span]:
    """Spans that cover the text. A line counts as a sentence."""
    cuts = [0]
    for match in _SENTENCE_END.finditer(text):
        if "\n" in match[0] or not _goes_on(text, cuts[-1], match.start()):
            cuts.append(match.end())
    return [(start, end) for start, end in pairwise([*cuts, len(text)]) if start < end]


def _goes_on(text: str, start: int, stop: int) -> bool:
    """Whether a full stop belongs to an abbreviation, an ellipsis or a list's number."""
    return text[stop] == "." and bool(
        text.endswith(".", start, stop)
        or english.ABBREVIATION.search(text, max(start, stop - _LOOK_BACK), stop)
        or _LIST_NUMBER.fullmatch(text, start, stop)
    )


def split_passages(text: str, most_chars: int = PASSAGE_CHARS) -> list[Span]:
    """Spans of similar length that cover the text, cut between sentences where possible."""
    spans = []
    start, stop = 0, len(text.rstrip())
    while (visible := _VISIBLE.search(text, start)) and stop - visible.start() > most_chars:
        start = visible.start()
        left = stop - start
        ideal = start + left // -(-left // most_chars)
        end = _break_near(text, ideal, start + most_chars // 3, start + most_chars)
        spans.append((start, end or ideal))
        # With no space to cut at, overlap, so that the word under the cut is whole somewhere.
        start = end or ideal - _WORD_OVERLAP
    return [*spans, (visible.start() if visible else 0, stop)]


def _break_near(text: str, ideal: int, earliest: int, latest: int) -> int | None:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return min(ends, key=lambda end: abs(end - ideal))
    return None
