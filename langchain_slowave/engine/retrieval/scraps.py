"""Keeps the pieces of earlier briefs and reports from filling a block.

Talk about a task is no standing fact, and the task's own line stands for it.
"""

from ...block.value import Valued
from ...reading.tags import Tag
from ...text import english
from ...text.words import stems_of
from ..presenting import Held

_BRIEF_CHARS, _READ_CHARS = 300, 6000
_SURE = 0.9
_ROOM = 300
"""In characters, for all the lines of briefs that are not sure to be facts."""
_MOST_SHARED = 1 / 3
"""An aside, such as a rule at the end of a bug report, has none of the words of the rest.
One that speaks of its writer may have so many."""


class Scraps:
    def __init__(self, similar_tasks: int) -> None:
        self._room, self._has_tasks = _ROOM, similar_tasks > 1

    def admit(self, held: Held, line: Valued) -> bool:
        """Lines are asked about best first."""
        memory, (start, end) = held.memory, line.part.span
        is_long = memory.type == "message" and len(text := memory.content) > _BRIEF_CHARS
        is_brief = is_long and memory.session_id in held.state.experience.records
        if not is_brief or line.stands >= _SURE:
            return True
        if self._room <= 0:
            return False
        is_wanted = line.is_relevant and not self._has_tasks
        if not is_wanted and (line.is_standing or line.part.tag == Tag.PRIVATE):
            own = stems_of(text[start:end])
            rest = stems_of(f"{text[:start]} {text[end:]}"[:_READ_CHARS])
            is_personal = bool(english.FIRST_PERSON.search(text, start, end))
            is_wanted = len(own & rest) <= _MOST_SHARED * len(own) * is_personal
        self._room -= (end - start) * is_wanted
        return is_wanted
