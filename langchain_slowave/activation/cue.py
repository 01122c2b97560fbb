"""The cue: a task and its surroundings, as weighted words and pooled vectors."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..encoding import Encoded, Encoder, Vectors, unit
from ..encoding.bases import MULTILINGUAL
from ..reading.readers import Readers
from ..reading.tags import Tag
from ..reading.tracer import sign_bits
from ..text import english
from ..text.dates import Period, find_periods
from ..text.frames import read_sentences
from ..text.sentences import PASSAGE_CHARS, split_passages, split_sentences
from ..text.words import Term, find_terms, stems_of, term_key

_MOST_SENTENCES = 8
"""Each costs a run of the encoder, so a long task gets only so many."""
_MOST_LINES_ALIKE = 3
"""A pasted log repeats a few lines, which would drown the request."""
_MOST_PERIODS = 4
"""Each is compared with every row."""
_SIGNATURE_WORDS = 64
"""Enough to tell two cues apart, and small enough to store with each assessment."""
_ASIDE_CHARS = 200
"""The goal and context are encoded on every call, so only their opening is."""

_MOST_CONTEXT_VALUES = 50
"""A context may be 64 KiB, and every word of it is looked up."""
_THIN_WORDS = 2
"""A task that points back and has no more words than this cannot stand alone."""
_SHORT_SENTENCE_WORDS = 4
"""Added to a sentence's length, so that one rare word alone does not look novel."""

_ASIDE = 0.5
"""How much a word counts that only surrounds the request: the goal's, the context's, a paste's."""

_DIGIT = re.compile(r"\d")
_POINTERS = stems_of(english.POINTERS)


class Request(NamedTuple):
    tags: Set[Tag]
    is_foreign: bool


@dataclass(frozen=True, slots=True)
class Cue:
    """Arrays hold a row for each distinct word."""

    words: list[str]
    keys: Array
    emphasis: Array
    """How much each word counts, before its rarity in the scope is known."""
    signs: Array
    """All zeros for a word that can only be matched exactly."""
    pooled: Vectors
    """One row, or one for each chosen sentence of a long task."""
    periods: list[Period]
    is_personal: bool
    """Whether it speaks of the asker's own affairs, of which the scope is likely to know."""
    in_first_person: bool
    read: Callable[[], Request]
    """A working set often has no use for the reader."""

    def has(self, tag: Tag) -> bool:
        return tag in self.read().tags

    @property
    def signature(self) -> bytes:
        """Hashes of the leading words, so it holds no text and outlives the embedder."""
        return self.keys[:_SIGNATURE_WORDS].astype("<u4").tobytes()


class _Part(NamedTuple):
    text: str
    terms: list[Term]
    emphasis: float


def make_cue(
    encoder: Encoder,
    readers: Readers,
    task: str,
    *,
    now: datetime,
    goal: str | None = None,
    context: Mapping[str, Any] | None = None,
    previous_turn: str | None = None,
) -> Cue:
    parts, rest = _read_task(task)
    own, spoken = len(parts), " ".join(part.text for part in parts)
    if english.YESTERDAY.search(spoken):
        # It is matched as a date. As a word it would find what was said of another day.
        parts, rest = _read_task(english.YESTERDAY.sub("then", task))
        own = len(parts)
    if previous_turn and _is_thin(task, parts):
        text = " ".join(part.text for part in _read_task(previous_turn)[0])[:PASSAGE_CHARS]
        parts.append(_Part(text, find_terms(text), 1.0))
    facts = " ".join(
        value[:PASSAGE_CHARS] for value in islice(_values(context), _MOST_CONTEXT_VALUES)
    )
    aside = f"{(goal or '')[:_ASIDE_CHARS]} {facts}".strip()
    terms = find_terms(aside)
    # A goal that only restates the task is not worth a second run of the encoder.
    if {term.stem for term in terms} - {term.stem for part in parts for term in part.terms}:
        # However much there is of it, it has at most half the say of the task.
        task_terms = sum(len(part.terms) for part in parts)
        emphasis = _ASIDE * min(1.0, max(task_terms, 1) / max(len(terms), 1))
        parts.append(
            _Part(aside[:_ASIDE_CHARS], [t for t in terms if t.end <= _ASIDE_CHARS], emphasis)
        )
        rest.append(_Part(aside, terms, emphasis))

    if encoder.has_tokens:
        encoded = encoder.encode([part.text for part in parts], as_query=True)
        pooled = np.array([one.pooled for one in encoded[:own]])
        for part, one in zip(parts[own:], encoded[own:], strict=True):
            pooled = unit(pooled + np.float32(part.emphasis) * one.pooled)
    else:
        # Each call may cross a network, so there is only one.
        encoded = encoder.encode(["\n".join(part.text for part in parts)], as_query=True)
        pooled, encoded = encoded[0].pooled[None], encoded * len(parts)

    periods = find_periods(spoken, now.date())[:_MOST_PERIODS]
    return Cue(
        *_words(parts, encoded, rest),
        pooled,
        periods,
        is_personal=bool(english.PERSONAL.search(spoken)),
        in_first_person=bool(english.FIRST_PERSON.search(spoken)),
        read=cache(partial(_read, readers, spoken)),
    )


def _words(
    parts: list[_Part], encoded: list[Encoded], rest: list[_Part]
) -> tuple[list[str], Array, Array, Array]:
    """Each distinct word as it is first met, with its key, emphasis and signs."""
    seen: dict[str, tuple[str, float]] = {}
    blocks = []
    for at, part in enumerate(parts + rest):
        new = []
        for term in part.terms:
            if term.stem not in seen:
                seen[term.stem] = part.text[term.start : term.end], part.emphasis
                new.append(term)
        if at < len(parts):
            block = sign_bits(encoded[at], [term[1:3] for term in new], list(range(len(new))))
            # "build-2013" is as like "build-2031" as can be, and is not it.
            block[[term.is_identifier for term in new]] = 0
            blocks.append(block)
    blocks.append(np.zeros((len(seen) - sum(map(len, blocks)), blocks[0].shape[1]), np.uint8))
    return (
        [word for word, _ in seen.values()],
        np.array([term_key(stem) for stem in seen], np.uint32),
        np.array([emphasis for _, emphasis in seen.values()], np.float32),
        np.concatenate(blocks),
    )


def _read_task(task: str) -> tuple[list[_Part], list[_Part]]:
    """The parts worth encoding, and the rest, whose words can still be matched exactly."""
    if len(task) <= PASSAGE_CHARS:
        return [_Part(task, find_terms(task), 1.0)], []
    sentences = [_Part(text, find_terms(text), 1.0) for text in _varied_sentences(task)]
    counts = Counter(term.stem for sentence in sentences for term in sentence.terms)

    def novelty(at: int) -> float:
        # People put the request before or after what they paste.
        if at in (0, 1, len(sentences) - 2, len(sentences) - 1):
            return float("inf")
        terms = sentences[at].terms
        rare = sum(1 / counts[term.stem] for term in terms if term.stem.isalpha())
        return rare / (len(terms) + _SHORT_SENTENCE_WORDS)

    order = sorted(range(len(sentences)), key=novelty, reverse=True)
    chosen = [sentences[at] for at in sorted(order[:_MOST_SENTENCES])]
    rest = [sentences[at]._replace(emphasis=_ASIDE) for at in order[_MOST_SENTENCES:]]
    return chosen or [_Part("", [], 1.0)], rest


def _varied_sentences(text: str) -> Iterator[str]:
    """Its sentences, but only the first few of those that differ just in numbers, as in a log."""
    shapes: Counter[str] = Counter()
    for start, end in split_sentences(text):
        sentence = text[start:end].strip()
        shape = " ".join(word for word in sentence.split() if not _DIGIT.search(word))
        shapes[shape] += 1
        if sentence and shapes[shape] <= _MOST_LINES_ALIKE:
            yield from (sentence[first:last] for first, last in split_passages(sentence))


def _is_thin(task: str, parts: list[_Part]) -> bool:
    """Whether the task leans on what was said before it."""
    informative = {term.stem for part in parts for term in part.terms} - _POINTERS
    return not informative or (
        len(informative) <= _THIN_WORDS and bool(english.POINTS_BACK.search(task))
    )


def _read(readers: Readers, text: str) -> Request:
    if not (spans := [sentence[:2] for sentence in read_sentences(text)]):
        return Request(set(), False)
    read = readers.read(text, spans)
    tags = {tag for part in read.parts for tag in Tag if part.tags[tag] > 0.5}
    return Request(tags, bool(read.parts) and read.base is MULTILINGUAL)


def _values(value: object) -> Iterator[str]:
    """The text and numbers in a JSON value. Keys such as "path" say little about the task."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _values(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
