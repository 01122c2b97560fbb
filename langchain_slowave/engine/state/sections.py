"""The briefing's sections, kept in order so that a briefing costs the same at any size."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from datetime import datetime

from ...core.records import Memory

SECTIONS = ("recentSessions", "importantFacts", "activeTasks", "constraints")

_LEAST_IMPORTANCE = 3

_Place = tuple[int, float, str]


def section_of(memory: Memory) -> str | None:
    if memory.type == "message" or not memory.retrievable or not memory.content:
        return None
    if memory.type == "episode":
        return "recentSessions"
    if memory.type == "task":
        return "activeTasks"
    if memory.type == "constraint":
        return "constraints"
    return "importantFacts" if memory.importance >= _LEAST_IMPORTANCE else None


def place_of(memory: Memory) -> _Place:
    """Sorts the most important first, then the newest."""
    weight = 0 if memory.type == "episode" else memory.priority or memory.importance
    return -weight, -memory.when.timestamp(), memory.id


class Sections:
    def __init__(self, memories: Iterable[Memory]) -> None:
        self._order: dict[str, list[_Place]] = {section: [] for section in SECTIONS}
        self._placed: dict[str, tuple[str, _Place, Memory]] = {}
        self._expiring: dict[str, Memory] = {}
        for memory in memories:
            if section := section_of(memory):
                self._order[section].append(self._note(section, memory))
        for order in self._order.values():
            order.sort()

    def put(self, memory: Memory) -> None:
        """Add a memory, or move it after a change."""
        self.drop(memory.id)
        if section := section_of(memory):
            insort(self._order[section], self._note(section, memory))

    def drop(self, memory_id: str) -> None:
        if memory_id in self._placed:
            section, place, _ = self._placed.pop(memory_id)
            del self._order[section][bisect_left(self._order[section], place)]
            self._expiring.pop(memory_id, None)

    def drop_expired(self, now: datetime) -> None:
        for memory in [memory for memory in self._expiring.values() if memory.expired(now)]:
            self.drop(memory.id)

    def memories(self, section: str) -> Iterator[Memory]:
        return (self._placed[memory_id][2] for _, _, memory_id in self._order[section])

    def count(self, section: str, hidden: Iterable[str] = ()) -> int:
        placed = (self._placed.get(memory_id) for memory_id in hidden)
        return len(self._order[section]) - sum(1 for item in placed if item and item[0] == section)

    def _note(self, section: str, memory: Memory) -> _Place:
        place = place_of(memory)
        self._placed[memory.id] = section, place, memory
        if memory.expires_at is not None:
            self._expiring[memory.id] = memory
        return place
