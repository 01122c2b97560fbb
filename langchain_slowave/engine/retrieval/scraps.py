"""Keeps the pieces of earlier briefs and reports from filling a block.

Talk about a task is no standing fact, and the task's own line stands for it.
"""

from ...block.value import Valued
from ...reading.tags import Tag
from ...text import english
from ...text.words import stems_of
from ..presenting import Held
from .search import Search

_BRIEF_CHARS, _READ_CHARS = 300, 6000
_SURE = 0.9
_ROOM = 200
"""In characters, for all the lines of briefs that may or may not be facts."""
_MOST_SHARED = 1 / 3
"""An aside, such as a rule at the end of a bug report, has few of the words of the rest."""


class Scraps:
    def __init__(self, search: Search) -> None:
        self._room, self._is_new_task = _ROOM, _is_brief(search.text) and bool(search.tasks)

    def admit(self, held: Held, line: Valued) -> bool:
        """Lines are asked about best first. A question gets whatever bears on it."""
        memory, text, (start, end) = held.memory, held.memory.content, line.part.span
        if memory.type != "message" or memory.session_id not in held.state.experience.records:
            return True
        if line.is_relevant and not self._is_new_task:
            return True
        if memory.role == "ai" or not _is_brief(text):
            return memory.role != "ai" or line.is_standing
        if not (line.is_standing or line.part.tag == Tag.PRIVATE):
            return False
        own, rest = stems_of(text[start:end]), f"{text[:start]} {text[end:]}"[:_READ_CHARS]
        is_aside = len(own & stems_of(rest)) <= _MOST_SHARED * len(own)
        is_personal = bool(english.FIRST_PERSON.search(text, start, end))
        if line.stands >= _SURE and (is_aside or is_personal):
            return True
        may_be_fact = is_aside and (is_personal or own.isdisjoint(stems_of(rest)))
        is_admitted = self._room > 0 and (may_be_fact or line.stands >= _SURE)
        self._room -= (end - start) * is_admitted
        return is_admitted


def _is_brief(text: str) -> bool:
    """One that has a title or several paragraphs may be half as long."""
    return len(text) * (1 + ("\n" in text)) > _BRIEF_CHARS
