"""Reads an entry's text for what ranking needs: passages, terms, names and a subject."""

import re
import zlib
from dataclasses import dataclass
from itertools import pairwise

from ...text import english
from ...text.sentences import split_passages, split_sentences
from ...text.words import Term, find_terms

# A term's flags.
NAME = 1
SUBJECT = 2
PHRASE = 4
"""Two neighbouring words of one name, which link more surely than either does alone."""

_HEADING = re.compile(r"[# ]{0,7}([^\n(]{1,100}?)(?: \([^\n]{1,80}\))?(?<![.!?,])\n")
_OPENING_CHARS = 100
"""A subject is a name or a heading, and both are short."""
_QUESTION_MARK = re.compile(r"[?？؟](?!\w*=)")


@dataclass(frozen=True, slots=True)
class Passage:
    start: int
    end: int
    text: str
    """What is encoded: the passage, after its speaker or subject."""
    terms: list[tuple[Term, int]]
    """Each with its flags."""
    asking: float
    """The share of it that is questions."""
    first_person: bool


def term_key(stem: str) -> int:
    return zlib.crc32(stem.encode())


def asking_share(text: str) -> float:
    if not _QUESTION_MARK.search(text):
        return 0.0
    spans = split_sentences(text)
    asked = sum(end - start for start, end in spans if _QUESTION_MARK.search(text, start, end))
    return asked / sum(end - start for start, end in spans)


def read_passages(content: str, speaker: str | None) -> list[Passage]:
    subject = (speaker or _subject(content))[:_OPENING_CHARS]
    passages: list[Passage] = []
    for start, end in split_passages(content):
        body = content[start:end]
        lead = f"{subject}: " if speaker or (subject and passages) else ""
        text = lead + body
        terms = _flagged_terms(text, len(lead), text.find(subject) + len(subject))
        first_person = bool(english.FIRST_PERSON.search(body))
        passages.append(Passage(start, end, text, terms, asking_share(body), first_person))
    return passages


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
