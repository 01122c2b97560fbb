"""Finds the little that a sentence needs from before it, so that it does not mislead alone.

A bullet needs the line that governs it, and a quoted sentence needs its frame.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from . import english
from .sentences import PASSAGE_CHARS, Span, split_passages, split_sentences

LEAD_CHARS = 120
"""Of a longer lead, only this much is shown."""
GAP = " … "

QUESTION_MARK = re.compile(r"[?？؟](?!\w*=)")

_CODE = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.M | re.S)
_BULLET = re.compile(r"(?:[-*•–+]\s|[-•・]|\(?(?:\d{1,3}|[a-z])[.)]\s)")
_OPENS_LIST = re.compile(r"[:：][\s*_]*$|^#+ ")
_LABEL = re.compile(r"[^:：\n]{2,80}(?:: |：)")
_QUOTE_MARK = re.compile(r'[“«「„]|[”»」]|(?<!\d)"')
_BARE_ITEM_CHARS = 60
"""A line this short under a colon is an item, even with no bullet."""


class Sentence(NamedTuple):
    start: int
    end: int
    leads: tuple[Span, ...] = ()
    """The earlier parts of the text that are shown with it."""
    is_item: bool = False
    """Its leads govern it, so it means what it does only together with them."""


def read_sentences(text: str) -> tuple[Sentence, ...]:
    """The text's sentences, each at most a passage long."""
    layout, at = _Layout(text), 0
    for code in _CODE.finditer(text):
        layout.read_prose(at, code.start())
        layout.add(Sentence(*code.span()))
        at = code.end()
    layout.read_prose(at, len(text))
    return tuple(layout.sentences)


def split_led_passages(text: str) -> list[Sentence]:
    """Passages, each with the line that governs the list in which it begins."""
    is_long_list = len(text) > PASSAGE_CHARS and "\n" in text
    items = [one for one in read_sentences(text) if one.is_item] if is_long_list else []
    if not items:
        return [Sentence(*span) for span in split_passages(text)]
    ends = [item.end for item in items]
    passages = []
    for start, end in split_passages(text, PASSAGE_CHARS - LEAD_CHARS - 2 * len(GAP)):
        first = items[min(bisect_right(ends, start), len(items) - 1)]
        leads = [lead for lead in first.leads if lead[0] < start] if first.end > start else []
        passages.append(Sentence(start, end, tuple(leads[:1]), is_item=bool(leads)))
    return passages


def excerpt(text: str, spans: Sequence[Span]) -> str:
    """The spans in order, with a mark wherever something between them is left out."""
    pieces, at = [], None
    for start, end in sorted(set(spans)):
        if at is not None and end <= at:
            continue
        if at is not None and (start <= at or text[at:start].isspace()):
            start = at
        elif at is not None:
            pieces.append(GAP)
        pieces.append(text[start:end])
        at = end
    return "".join(pieces).strip()


def closing_question(reply: str) -> str | None:
    """The question for a fact that a reply ends with, if it does."""
    ending = reply[-2 * LEAD_CHARS :]
    for start, end in reversed(split_sentences(ending)[-2:]):
        question = ending[start:end].strip()
        if QUESTION_MARK.search(question):
            return None if english.OFFER.search(question) else question
    return None


class _Layout:
    def __init__(self, text: str) -> None:
        self.sentences: list[Sentence] = []
        self._text = text
        self._previous: Span | None = None
        self._list: tuple[Span, ...] = ()
        """The lines that govern the list that is being read, outermost first."""
        self._frame: Span | None = None
        self._quote: Span | None = None
        """The sentence that opened a quotation which is not yet closed."""

    def read_prose(self, start: int, end: int) -> None:
        for line in re.finditer(r"\S[^\n]*", self._text[start:end]):
            self._read_line(start + line.start(), line[0].rstrip())

    def add(self, sentence: Sentence) -> None:
        for start, end in split_passages(self._text[sentence.start : sentence.end]):
            offset = sentence.start
            self.sentences.append(sentence._replace(start=offset + start, end=offset + end))

    def _read_line(self, offset: int, line: str) -> None:
        if line.startswith(">"):
            self._read_quoted_line(offset, line)
            return
        is_bullet, opens_list = bool(_BULLET.match(line)), bool(_OPENS_LIST.search(line))
        is_bare_item = len(line) <= _BARE_ITEM_CHARS and not (opens_list or line[-1] in ".!?。")
        if is_bullet and not self._list and self._previous and not self._after_bullet():
            self._list = (self._previous,)
        elif not (is_bullet or is_bare_item):
            self._list = ()
        governing = self._list[:1] if opens_list else self._list
        for start, end in split_sentences(line):
            self._read_sentence(offset + start, offset + len(line[:end].rstrip()), governing)
        if opens_list and self._previous:
            self._list = (*governing, self._previous)
            if not is_bullet:
                self._frame = self._previous

    def _read_quoted_line(self, offset: int, line: str) -> None:
        """Its opening, with the mark, shows that the rest is someone else's."""
        opening = shortened(
            self._text, offset, offset + len(line[: split_sentences(line)[0][1]].rstrip())
        )
        for start, end in split_sentences(line):
            leads = (opening,) if start else ()
            self.add(Sentence(offset + start, offset + len(line[:end].rstrip()), leads))

    def _read_sentence(self, start: int, end: int, governing: tuple[Span, ...]) -> None:
        text = self._text[start:end]
        leads = (*governing, *filter(None, [self._quote or (None if governing else self._frame)]))
        if not leads and self._previous and _QUOTE_MARK.match(text):
            leads = (self._previous,)
        self.add(Sentence(start, end, leads, bool(governing)))
        if self._previous is None and (label := _LABEL.match(text)):
            self._frame = shortened(self._text, start, start + len(label[0].rstrip()))
        for mark in _QUOTE_MARK.finditer(text):
            opening = shortened(self._text, start, start + mark.end())
            self._quote = None if self._quote else (not mark.start() and self._previous) or opening
        self._previous = shortened(self._text, start, end)

    def _after_bullet(self) -> bool:
        assert self._previous is not None
        return bool(_BULLET.match(self._text, self._previous[0]))


def shortened(text: str, start: int, end: int) -> Span:
    """As much of a lead as is shown."""
    if end - start <= LEAD_CHARS:
        return start, end
    return start, max(text.rfind(" ", start, start + LEAD_CHARS), start + LEAD_CHARS // 2)
