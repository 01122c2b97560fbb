"""The graph state that carries memory, and the messages to send from it."""

from collections.abc import Mapping
from typing import Annotated, Any, NotRequired

from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from ..core.errors import InvalidInputError
from .conversation import Messages, newest_request, turn_message_ids, turn_start
from .run import Run, read_field

_ADD_THE_KEY = "Extend SlowaveState, or add `memory: dict` to it."


class SlowaveState(TypedDict):
    """Messages, and what `SlowaveNode` recalled for the current turn."""

    messages: Annotated[list[AnyMessage], add_messages]
    memory: NotRequired[dict[str, Any]]


def with_memory(state: Any) -> list[BaseMessage]:
    """The state's messages, with the recalled text just before the current turn.

    The state is left as it is, so saved history never holds that text.
    """
    run = Run.current(state)
    check_memory_is_visible(run)
    if _is_for_an_earlier_turn(run):
        return run.messages
    return insert_block(run.messages, run.memory)


def insert_block(messages: Messages, memory: Mapping[str, Any]) -> list[BaseMessage]:
    prompt = memory.get("prompt")
    if not prompt:
        return list(messages)
    # A system message would spoil the cached prefix, and some providers refuse a second one.
    block = HumanMessage(prompt, additional_kwargs={"lc_source": "slowave"})
    place = turn_start(messages, memory)
    return [*messages[:place], block, *messages[place:]]


def _is_for_an_earlier_turn(run: Run) -> bool:
    request = newest_request(run.messages)
    if not (request and run.memory.get("committed")):
        return False
    return run.messages[request[-1]].id not in turn_message_ids(run.memory)


def read_memory_channel(run: Run) -> object:
    """The graph's own `memory` value. Raises if there is none to write to.

    LangGraph drops a write to an unknown key without a word, and has no public way to ask.
    """
    read = run.configurable.get("__pregel_read")
    try:
        return read("memory") if read else None
    except KeyError:
        raise InvalidInputError(
            f"The graph's state schema has no `memory` key. {_ADD_THE_KEY}"
        ) from None


def check_memory_is_visible(run: Run) -> None:
    if read_field(run.state, "memory") is None and read_memory_channel(run):
        raise InvalidInputError(
            "The state schema of this node (its `state` annotation, or else the graph's) has no "
            f"`memory` key, so it cannot see what was recalled. {_ADD_THE_KEY}"
        )
