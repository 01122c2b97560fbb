"""The two LangGraph nodes. `Runnable.ainvoke` gives each its hop to a thread."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool

from ..core.vocabulary import DocumentName, Mode
from ..engine.slowave import Slowave
from . import turns
from .binding import Binding, ScopeSpec, check_engine, is_under_way, logger
from .conversation import user_messages
from .run import Run
from .state import check_memory_is_visible, read_memory_channel


class SlowaveNode(Runnable[Any, dict[str, Any]]):
    """Recalls for the newest human message and writes `state["memory"]`.

    Args:
        memory: The engine.
        scope: A literal, a template like `"user:{user_id}"`, or `(state, runtime) -> str`.
        shared_scopes: Scopes that are read and never written.
        agent: This agent's name, for task assignment and `recentAgents`.
        task: A state key or a callable of the state, to use instead of the newest message.
        initial_goal: A short verb phrase, or a callable of the state that gives one.
        task_context: Structured facts that join the cue, or a callable of the state.
        mode: The briefing's mode. `"none"` leaves only what the task recalls.
        include_documents: The vault documents to show. The default is the soul.
        limit: The most memories to recall for the task.
        max_prompt_chars: The budget for the text that the model reads.
        tools: The model's tools, or their names. The text carries the ids that they take.
        record: If false, no message or task text is kept.
        on_unavailable: `"continue"` goes on with a warning in state when the store is down.
    """

    def __init__(
        self,
        memory: Slowave,
        *,
        scope: ScopeSpec,
        shared_scopes: Iterable[ScopeSpec] = (),
        agent: str | None = None,
        task: str | Callable[[Any], str | None] | None = None,
        initial_goal: str | Callable[[Any], str | None] | None = None,
        task_context: dict[str, Any] | Callable[[Any], dict[str, Any] | None] | None = None,
        mode: Mode = "default",
        include_documents: Sequence[DocumentName] | None = None,
        limit: int | None = None,
        max_prompt_chars: int = turns.DEFAULT_PROMPT_CHARS,
        tools: Iterable[str | BaseTool] = (),
        record: bool = True,
        on_unavailable: turns.OnUnavailable = "raise",
    ) -> None:
        self._memory = check_engine(memory)
        self._binding = Binding(scope, shared_scopes)
        self._tools = {tool.name if isinstance(tool, BaseTool) else tool for tool in tools}
        self._options = turns.TurnOptions.of(
            task=task,
            initial_goal=initial_goal,
            task_context=task_context,
            agent=agent,
            mode=mode,
            include_documents=include_documents,
            limit=limit,
            max_prompt_chars=max_prompt_chars,
            record=record,
            on_unavailable=on_unavailable,
        )

    def invoke(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        run = Run.current(input, config)
        read_memory_channel(run)
        scopes = self._binding.resolve(run)
        return {"memory": turns.begin_turn(self._memory, self._options, run, scopes, self._tools)}


class SlowaveCommitNode(Runnable[Any, dict[str, Any]]):
    """Records the turn's human message and final reply, and closes the session.

    It follows the `agent`, `record` and `on_unavailable` of the `SlowaveNode` before it.

    Args:
        memory: The engine.
        scope: If given, a turn that was begun in any other scope is left alone.
        outcome: A callable of the state. Without it the outcome is `unknown`.
    """

    def __init__(
        self,
        memory: Slowave,
        *,
        scope: ScopeSpec | None = None,
        outcome: turns.OutcomeOf | None = None,
    ) -> None:
        self._memory = check_engine(memory)
        self._binding = None if scope is None else Binding(scope)
        self._outcome = turns.check_outcome(outcome)

    def invoke(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        run = Run.current(input, config)
        check_memory_is_visible(run)
        if not run.memory:
            logger.warning("SlowaveCommitNode recorded nothing: no SlowaveNode ran before it.")
        if not is_under_way(run):
            return {}
        if self._binding and not self._binding.owns_turn(run, self._memory):
            return {}
        said = user_messages(run.messages, run.memory)
        return {"memory": turns.end_turn(self._memory, run, said, self._outcome)}
