"""A scope's entries."""

from collections.abc import Sequence

from ..core.records import Memory, Procedure


class ScopeIndex:
    def __init__(self) -> None:
        self.entries: list[Memory | Procedure] = []

    @property
    def nbytes(self) -> int:
        return 8 * len(self.entries)

    def extend(self, entries: Sequence[Memory | Procedure]) -> None:
        self.entries += entries

    def update(self, memory: Memory) -> None:
        """Entries are read as they stand."""
