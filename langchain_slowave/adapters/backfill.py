"""Records the conversations that an application's checkpointer already holds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.pregel import Pregel
from langgraph.runtime import Runtime

from ..core.errors import InvalidInputError
from ..core.limits import MAX_TEXT_CHARS
from ..core.results import BackfillReport, Progress
from ..slowave import Slowave
from .binding import Binding, ScopeSpec, check_engine
from .conversation import is_from_user
from .replies import source_of
from .run import Run, messages_of


class _Step(NamedTuple):
    state: Any
    metadata: Mapping[str, Any]
    at: str | None


def backfill(
    memory: Slowave,
    source: BaseCheckpointSaver[Any] | Pregel[Any, Any, Any, Any],
    *,
    scope: ScopeSpec,
    progress: Progress | None = None,
) -> BackfillReport:
    """Record each thread's user messages and final replies, with their times.

    Only a thread's surviving branch is read. A second call adds only what is new.

    Args:
        source: A checkpointer, or the compiled graph that uses it.
        scope: As for the nodes. `{user_id}` is filled from a checkpoint's metadata, which holds
            the run's `configurable` values. A callable finds those, and `thread_id`, in
            `runtime.context`.
    """
    saver = source.checkpointer if isinstance(source, Pregel) else source
    if not isinstance(saver, BaseCheckpointSaver):
        raise InvalidInputError("source must be a checkpointer, or a graph that has one")
    binding, report = Binding(scope), BackfillReport(threads=0, added=0, skipped={})
    threads = list(
        dict.fromkeys(str(one.config["configurable"]["thread_id"]) for one in saver.list(None))
    )
    for done, thread_id in enumerate(threads, start=1):
        said: dict[str, list[tuple[BaseMessage, str | None]]] = defaultdict(list)
        for message, step in _messages(list(_steps(source, thread_id))):
            run = Run(step.state, Runtime(context={**step.metadata, "thread_id": thread_id}), {})
            try:
                if len(message.text) > MAX_TEXT_CHARS:
                    raise InvalidInputError(f"a message has over {MAX_TEXT_CHARS:,} characters")
                said[binding.resolve(run).own].append((message, step.at))
            except InvalidInputError as error:
                report.skipped[thread_id] = str(error)
        if not said:
            report.skipped.setdefault(thread_id, "it shows no messages; try the compiled graph")
        for own, pairs in said.items():
            results = check_engine(memory).record_messages(
                [message for message, _ in pairs],
                scope=own,
                thread_id=thread_id,
                occurred_at=[at for _, at in pairs],
                source=source_of("conversation", None),
            )
            report.added += sum(result.disposition == "created" for result in results)
        report.threads += bool(said)
        if progress:
            progress(next(iter(said), ""), done, len(threads))
    return report


def _steps(source: Any, thread_id: str) -> Iterator[_Step]:
    """From the thread's latest checkpoint back to its first."""
    config: RunnableConfig | None = {"configurable": {"thread_id": thread_id, "checkpoint_ns": ""}}
    while config:
        if isinstance(source, Pregel):
            saved: Any = source.get_state(config)
            yield _Step(saved.values, saved.metadata or {}, saved.created_at)
        elif saved := source.get_tuple(config):
            yield _Step(saved.checkpoint["channel_values"], saved.metadata, saved.checkpoint["ts"])
        config = saved and saved.parent_config


def _messages(steps: list[_Step]) -> Iterator[tuple[BaseMessage, _Step]]:
    """Each as it was last saved, with the step that first had it. So trimming loses none."""
    latest: dict[object, BaseMessage] = {}
    first_seen: dict[object, _Step] = {}
    for step in reversed(steps):
        for place, message in enumerate(messages_of(step.state)):
            is_reply = isinstance(message, AIMessage) and not message.tool_calls
            if is_reply or is_from_user(message):
                name = message.id or (place, str(message.text))
                latest[name] = message
                first_seen.setdefault(name, step)
    return ((message, first_seen[name]) for name, message in latest.items())
