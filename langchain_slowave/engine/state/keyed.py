"""The claims and store items that the caller has named."""

import json
from typing import Any

from ...core.records import Memory


class KeyedMemories:
    def __init__(self) -> None:
        self.ids: dict[tuple[str, ...], dict[str, str]] = {}
        """By namespace and then key. The claims of `remember` have the empty namespace."""
        self.with_ttl: set[str] = set()
        self._values: dict[str, dict[str, Any]] = {}

    def add(self, memory: Memory) -> None:
        self.ids.setdefault(memory.namespace, {})[memory.key or ""] = memory.id
        if memory.item and memory.expires_at:
            self.with_ttl.add(memory.id)

    def drop(self, memory: Memory) -> None:
        keys = self.ids.get(memory.namespace, {})
        keys.pop(memory.key or "", None)
        if not keys:
            self.ids.pop(memory.namespace, None)
        self.with_ttl.discard(memory.id)
        self._values.pop(memory.id, None)

    def fields_of(self, memory: Memory) -> dict[str, Any]:
        """What a filter looks at. It is shared, so it must not be changed."""
        if memory.item is None:
            return memory.metadata or {}
        if memory.id not in self._values:
            self._values[memory.id] = json.loads(memory.item.value)
        return self._values[memory.id]
