"""Reads an entry's text into statements: the pieces that are encoded, tagged and shown alone.

A statement is a sentence of a user's message, what a reply says came of something, or a passage of
anything else. A reply as a whole, and the middle of a long paste, are only split into words.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.records import Memory, Procedure
from ..core.vocabulary import Role
from ..text.frames import (
    GAP,
    LEAD_CHARS,
    QUESTION_MARK,
    Sentence,
    closing_question,
    excerpt,
    read_sentences,
    split_led_passages,
)
from ..text.sentences import PASSAGE_CHARS, Span, split_passages, split_sentences
from ..text.words import Term, find_words
from .leads import SHORT_CHARS, with_leads
from .names import flagged_terms, subject_of
from .reader import Tagged
from .readers import Read, Readers
from .tags import Tag

_OPENING_SENTENCES, _ENDING_SENTENCES = 40, 12
"""Of a long message only so many are encoded, as people write before or after what they paste."""
_USUAL_SENTENCE_CHARS = 100
_REPLY_SENTENCES = 2
"""A long reply says what came of its task as it opens or as it ends."""
_MOST_REPORT_PASSAGES = 2
"""A longer reply is mostly advice, so only its opening is worth a run of the reader."""
_SURELY = 0.9
_UNREAD = np.zeros(len(Tag))


class TraceSource(NamedTuple):
    """All that a trace depends on, so equal sources give equal traces."""

    content: str
    day: date
    role: Role | None = None
    speaker: str | None = None
    question: str | None = None
    """What the message answers, where it may be too short to mean much alone."""
    continues: bool = False
    """It is a later piece of a long message, so its opening is the middle of a paste."""
    is_procedure: bool = False


@dataclass(frozen=True, slots=True)
class Statement:
    sentence: Sentence
    tags: Array
    text: str
    """What is encoded: its own words, after its speaker, subject, question or governing line."""
    meaning: str
    """The same without its speaker or subject."""
    terms: list[tuple[Term, int]]
    """Each with its flags."""
    opens_passage: bool = True
    is_answer: bool = False


class Reading(NamedTuple):
    statements: list[Statement]
    word_passages: list[Span]
    read: Read | None


def trace_source(entry: Memory | Procedure, find: Callable[[str], Memory | None]) -> TraceSource:
    """`find` looks up the earlier messages of a thread by their ids."""
    if isinstance(entry, Procedure):
        return TraceSource(entry.content, entry.created_at.date(), is_procedure=True)
    question, before = None, find(entry.previous or "") if entry.role else None
    if before and before.role != entry.role:
        if entry.role == "ai":
            question = before.content if len(before.content) <= SHORT_CHARS else None
        else:
            first = entry.content[: split_sentences(entry.content[: 2 * SHORT_CHARS])[0][1]]
            answers = len(first.strip()) <= SHORT_CHARS and not QUESTION_MARK.search(first)
            question = closing_question(before.content) if answers else None
    continues = not (entry.message_key or ".1").endswith(".1")
    return TraceSource(
        entry.content, entry.when.date(), entry.role, entry.speaker, question, continues
    )


def read_source(source: TraceSource, readers: Readers) -> Reading:
    return {None: _read_note, "human": _read_message, "ai": _read_reply}[source.role](
        source, readers
    )


def _read_note(source: TraceSource, readers: Readers) -> Reading:
    """Only its opening is offered unasked, so only that is tagged."""
    content, passages = source.content, split_led_passages(source.content)
    tags, read, subject = _UNREAD, None, subject_of(content)
    if not source.is_procedure:
        read = readers.read(content, split_sentences(content[: passages[0].end]))
        parts = (part.tags for part in read.parts)
        tags = max(parts, key=lambda tags: tags[Tag.PRIVATE], default=tags)
    statements: list[Statement] = []
    for passage in passages:
        body = content[passage.start : passage.end]
        lead = f"{subject}: " if subject and statements else ""
        text = lead + body
        terms = flagged_terms(text, len(lead), text.find(subject) + len(subject))
        statements.append(Statement(passage, _UNREAD if statements else tags, text, body, terms))
    return Reading(statements, [], read)


def _read_reply(source: TraceSource, readers: Readers) -> Reading:
    content, passages = source.content, split_passages(source.content)
    spans = [(a, a + len(content[a:b].rstrip())) for a, b in split_sentences(content)]
    if len(passages) > _MOST_REPORT_PASSAGES:
        spans = [span for span in spans[:_REPLY_SENTENCES] if span[0] < SHORT_CHARS]
    elif len(passages) > 1:
        spans = sorted({*spans[:_REPLY_SENTENCES], spans[-1]})
    spans = [(start, min(end, start + PASSAGE_CHARS)) for start, end in spans]
    read = readers.read(content, spans, is_reply=True)
    told = [part for part in read.parts if part.tags[Tag.OUTCOME] > 0.5]
    if not (told := told or (read.parts if _answers_an_order(source, readers) else [])):
        return Reading([], passages, read)
    # A booking and its number may be two sentences, and neither is much use alone.
    start = told[0].start
    end = max(part.end for part in told if part.end - start <= PASSAGE_CHARS)
    text = f"{source.question} {content[start:end]}" if source.question else content[start:end]
    tags = max((part.tags for part in told), key=lambda tags: tags[Tag.OUTCOME])
    # A reply's tags do not say whether it is delicate, so it is also read as if the user said it.
    for part in readers.read(text, split_sentences(text)).parts:
        tags = part.tags if part.tags[Tag.PRIVATE] > _SURELY else tags
    terms = flagged_terms(text, 0, 0)
    outcome = Statement(Sentence(start, end), tags, text, text, terms, True, bool(source.question))
    return Reading([outcome], passages, read)


def _answers_an_order(source: TraceSource, readers: Readers) -> bool:
    """A short answer to a short order is what came of it, however it is worded."""
    if not source.question or len(source.content) > 2 * SHORT_CHARS:
        return False
    if QUESTION_MARK.search(source.question):  # Such an answer often only repeats a memory.
        return False
    asked = readers.read(source.question, split_sentences(source.question)).parts
    is_order = bool(asked) and all(part.tags.argmax() == Tag.ONE_OFF for part in asked)
    return is_order and len(find_words(source.content)) > 1


def _read_message(source: TraceSource, readers: Readers) -> Reading:
    content = source.content
    sentences = read_sentences(content) or (Sentence(0, len(content)),)
    is_middle = source.continues and len(sentences) > _OPENING_SENTENCES + _ENDING_SENTENCES
    opening = list(sentences[:1]) if is_middle else _within(sentences, _OPENING_SENTENCES)
    ending = _within(sentences[len(opening) :][::-1], _ENDING_SENTENCES)[::-1]
    start, end = opening[-1].end, ending[0].start if ending else len(content)
    middle = split_passages(content[start:end]) if content[start:end].strip() else []
    kept = [*opening, *ending]
    read = readers.read(content, [one[:2] for one in kept], question=source.question)
    tagged = with_leads(
        content, kept, read.sentences or [[Tagged(*one[:2], _UNREAD)] for one in kept]
    )
    words = [(start + first, start + last) for first, last in middle]
    return Reading(_statements(source, tagged), words, read)


def _within(sentences: Sequence[Sentence], count: int) -> list[Sentence]:
    lengths = accumulate(one.end - one.start for one in sentences[:count])
    most = count * _USUAL_SENTENCE_CHARS
    return [one for one, length in zip(sentences, lengths, strict=False) if length <= most]


def _statements(source: TraceSource, tagged: list[tuple[Sentence, Array]]) -> list[Statement]:
    content = source.content
    lead = f"{source.speaker[:LEAD_CHARS]}: " if source.speaker else ""
    subject = "" if lead else subject_of(content)
    statements: list[Statement] = []
    passage_start = 0
    for sentence, tags in tagged:
        leads = sentence.leads if sentence.is_item else ()
        meaning = excerpt(content, [*leads, sentence[:2]])
        if is_answer := bool(source.question and not statements and tags[Tag.SOCIAL] < 0.5):
            meaning = f"{source.question} {meaning}"
        # A passage that begins inside a list is shown with its lead, and must leave it room.
        room = PASSAGE_CHARS - (LEAD_CHARS + 2 * len(GAP)) * bool(sentence.leads)
        opens = not statements or sentence.end - passage_start > room
        passage_start = sentence.start if opens else passage_start
        text = lead + meaning
        subject_end = len(lead) or (text.find(subject) + len(subject) if not statements else 0)
        terms = flagged_terms(text, len(lead), subject_end)
        if not opens:
            terms = [(term, flags) for term, flags in terms if term.start >= len(lead)]
        statements.append(Statement(sentence, tags, text, meaning, terms, opens, is_answer))
    return statements
