"""Records the conversations that an application's checkpointer already holds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import START
from langgraph.pregel import Pregel
from langgraph.runtime import Runtime

from ..core.errors import InvalidInputError
from ..core.limits import MAX_TEXT_CHARS
from ..core.results import BackfillReport, Progress
from ..engine.recording.messages import RECORD_MARK, UNSURE
from ..slowave import Slowave
from .binding import Binding, ScopeSpec, check_engine
from .conversation import is_from_user, turn_message_ids
from .replies import source_of
from .run import Run, messages_of
from .speakers import has_agents_name, texts_given


class _Step(NamedTuple):
    state: Any
    metadata: Mapping[str, Any]
    at: str | None
    given: list[Any]
    """What the application passed in at this step: an input, or the answer to an interrupt."""
    has_failed: bool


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
        for message, step in _messages(list(_steps(source, saver, thread_id)), source):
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


def _steps(source: Any, saver: BaseCheckpointSaver[Any], thread_id: str) -> Iterator[_Step]:
    """From the thread's latest checkpoint back to its first."""
    config: RunnableConfig | None = {"configurable": {"thread_id": thread_id, "checkpoint_ns": ""}}
    while saved := config and saver.get_tuple(config):
        values, writes = saved.checkpoint["channel_values"], saved.pending_writes or []
        given = [values.get(START), *(value for _, key, value in writes if key == "__resume__")]
        state = source.get_state(saved.config).values if isinstance(source, Pregel) else values
        has_failed = any(key == "__error__" for _, key, _ in writes)
        yield _Step(state, saved.metadata, saved.checkpoint["ts"], given, has_failed)
        config = saved.parent_config


def _messages(steps: list[_Step], source: Any) -> Iterator[tuple[BaseMessage, _Step]]:
    """Each as it was last saved, with the step that first had it. So trimming loses none."""
    latest: dict[object, BaseMessage] = {}
    first_seen: dict[object, _Step] = {}
    marks: dict[object, object] = {}
    given: set[str] = set()
    answered, failed = set[object](), set[object]()
    name: object
    for before, step in zip([None, *reversed(steps)], reversed(steps), strict=False):
        by_node = before is not None and _is_a_nodes(before.metadata, step.metadata)
        texts = texts_given(before.given if before else None)
        given.update((one[1] if isinstance(one, tuple) else one.text).strip() for one in texts)
        turn, unanswered = Run(step.state, None, {}).memory, list[object]()
        for place, message in enumerate(messages_of(step.state)):
            name = message.id or (place, str(message.text))
            if isinstance(message, AIMessage):
                answered.update(unanswered)
                unanswered = []
            elif is_from_user(message):
                unanswered.append(name)
                if name not in latest and by_node and message.text.strip() not in given:
                    is_agents = has_agents_name(message, getattr(source, "nodes", ()))
                    marks[name] = None if is_agents else UNSURE
                if turn.get("record") is False and name in turn_message_ids(turn):
                    marks[name] = False
            if is_from_user(message) or (isinstance(message, AIMessage) and not message.tool_calls):
                latest[name] = message
                first_seen.setdefault(name, step)
        failed.update(unanswered if step.has_failed else ())
    # A request that failed and that no model ever answered may be one that a guard blocked.
    marks |= dict.fromkeys(failed - answered)
    for name, message in latest.items():
        if (mark := marks.get(name, True)) is not None:
            own = {RECORD_MARK: mark} | message.additional_kwargs
            yield message.model_copy(update={"additional_kwargs": own}), first_seen[name]


def _is_a_nodes(before: Mapping[str, Any], step: Mapping[str, Any]) -> bool:
    """Whether only the graph's own nodes wrote between two checkpoints."""
    is_next = step.get("step") == before.get("step", 0) + 1
    return is_next and step.get("source") == "loop" and before.get("source") != "input"
