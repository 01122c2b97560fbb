"""What we need from LangGraph and for which it has no public way to ask."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, pairwise
from typing import Any

from langgraph.constants import START
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from ..core.errors import InvalidInputError

logger = logging.getLogger(__name__)

_PAGE, _MOST_PAGES = 6, 8
_OnFailure = Callable[[dict[str, Any], list[object]], object]
"""It is given the graph's last state, and its nodes."""


@dataclass(frozen=True)
class OutermostGraph:
    """The graph that the application invoked."""

    input: Any = None
    """What this run was given. A resumed one has what is left in state of the first run's too."""
    messages: Any = None
    node_names: Collection[str] = ()
    checkpoint_id: str = ""
    caller: str | None = None
    """If a node of yet another graph invoked it, on a thread of its own: that node's namespace."""


def outermost_graph(configurable: Mapping[str, Any]) -> OutermostGraph | None:
    """None outside a graph. A nested graph cannot otherwise tell who wrote its input."""
    if (loop := _outermost_loop(configurable)) is None:
        return None
    versions = loop.checkpoint["channel_versions"]
    values = _values_in(loop)
    # A key that no node has written since the input is of the same version as the input.
    given = {name: one for name, one in values.items() if versions.get(name) == versions.get(START)}
    return OutermostGraph(
        (loop.input, given) if isinstance(loop.input, Command | None) else loop.input,
        values.get("messages"),
        loop.nodes.keys(),
        loop.checkpoint["id"],
        (loop.config.get("metadata") or {}).get("langgraph_checkpoint_ns"),
    )


def other_branches(configurable: Mapping[str, Any]) -> tuple[datetime, datetime] | None:
    """If the thread has just been forked, the period in which its other branches ran."""
    loop = _outermost_loop(configurable)
    if not (loop and loop.checkpointer):
        return None
    thread = {"thread_id": str(configurable.get("thread_id")), "checkpoint_ns": ""}
    try:
        if (fork := _fork_in(_saved(loop.checkpointer, thread), loop)) is None:
            return None
        parent = loop.checkpointer.get_tuple({"configurable": thread | {"checkpoint_id": fork[0]}})
        return datetime.fromisoformat(parent.checkpoint["ts"]), datetime.fromisoformat(fork[1])
    except Exception as error:  # The graph itself may never list its checkpoints.
        logger.warning("The checkpointer could not say whether the thread was forked: %r", error)
        return None


def keep_out_of_cache(configurable: Mapping[str, Any]) -> None:
    """A node's cache is keyed by its input alone, so it would give one user's memory to another."""
    for loop, task_id in _loops(configurable):
        if getattr(task := loop.tasks.get(task_id), "cache_key", None):
            object.__setattr__(task, "cache_key", None)


def on_failure(configurable: Mapping[str, Any], name: str, act: _OnFailure) -> None:
    """Have `act` called if the running graph raises, is cancelled or reaches its recursion limit.

    No node or middleware runs after that. A later `act` of the same name replaces an earlier one.
    """
    loop: Any = next((loop for loop, _ in _loops(configurable)), None)
    if (stack := getattr(loop, "stack", None)) is None:
        return
    acts: dict[str, _OnFailure] = vars(loop).setdefault("_slowave_on_failure", {})

    def has_failed(error: BaseException | None) -> bool:
        is_passing = isinstance(error, GraphBubbleUp | GeneratorExit | None)
        return not is_passing or loop.status == "out_of_steps"

    def leave(_: object, error: BaseException | None, __: object) -> None:
        try:
            if has_failed(error):
                acts[name](_values_in(loop), [node.bound for node in loop.nodes.values()])
        except Exception as second:  # The run's own error is the one to raise.
            logger.warning("The unfinished turn was not recorded: %r", second)

    async def aleave(kind: object, error: BaseException | None, trace: object) -> None:
        if has_failed(error):
            await asyncio.to_thread(leave, kind, error, trace)

    if name not in acts:
        stack.push_async_exit(aleave) if isinstance(stack, AsyncExitStack) else stack.push(leave)
    acts[name] = act


def read_channel(configurable: Mapping[str, Any], key: str, remedy: str) -> object:
    """The graph's own value for a state key. Raises if there is no such key to write to.

    LangGraph drops a write to an unknown key without a word.
    """
    read = configurable.get("__pregel_read")
    try:
        return read(key) if read else None
    except KeyError:
        raise InvalidInputError(f"The graph's state schema has no `{key}` key. {remedy}") from None


def _saved(checkpointer: Any, thread: dict[str, str]) -> Iterator[Any]:
    """Newest first. Each page is read to its end, as a listing may hold the checkpointer's lock."""
    before = None
    for _ in range(_MOST_PAGES):
        page = list(checkpointer.list({"configurable": thread}, before=before, limit=_PAGE))
        yield from page
        if len(page) < _PAGE:
            return
        before = page[-1].config


def _fork_in(newest_first: Iterator[Any], loop: Any) -> tuple[str, str] | None:
    """The id of the checkpoint that was forked, and the time of the last one left behind."""
    if (newest := next(newest_first, None)) is None:
        return None
    # This run's own checkpoints may not be saved yet, and none of them is further on than it is.
    chosen = loop.config["configurable"].get("checkpoint_id")
    is_ahead = newest.metadata.get("step", -1) >= loop.checkpoint_metadata["step"]
    if chosen and is_ahead and newest.checkpoint["id"] not in (chosen, loop.checkpoint["id"]):
        return chosen, newest.checkpoint["ts"]
    inputs = 0
    for later, earlier in pairwise(chain([newest], newest_first)):
        inputs += later.metadata.get("source") == "input"
        if inputs > 1 or not later.parent_config:  # That is the start of the turn before.
            break
        parent = later.parent_config["configurable"]["checkpoint_id"]
        if parent != earlier.checkpoint["id"]:
            return parent, earlier.checkpoint["ts"]
    return None


def _values_in(loop: Any) -> dict[str, Any]:
    return {name: one.get() for name, one in loop.channels.items() if one.is_available()}


def _outermost_loop(configurable: Mapping[str, Any]) -> Any:
    return next((loop for loop, _ in reversed([*_loops(configurable)])), None)


def _loops(configurable: Mapping[str, Any]) -> Iterator[tuple[Any, str]]:
    """Each graph around this call, innermost first, with its task that leads here."""
    while call := configurable.get("__pregel_call"):
        while inspect.isfunction(call):  # A node with a timeout wraps it.
            call = inspect.getclosurevars(call).nonlocals.get("call")
        schedule = getattr(call, "keywords", {}).get("schedule_task")
        if (loop := getattr(schedule, "__self__", None)) is None:
            return
        yield loop, configurable.get("__pregel_task_id", "")
        configurable = loop.config.get("configurable", {})
