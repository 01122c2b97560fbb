"""The state channel of a turn, which takes the writes of parallel and nested agents."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeAlias

from langgraph.channels import LastValue

from .run import is_open

CLASH = "clash"
"""The only key of a value that stands for turns of different scopes, begun in one step."""


class OwnTurn(dict[str, Any]):
    """A turn that a node of this very graph began, as against one that a subgraph hands back."""


class TurnChannel(LastValue[Any]):
    def update(self, values: Sequence[Any]) -> bool:
        held = self.get() if self.is_available() else None
        values = [value for value in values if value != held and not _is_inside(value, held)]
        if len({value["scope"] for value in filter(is_open, values)}) > 1:
            values = [{CLASH: True}]
        return super().update([dict(v) if isinstance(v, OwnTurn) else v for v in values[-1:]])


def _is_inside(value: object, held: Any) -> bool:
    """Whether it is a nested agent's turn, which must not displace the one under way here."""
    if isinstance(value, OwnTurn) or not (isinstance(value, Mapping) and is_open(held)):
        return False
    return bool(value.get("depth", 0) > held.get("depth", 0))


MemoryField: TypeAlias = Annotated[dict[str, Any], TurnChannel]
"""The type of a state key that `SlowaveNode` writes."""
