"""The two LangGraph nodes. `Runnable.ainvoke` gives each its hop to a thread."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Unpack

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool

from ..slowave import Slowave
from . import turns
from .binding import Binding, ScopeSpec, check_engine
from .conversation import final_reply, steps, user_messages
from .graph_internals import on_failure
from .outage import is_without_memory
from .run import MEMORY_KEY, Run, is_open
from .sending import is_under_way
from .state import NODES_ENGINES, check_memory_is_visible, read_memory_channel

logger = logging.getLogger(__name__)


class SlowaveNode(Runnable[Any, dict[str, Any]]):
    """Recalls for the newest human message and writes `state["memory"]`.

    Args:
        memory: The engine.
        scope: A literal, a template like `"user:{user_id}"`, or `(state, runtime) -> str`.
        shared_scopes: Scopes that are read and never written.
        tools: The model's tools, or their names. The text carries the ids that they take.
        key: The state key to write, where a graph has several of these nodes.
        **options: `agent`, `task`, `record`, `on_unavailable` and the rest of `TurnOptions`.
    """

    def __init__(
        self,
        memory: Slowave,
        *,
        scope: ScopeSpec,
        shared_scopes: Iterable[ScopeSpec] = (),
        tools: Iterable[str | BaseTool] = (),
        key: str = MEMORY_KEY,
        **options: Unpack[turns.TurnOptions],
    ) -> None:
        self._key = key
        self._memory = check_engine(memory)
        self._binding = Binding(scope, shared_scopes)
        self._tools = {tool.name if isinstance(tool, BaseTool) else tool for tool in tools}
        self._options = turns.with_defaults(**options)
        NODES_ENGINES.add(memory)

    def invoke(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        run = replace(Run.current(input, config), key=self._key)
        if config is not None and not run.memory:
            # With no config it is being called from other code, which keeps the result itself.
            read_memory_channel(run)
        scopes = self._binding.resolve(run)
        turn = turns.begin_turn(self._memory, self._options, run, scopes, self._tools, run.messages)

        def record_unfinished(state: dict[str, Any], nodes: list[object]) -> None:
            # A node may have raised in order to keep the request from any model.
            last = replace(run, state=state)
            has_begun = any(one.type == "ai" for one in steps(last.messages, turn))
            if is_under_way(turn, is_sent=not has_begun):
                for node in (one for one in nodes if isinstance(one, SlowaveCommitNode)):
                    node.end(last, has_failed=True)

        on_failure(run.configurable, self._key, record_unfinished)
        return {self._key: turn}


class SlowaveCommitNode(Runnable[Any, dict[str, Any]]):
    """Records the turn's human message and final reply, and closes the session.

    It follows the `agent`, `record` and `on_unavailable` of the `SlowaveNode` before it.

    Args:
        memory: The engine.
        scope: If given, a turn that was begun in any other scope is left alone.
        outcome: A callable of the state. Without it the outcome is `unknown`.
        key: That of its `SlowaveNode`.
    """

    def __init__(
        self,
        memory: Slowave,
        *,
        scope: ScopeSpec | None = None,
        outcome: turns.OutcomeOf | None = None,
        key: str = MEMORY_KEY,
    ) -> None:
        self._key = key
        self._memory = check_engine(memory)
        self._binding = None if scope is None else Binding(scope)
        self._outcome = turns.check_outcome(outcome)

    def invoke(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        run = replace(Run.current(input, config), key=self._key)
        check_memory_is_visible(run)
        if not run.memory:
            logger.warning("SlowaveCommitNode recorded nothing: no SlowaveNode ran before it.")
        return self.end(run)

    def end(self, run: Run, *, has_failed: bool = False) -> dict[str, Any]:
        if run.key != self._key or not (is_open(run.memory) or is_without_memory(run.memory)):
            return {}
        if self._binding and not self._binding.owns_turn(run, self._memory):
            return {}
        exchange = [*user_messages(run.messages, run.memory), *final_reply(run.messages)]
        outcome = None if has_failed else self._outcome
        turn = turns.end_turn(self._memory, run, exchange, outcome, has_failed=has_failed)
        return {self._key: turn}
