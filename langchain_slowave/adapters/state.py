"""The graph state that carries memory, and the messages to send from it."""

from dataclasses import replace
from typing import Annotated, Any, NotRequired
from weakref import WeakSet

from langchain_core.messages import AnyMessage, BaseMessage
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from ..core.errors import InvalidInputError
from ..slowave import Slowave
from .channel import CLASH, MemoryField
from .conversation import newest_request, turn_message_ids
from .graph_internals import read_channel
from .run import MEMORY_KEY, Run, read_field
from .sending import placement_for, with_blocks

NODES_ENGINES: WeakSet[Slowave] = WeakSet()
"""`with_memory` is given only the state, and asks these about a turn that was resumed here."""


class SlowaveState(TypedDict):
    """Messages, and what `SlowaveNode` recalled for the current turn."""

    messages: Annotated[list[AnyMessage], add_messages]
    memory: NotRequired[MemoryField]


def with_memory(state: Any, *keys: str) -> list[BaseMessage]:
    """The state's messages, with recalled text before the user's words.

    What earlier turns sent is sent again, and this turn adds only what is new. The state is left
    as it is, so saved history never holds that text. Trim the messages before this, not after.

    Args:
        keys: The `key` of each `SlowaveNode` to show. The default is `"memory"`.
    """
    current, placements = Run.current(state), []
    for run in (replace(current, key=key) for key in keys or [MEMORY_KEY]):
        check_memory_is_visible(run)
        if run.memory:
            turn = {} if _is_for_an_earlier_turn(run) else run.memory
            placements.append(placement_for(current.messages, turn, list(NODES_ENGINES)))
    if not placements:
        return current.messages
    return with_blocks(current.messages, placements, is_marked=True)


def _is_for_an_earlier_turn(run: Run) -> bool:
    request = newest_request(run.messages)
    if not (request and run.memory.get("committed")):
        return False
    return run.messages[request[-1]].id not in turn_message_ids(run.memory)


def read_memory_channel(run: Run) -> object:
    return read_channel(run.configurable, run.key, _remedy(run))


def check_memory_is_visible(run: Run) -> None:
    if read_field(run.state, run.key) is None and read_memory_channel(run):
        raise InvalidInputError(
            "The state schema of this node (its `state` annotation, or else the graph's) has no "
            f"`{run.key}` key, so it cannot see what was recalled. {_remedy(run)}"
        )
    if run.memory.get(CLASH):
        raise InvalidInputError(
            f"Turns of different scopes were written to `{run.key}` in one step. Give each "
            "SlowaveNode a key= of its own, or put each agent in a subgraph."
        )


def _remedy(run: Run) -> str:
    extend = "Extend SlowaveState, or add" if run.key == MEMORY_KEY else "Add"
    return f"{extend} `{run.key}: dict` to it."
