"""The briefing's sections, kept in order so that a briefing costs the same at any size."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from datetime import datetime

from ...core.records import Memory

SECTIONS = ("recentSessions", "importantFacts", "activeTasks", "constraints")
RULES = "rules"
"""Constraints and instructions together, which the block shows whatever the task."""

LEAST_IMPORTANCE = 3

_Place = tuple[int, float, str]


def sections_of(memory: Memory) -> list[str]:
    if memory.type == "message" or not memory.retrievable or not memory.content:
        return []
    named = {"episode": "recentSessions", "task": "activeTasks", "constraint": "constraints"}
    is_fact = memory.type not in named and memory.importance >= LEAST_IMPORTANCE
    section = "importantFacts" if is_fact else named.get(memory.type)
    return list(filter(None, [section, RULES if memory.is_rule else None]))


def place_of(memory: Memory) -> _Place:
    """Sorts the most important first, then the newest."""
    weight = 0 if memory.type == "episode" else memory.priority or memory.importance
    return -weight, -memory.when.timestamp(), memory.id


class Sections:
    def __init__(self, memories: Iterable[Memory]) -> None:
        self._order: dict[str, list[_Place]] = {section: [] for section in (*SECTIONS, RULES)}
        self._placed: dict[str, Memory] = {}
        self._expiring: dict[str, Memory] = {}
        for memory in memories:
            for section in self._note(memory):
                self._order[section].append(place_of(memory))
        for order in self._order.values():
            order.sort()

    def put(self, memory: Memory) -> None:
        """Add a memory, or move it after a change."""
        self.drop(memory.id)
        for section in self._note(memory):
            insort(self._order[section], place_of(memory))

    def drop(self, memory_id: str) -> None:
        if memory := self._placed.pop(memory_id, None):
            for section in sections_of(memory):
                del self._order[section][bisect_left(self._order[section], place_of(memory))]
            self._expiring.pop(memory_id, None)

    def drop_expired(self, now: datetime) -> None:
        for memory in [memory for memory in self._expiring.values() if memory.expired(now)]:
            self.drop(memory.id)

    def memories(self, section: str) -> Iterator[Memory]:
        return (self._placed[memory_id] for _, _, memory_id in self._order[section])

    def count(self, section: str, hidden: Iterable[str] = ()) -> int:
        placed = filter(None, map(self._placed.get, hidden))
        return len(self._order[section]) - sum(section in sections_of(memory) for memory in placed)

    def _note(self, memory: Memory) -> list[str]:
        if sections := sections_of(memory):
            self._placed[memory.id] = memory
            if memory.expires_at is not None:
                self._expiring[memory.id] = memory
        return sections
