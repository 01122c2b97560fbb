"""The other parts of its message that a tagged sentence is shown with, so as not to mislead."""

from collections.abc import Iterator, Sequence

from ..core.arrays import Array
from ..text import english, languages
from ..text.frames import Sentence, shortened
from ..text.sentences import Span
from .reader import Tagged
from .tags import LASTS, Tag

SHORT_CHARS = 60
"""So short a text may well mean nothing, or something else, without the one beside it."""
MOST_LEADS = 3


def with_leads(
    text: str, sentences: Sequence[Sentence], read: Sequence[Sequence[Tagged]]
) -> list[tuple[Sentence, Array]]:
    """Each part of each sentence, with its tags. A sentence brings the leads of its layout."""
    parts = [(one, part) for one, own in zip(sentences, read, strict=True) for part in own]
    tagged = [part for _, part in parts]
    led = []
    for at, (sentence, part) in enumerate(parts):
        leads = [*_frames(text, sentence, part), *_asides(text, tagged, at)]
        if not leads and at and languages.REFERS_BACK.match(text, part.start):
            leads = [_antecedent(text, tagged, at)]
        elif not leads and at and english.ENDS_POINTING_BACK.match(text, part.start, part.end):
            leads = [shortened(text, *tagged[at - 1][:2])]
        tags = part.tags.copy()
        # Whatever is shown with a private sentence would give it away.
        for lead in (one for one in tagged if shortened(text, *one[:2]) in leads):
            if lead.tags[Tag.PRIVATE] > 0.5:
                tags[Tag.PRIVATE], tags[LASTS] = tags[Tag.PRIVATE] + tags[LASTS].sum(), 0
        kept = tuple(dict.fromkeys(leads))[:MOST_LEADS]
        led.append((Sentence(part.start, part.end, kept, sentence.is_item), tags))
    return led


def _frames(text: str, sentence: Sentence, part: Tagged) -> Iterator[Span]:
    """A label like "ERROR:" frames a paste, and not what its writer adds some lines below."""
    for start, end in sentence.leads:
        is_label = text[start:end].endswith(":") and " " not in text[start:end]
        is_below = "\n" in text[end : part.start].lstrip()
        is_own = part.tags[LASTS].sum() > 0.5 and not sentence.is_item
        if not (is_label and is_own and is_below):
            yield start, end


def _asides(text: str, parts: Sequence[Tagged], at: int) -> Iterator[Span]:
    """What frames someone else's words, takes a joke back, or asks for discretion."""
    if (tag := parts[at].tags.argmax()) not in (Tag.NOT_THEIRS, Tag.PRIVATE):
        return
    first = last = at
    while first and parts[first - 1].tags.argmax() == tag:
        first -= 1
    while last + 1 < len(parts) and parts[last + 1].tags.argmax() == tag:
        last += 1
    near = {first - 1, last + 1, at + 1} if tag == Tag.NOT_THEIRS else {at - 1, at + 1}
    for place in sorted(near & {*range(len(parts))}):
        start, end, tags, _ = parts[place]
        is_frame = tag == Tag.NOT_THEIRS and place == (first - 1 if first else last + 1)
        is_aside = end - start <= SHORT_CHARS and text[end - 1] not in "?？"
        if tags.argmax() != Tag.PRIVATE and (is_frame or is_aside):
            yield shortened(text, start, end)


def _antecedent(text: str, parts: Sequence[Tagged], at: int) -> Span:
    """The sentence that says who is meant. Of one that does not last, only the person."""
    while at > 1 and languages.REFERS_BACK.match(text, parts[at - 1].start):
        at -= 1
    start, end, tags, _ = parts[at - 1]
    if tags[LASTS].sum() < 0.5 and (person := english.PERSON.search(text, start, end)):
        return person.span()
    return shortened(text, start, end)
