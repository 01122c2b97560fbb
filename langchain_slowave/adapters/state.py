"""The graph state that carries memory, and the messages to send from it."""

from dataclasses import replace
from typing import Annotated, Any, NotRequired

from langchain_core.messages import AnyMessage, BaseMessage, HumanMessage
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from ..core.errors import InvalidInputError
from .channel import CLASH, MemoryField
from .conversation import Messages, newest_request, turn_message_ids, turn_start
from .graph_internals import read_channel
from .model_text.block import CLOSING_TAG, OPENING_TAG
from .run import MEMORY_KEY, Run, read_field

_OURS = {"lc_source": "slowave"}
_BEFORE_USERS_WORDS = "\n\n"


class SlowaveState(TypedDict):
    """Messages, and what `SlowaveNode` recalled for the current turn."""

    messages: Annotated[list[AnyMessage], add_messages]
    memory: NotRequired[MemoryField]


def with_memory(state: Any, *keys: str) -> list[BaseMessage]:
    """The state's messages, with the recalled text at the start of the current turn.

    The state is left as it is, so saved history never holds that text.

    Args:
        keys: The `key` of each `SlowaveNode` to show. The default is `"memory"`.
    """
    current = Run.current(state)
    runs = [replace(current, key=key) for key in keys or [MEMORY_KEY]]
    for run in runs:
        check_memory_is_visible(run)
    prompts = (run.memory.get("prompt") for run in runs if not _is_for_an_earlier_turn(run))
    if not (block := "\n".join(filter(None, prompts))):
        return current.messages
    place = turn_start(current.messages, runs[0].memory)
    messages = insert_block(current.messages, place, block)
    # Should the caller put these back into state, this copy must not pass for the user's message.
    marks = messages[place].additional_kwargs | _OURS
    messages[place] = messages[place].model_copy(update={"id": None, "additional_kwargs": marks})
    return messages


def insert_block(messages: Messages, place: int, block: str) -> list[BaseMessage]:
    """The block opens the human message at `place`.

    A system message would spoil the cached prefix, and many chat templates refuse two human
    messages in a row.
    """
    if not block:
        return list(messages)
    first = messages[place] if place < len(messages) else None
    if not isinstance(first, HumanMessage):
        return [*messages[:place], HumanMessage(block, additional_kwargs=_OURS), *messages[place:]]
    block, own = block + _BEFORE_USERS_WORDS, first.content
    content = block + own if isinstance(own, str) else [{"type": "text", "text": block}, *own]
    return [
        *messages[:place],
        first.model_copy(update={"content": content}),
        *messages[place + 1 :],
    ]


def without_blocks(text: str) -> str:
    """The user's words, from a message that `insert_block` may have opened."""
    while text.startswith(OPENING_TAG) and CLOSING_TAG + _BEFORE_USERS_WORDS in text:
        text = text.partition(CLOSING_TAG + _BEFORE_USERS_WORDS)[2]
    return text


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
