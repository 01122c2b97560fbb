"""Cuts text into sentences, and into passages of a bounded length."""

import re
from itertools import pairwise

import regex

from . import english, languages

PASSAGE_CHARS = 500

Span = tuple[int, int]

_SENTENCE_END = regex.compile(
    r"(?V1)(?<!\b[A-Z])[.!?][\"'”’»)\]]*\s+|\n\s*"
    r"|[[\p{Sentence_Terminal}།]--[.!?．․]]+[」』”）]*\s*"
)
_ABBREVIATION = re.compile(rf"\b(?:{english.ABBREVIATION}|{languages.ABBREVIATION})$", re.I)
_BREAKS = [_SENTENCE_END, regex.compile(r"[,;:]\s+|[，、；]"), regex.compile(r"\s+")]
_WORD_OVERLAP = 60
_VISIBLE = re.compile(r"\S")
_LIST_NUMBER = re.compile(r"[\s*#]*\d{1,3}")
_LOOK_BACK = 8
_CLOSERS = "\"'”’)] "


def split_sentences(text: str) -> list[Span]:
    """Spans that cover the text. A line counts as a sentence."""
    cuts = [0]
    for match in _SENTENCE_END.finditer(text):
        if "\n" in match[0] or not _goes_on(text, cuts[-1], match.start()):
            cuts.append(match.end())
    return [(start, end) for start, end in pairwise([*cuts, len(text)]) if start < end]


def is_run_on(sentence: str) -> bool:
    """Whether it may be several: it ends with no stop, or is in a script that chains clauses."""
    return not sentence.rstrip(_CLOSERS).endswith((".", "!", "?")) or "，" in sentence


def _goes_on(text: str, start: int, stop: int) -> bool:
    """Whether a full stop belongs to an abbreviation, an ellipsis or a number."""
    return text[stop] == "." and bool(
        text.endswith(".", start, stop)
        or _ABBREVIATION.search(text, max(start, stop - _LOOK_BACK), stop)
        or _LIST_NUMBER.fullmatch(text, start, stop)
        or (text[stop - 1].isdigit() and _ends_ordinal(text, stop))
    )


def _ends_ordinal(text: str, stop: int) -> bool:
    near = languages.ORDINAL.finditer(text, max(stop - _LOOK_BACK, 0), stop + 2 * _LOOK_BACK)
    return any(match.end() == stop + 1 for match in near)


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
