"""The two things that we need from LangGraph and for which it has no public way to ask."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ..core.errors import InvalidInputError


@dataclass(frozen=True)
class OutermostGraph:
    """The graph that the application invoked."""

    input: Any = None
    messages: Any = None
    node_names: Collection[str] = ()
    checkpoint_id: str = ""


def outermost_graph(configurable: Mapping[str, Any]) -> OutermostGraph | None:
    """None outside a graph. A nested graph cannot otherwise tell who wrote its input."""
    loop = None
    while call := configurable.get("__pregel_call"):
        schedule = getattr(call, "keywords", {}).get("schedule_task")
        if (loop := getattr(schedule, "__self__", None)) is None:
            return None
        configurable = loop.config.get("configurable", {})
    if loop is None:
        return None
    channel = loop.channels.get("messages")
    messages = channel.get() if channel and channel.is_available() else None
    return OutermostGraph(loop.input, messages, loop.nodes.keys(), loop.checkpoint["id"])


def read_channel(configurable: Mapping[str, Any], key: str, remedy: str) -> object:
    """The graph's own value for a state key. Raises if there is no such key to write to.

    LangGraph drops a write to an unknown key without a word.
    """
    read = configurable.get("__pregel_read")
    try:
        return read(key) if read else None
    except KeyError:
        raise InvalidInputError(f"The graph's state schema has no `{key}` key. {remedy}") from None
