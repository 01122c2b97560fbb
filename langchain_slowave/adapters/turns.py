"""Beginning and ending a turn: the work that the nodes and the middleware share."""

from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from ..core.errors import InvalidInputError, UnavailableError
from ..core.limits import MAX_TEXT_CHARS
from ..core.values import AnyCase, Label, Limit, OptionalLabel, SmallJson, Text, describe_problems
from ..core.vocabulary import DocumentName, Mode, Outcome
from ..engine.slowave import Slowave
from . import conversation
from .binding import Scopes, logger
from .conversation import Messages
from .model_text.block import SMALLEST_BUDGET, render_block
from .replies import activation_json, as_json, source_of
from .run import Run, read_field

OnUnavailable = Literal["raise", "continue"]
OutcomeOf = Callable[[Any], Outcome | None]

DEFAULT_PROMPT_CHARS = 8_000


class TurnOptions(BaseModel, frozen=True):
    task: Label | Callable[[Any], Any] | None
    initial_goal: Text | Callable[[Any], str | None] | None
    task_context: SmallJson | Callable[[Any], dict[str, Any] | None] | None
    agent: OptionalLabel
    mode: Annotated[Mode, AnyCase]
    include_documents: list[DocumentName] | None
    limit: Limit | None
    max_prompt_chars: Annotated[int, Field(ge=SMALLEST_BUDGET)]
    record: bool
    on_unavailable: OnUnavailable

    @classmethod
    def of(cls, **options: object) -> Self:
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            raise InvalidInputError(describe_problems(error)) from None


def begin_turn(
    memory: Slowave, options: TurnOptions, run: Run, scopes: Scopes, tools: Collection[str]
) -> dict[str, Any]:
    """The new value of `state["memory"]`. `tools` names the tools that the model has."""
    try:
        recalled = _recall(memory, options, run, scopes)
    except UnavailableError as error:
        warning = _excuse(error, options.on_unavailable)
        recalled = _nothing_recalled(run, scopes.own) | {"warnings": [warning]}
    return recalled | {
        "scope": scopes.own,
        "prompt": render_block(recalled, tools, options.max_prompt_chars),
        # The end of the turn may run in another process, with nothing but the state.
        "message_ids": conversation.request_ids(run.messages, run.memory, scopes.own),
        "agent": options.agent,
        "record": options.record,
        "on_unavailable": options.on_unavailable,
        "committed": False,
    }


def end_turn(
    memory: Slowave, run: Run, said: Messages, outcome: OutcomeOf | None
) -> dict[str, Any]:
    """Close the session in `state["memory"]`, recording `said` and the final reply."""
    turn = dict(run.memory)
    exchange = [*said, *conversation.final_reply(run.messages)]
    try:
        # The engine refuses a session that was not issued for this scope.
        memory.end_turn(
            turn["session_id"],
            scope=turn["scope"],
            messages=exchange if turn.get("record", True) else (),
            thread_id=run.thread_id,
            outcome=(outcome and outcome(run.state)) or "unknown",
            source=source_of("conversation", turn.get("agent")),
        )
    except UnavailableError as error:
        warning = _excuse(error, turn.get("on_unavailable", "raise"))
        turn["warnings"] = [*turn.get("warnings", ()), warning]
    return turn | {"committed": True}


def check_outcome(outcome: OutcomeOf | None) -> OutcomeOf | None:
    if outcome is not None and not callable(outcome):
        raise InvalidInputError("outcome must be a callable of the state, like lambda s: 'success'")
    return outcome


def _recall(memory: Slowave, options: TurnOptions, run: Run, scopes: Scopes) -> dict[str, Any]:
    task = conversation.bounded(_task_text(options, run), MAX_TEXT_CHARS)
    thread_id = run.recorded_thread(scopes.own)
    briefing = memory.session_start(
        scope=scopes.own,
        mode=options.mode,
        include_documents=options.include_documents,
        shared_scopes=scopes.shared,
        agent=options.agent,
        thread_id=thread_id,
    )
    if task is None:
        stocked = any(vault.memoryCount for vault in briefing.vaults if vault.scope == scopes.own)
        state = "available" if stocked else "cold_start"
        known = {"memory_state": state, "briefing": as_json(briefing)}
        return _nothing_recalled(run, scopes.own) | known
    activation = memory.activate(
        task,
        scope=scopes.own,
        initial_goal=_given(options.initial_goal, run) if options.record else None,
        continuity_id=run.continuity_id(scopes.own),
        task_context=_given(options.task_context, run),
        limit=options.limit,
        shared_scopes=scopes.shared,
        agent=options.agent,
        thread_id=thread_id,
        visible_message_ids=conversation.visible_ids(run.messages),
        previous_turn=conversation.previous_turn(run.messages),
    )
    if thread_id is None:
        # A caller that keeps the history itself gives no thread by which to know its messages.
        earlier = run.messages[: conversation.newest_request(run.messages).start]
        visible = {message.text for message in earlier}
        activation.memories = [
            item for item in activation.memories if not (item.role and item.content in visible)
        ]
    return activation_json(activation, scopes.visible) | {"briefing": as_json(briefing)}


def _task_text(options: TurnOptions, run: Run) -> str:
    if options.task is None:
        request = conversation.newest_request(run.messages)
        return run.messages[request[-1]].text if request else ""
    if callable(options.task):
        task = options.task(run.state)
    elif (task := read_field(run.state, options.task)) is None:
        raise InvalidInputError(f"task={options.task!r} names a state key that has no value")
    if not isinstance(task, str | None):
        raise InvalidInputError(f"task= must give text, not {type(task).__name__}")
    return task or ""


def _given(option: Any, run: Run) -> Any:
    return option(run.state) if callable(option) else option


def _nothing_recalled(run: Run, scope: str) -> dict[str, Any]:
    return {
        **dict.fromkeys(("session_id", "retrieval_id", "continuity_state", "memory_state")),
        "continuity_id": run.continuity_id(scope),
        "memories": [],
        "procedures": [],
        "warnings": [],
        "more_available": False,
        "briefing": {},
    }


def _excuse(error: UnavailableError, on_unavailable: OnUnavailable) -> Mapping[str, str]:
    if on_unavailable != "continue":
        raise error
    logger.warning("Going on without memory: %s", error)
    return {"code": error.code, "message": str(error)}
