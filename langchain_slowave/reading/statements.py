"""Reads an entry's text for what ranking needs: its statements, their terms, and its subject.

A statement is a piece of text that is encoded alone: a sentence of a user's message, or a passage
of anything else. A reply, and the middle of a long paste, are only split into words.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..core.records import Memory, Procedure
from ..core.vocabulary import Role
from ..text import english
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
from ..text.shortening import opening_of
from ..text.words import Term, find_terms

# A term's flags.
NAME = 1
SUBJECT = 2
PHRASE = 4
"""Two neighbouring words of one name, which link more surely than either does alone."""

_HEADING = re.compile(r"[# ]{0,7}([^\n(]{1,100}?)(?: \([^\n]{1,80}\))?(?<![.!?,])\n")
_OPENING_CHARS = 100
"""A subject is a name or a heading, and both are short."""
_ENCODED_OPENING, _ENCODED_ENDING = 40, 12
_ENCODED_CHARS_EACH = 100
"""Of a long message, so many sentences are encoded, or so many times this many characters."""
_SHORT_ANSWER_CHARS = 60
"""An answer this short is read together with its question."""
_PRETENCE_MESSAGES = 8
"""A role-play is taken to last for this many messages, unless it is ended."""


class TraceSource(NamedTuple):
    """All that a trace depends on, so equal sources give equal traces."""

    content: str
    day: date
    role: Role | None = None
    speaker: str | None = None
    question: str | None = None
    """What the assistant had just asked, if this is a short answer."""
    pretence: str | None = None
    """The sentence with which the user began a role-play that is still going on."""
    continues: bool = False
    """It is a later piece of a long message, so its opening is the middle of a paste."""


@dataclass(frozen=True, slots=True)
class Statement:
    sentence: Sentence
    text: str
    """What is encoded: its own words, after its speaker, subject, question or governing line."""
    meaning: str
    """The same without its speaker or subject."""
    terms: list[tuple[Term, int]]
    """Each with its flags."""
    opens_passage: bool


def trace_source(entry: Memory | Procedure, find: Callable[[str], Memory | None]) -> TraceSource:
    """`find` looks up the earlier messages of a thread by their ids."""
    if isinstance(entry, Procedure):
        return TraceSource(entry.content, entry.created_at.date())
    continues = not (entry.message_key or ".1").endswith(".1")
    source = TraceSource(
        entry.content, entry.when.date(), entry.role, entry.speaker, continues=continues
    )
    if entry.role != "human" or not (before := find(entry.previous or "")):
        return source
    first = entry.content[: split_sentences(entry.content[: 2 * _SHORT_ANSWER_CHARS])[0][1]]
    answers = len(first.strip()) <= _SHORT_ANSWER_CHARS and not QUESTION_MARK.search(first)
    answers &= not english.PLEASANTRY.search(first)
    question = closing_question(before.content) if answers and before.role == "ai" else None
    return source._replace(question=question, pretence=_pretence(entry, find))


def read_source(source: TraceSource) -> tuple[list[Statement], list[Span]]:
    """Its statements, and the passages that are found by their words alone."""
    content = source.content
    if source.role == "ai":
        return [], split_passages(content)
    if source.role is None:
        return _passages(source), []
    sentences = read_sentences(content) or (Sentence(0, len(content)),)
    is_middle = source.continues and len(sentences) > _ENCODED_OPENING + _ENCODED_ENDING
    opening = list(sentences[:1]) if is_middle else _within(sentences, _ENCODED_OPENING)
    ending = _within(sentences[len(opening) :][::-1], _ENCODED_ENDING)[::-1]
    start, end = opening[-1].end, ending[0].start if ending else len(content)
    middle = split_passages(content[start:end]) if content[start:end].strip() else []
    return _sentences(source, [*opening, *ending]), [(start + a, start + b) for a, b in middle]


def asking_share(text: str) -> float:
    if not QUESTION_MARK.search(text):
        return 0.0
    spans = split_sentences(text)
    asked = sum(end - start for start, end in spans if QUESTION_MARK.search(text, start, end))
    return asked / sum(end - start for start, end in spans)


def _pretence(message: Memory, find: Callable[[str], Memory | None]) -> str | None:
    earlier: Memory | None = message
    for _ in range(_PRETENCE_MESSAGES):
        if earlier is None:
            break
        if earlier.role == "human":
            opening = earlier.content[:PASSAGE_CHARS]
            if english.DONE_PRETENDING.search(opening):
                break
            if earlier is not message and (match := english.PRETENDING.search(opening)):
                start, end = next(s for s in split_sentences(opening) if s[1] >= match.end())
                return opening_of(opening[start:end].strip(), LEAD_CHARS)
        earlier = find(earlier.previous or "")
    return None


def _within(sentences: Sequence[Sentence], count: int) -> list[Sentence]:
    lengths = accumulate(one.end - one.start for one in sentences[:count])
    most = count * _ENCODED_CHARS_EACH
    return [one for one, length in zip(sentences, lengths, strict=False) if length <= most]


def _passages(source: TraceSource) -> list[Statement]:
    subject = _subject(source.content)[:_OPENING_CHARS]
    statements: list[Statement] = []
    for passage in split_led_passages(source.content):
        body = source.content[passage.start : passage.end]
        lead = f"{subject}: " if subject and statements else ""
        text = lead + body
        terms = _flagged_terms(text, len(lead), text.find(subject) + len(subject))
        statements.append(Statement(passage, text, body, terms, opens_passage=True))
    return statements


def _sentences(source: TraceSource, sentences: list[Sentence]) -> list[Statement]:
    content = source.content
    lead = f"{source.speaker[:_OPENING_CHARS]}: " if source.speaker else ""
    subject = "" if lead else _subject(content)
    statements: list[Statement] = []
    passage_start = 0
    for sentence in sentences:
        leads = sentence.leads if sentence.is_item else ()
        meaning = excerpt(content, [*leads, sentence[:2]])
        if source.question and not statements:
            meaning = f"{source.question} {meaning}"
        # A passage that begins inside a list is shown with its lead, and must leave it room.
        room = PASSAGE_CHARS - (LEAD_CHARS + 2 * len(GAP)) * bool(sentence.leads)
        opens = not statements or sentence.end - passage_start > room
        passage_start = sentence.start if opens else passage_start
        text = lead + meaning
        subject_end = len(lead) or (text.find(subject) + len(subject) if not statements else 0)
        terms = _flagged_terms(text, len(lead), subject_end)
        if not opens:
            terms = [(term, flags) for term, flags in terms if term.start >= len(lead)]
        statements.append(Statement(sentence, text, meaning, terms, opens))
    return statements


def _subject(content: str) -> str:
    """A heading, or else the name that the text opens with."""
    if heading := _HEADING.match(content):
        return heading[1]
    opening = content[:_OPENING_CHARS]
    start = end = 0
    for term in find_terms(opening):
        if term.start < end:
            continue
        gap = opening[end : term.start]
        joined = gap in english.NAME_JOINTS if end else gap.strip().lower() in ("", english.ARTICLE)
        if not (joined and _looks_like_name(opening, term)):
            break
        start, end = start if end else term.start, term.end
    return opening[start:end]


def _looks_like_name(text: str, term: Term) -> bool:
    return term.is_identifier or text[term.start].isupper()


def _flagged_terms(text: str, body_start: int, subject_end: int) -> list[tuple[Term, int]]:
    # Any word is capitalised at the start of a sentence.
    openings = {body_start + start for start, _ in split_sentences(text[body_start:])}
    terms = find_terms(text)
    flagged = []
    for term in terms:
        is_name = term.is_identifier or (text[term.start].isupper() and term.start not in openings)
        flagged.append((term, SUBJECT | NAME if term.start < subject_end else NAME * is_name))
    for first, second in pairwise(term for term in terms if text[term.start].isupper()):
        if text[first.end : second.start] in english.NAME_JOINTS:
            phrase = Term(f"{first.stem} {second.stem}", first.start, second.end)
            flagged.append((phrase, NAME | PHRASE))
    return flagged
