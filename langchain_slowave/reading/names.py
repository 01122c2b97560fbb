"""Which of a text's terms are names, and which name its subject."""

import re
from itertools import pairwise

from ..text import english
from ..text.frames import LEAD_CHARS
from ..text.sentences import split_sentences
from ..text.words import Term, find_terms

# A term's flags.
NAME = 1
SUBJECT = 2
PHRASE = 4
"""Two neighbouring words of one name, which link more surely than either does alone."""

_HEADING = re.compile(r"[# ]{0,7}([^\n(]{1,100}?)(?: \([^\n]{1,80}\))?(?<![.!?,])\n")


def subject_of(content: str) -> str:
    """A heading, or else the name that the text opens with."""
    if heading := _HEADING.match(content):
        return heading[1]
    opening = content[:LEAD_CHARS]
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


def flagged_terms(text: str, body_start: int, subject_end: int) -> list[tuple[Term, int]]:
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
