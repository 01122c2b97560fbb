"""Beginning and ending a turn: the work that the nodes and the middleware share."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from datetime import tzinfo
from typing import Annotated, Any, Literal, Unpack

from pydantic import Field, with_config
from typing_extensions import TypedDict

from ..block.block import SMALLEST_BUDGET
from ..core.errors import InvalidInputError, UnavailableError
from ..core.limits import MAX_TEXT_CHARS, PROFILE_CHARS
from ..core.requests import TurnCue
from ..core.results import Turn
from ..core.validation import (
    AnyCase,
    Label,
    Limit,
    OptionalLabel,
    SmallJson,
    Text,
    checked,
    is_blank,
    parse,
)
from ..core.vocabulary import DocumentName, Mode, Outcome
from ..engine.recording.messages import RECORD_MARK, UNSURE, is_marked_off, text_of
from ..slowave import Slowave
from . import conversation, sending
from .binding import Scopes
from .channel import OwnTurn
from .conversation import Messages
from .graph_internals import keep_out_of_cache, other_branches
from .outage import AWAY_BLOCK, OnUnavailable, excuse, is_without_memory, record_missed, with_missed
from .replies import activation_json, as_json, source_of
from .run import Run, read_field
from .speakers import as_users_words, find_relayed
from .tracing import retriever_run

logger = logging.getLogger(__name__)

Recorded = bool | Literal["user", "messages"]
OutcomeOf = Callable[[Any], Outcome | None]


@with_config(extra="forbid", arbitrary_types_allowed=True)
class TurnOptions(TypedDict, total=False):
    """The keyword arguments that `SlowaveNode` and `SlowaveMiddleware` share."""

    agent: OptionalLabel
    """This agent's name, for task assignment and `recentAgents`."""
    task: Label | Callable[[Any], str | None] | None
    """A state key or a callable of the state, to use instead of the newest human message."""
    initial_goal: Text | Callable[[Any], str | None] | None
    """A short verb phrase, or a callable of the state that gives one."""
    task_context: SmallJson | Callable[[Any], dict[str, Any] | None] | None
    """Structured facts that join the cue, or a callable of the state that gives them."""
    mode: Annotated[Mode, AnyCase]
    """The briefing's mode. `"none"` leaves only what the task recalls."""
    include_documents: Sequence[DocumentName] | None
    """The vault documents to show. The default is the soul."""
    limit: Limit | None
    """The most memories to recall for the task."""
    max_prompt_chars: Annotated[int, Field(ge=SMALLEST_BUDGET)]
    """The budget for the text that the model reads."""
    timezone: Label | tzinfo | Callable[[Any], str | tzinfo | None] | None
    """The user's: a name like "Europe/Vienna", a template like "{timezone}", or a callable."""
    record: Recorded | Annotated[str, Field(pattern=r"^\{.+\}$")] | Callable[[Any], Recorded | None]
    """If false, no message or task text is kept. `"user"` keeps none of the assistant's.

    `"messages"` keeps both sides' and nothing of tool calls. It may be a template like
    "{record}", or a callable of the state.
    """
    on_unavailable: OnUnavailable
    """`"continue"` goes on, with a warning in state, when the store is down."""


_DEFAULTS = TurnOptions(mode="default", max_prompt_chars=8_000, record=True, on_unavailable="raise")
_PROFILE_CHARS: dict[Mode, int] = {"minimal": PROFILE_CHARS // 2, "deep": 2 * PROFILE_CHARS}


@checked
def with_defaults(**options: Unpack[TurnOptions]) -> TurnOptions:
    if isinstance(zone := options.get("timezone"), str) and "{" not in zone:
        parse(TurnCue, {"timezone": zone})
    return _DEFAULTS | options


def begin_turn(
    memory: Slowave,
    options: TurnOptions,
    run: Run,
    scopes: Scopes,
    tools: Collection[str],
    sent: Messages,
) -> dict[str, Any]:
    """The new value of `state["memory"]`, for a model that has these tools and messages."""
    keep_out_of_cache(run.configurable)
    ids = conversation.request_ids(run.messages, run.memory, scopes.own)
    request = [message for message in run.messages if message.id in ids]
    relayed = find_relayed(run, request)
    asked = as_users_words(request, relayed)
    is_marked = bool(asked) and all(map(is_marked_off, asked))
    options = options | {"record": not is_marked and record_for(options, run)}
    task = conversation.bounded(_task_text(options.get("task"), run), MAX_TEXT_CHARS)
    seen = as_users_words(_as_seen(run.messages, sent, ids), relayed)
    try:
        record_missed(memory, run, scopes.own, options.get("agent"))
        with retriever_run(run, task or "") as show:
            began = time.perf_counter()
            turn = _recall(memory, task, options, run, scopes, tools, seen, bool(relayed))
            recalled = _as_state(turn, run, scopes)
            outline = sending.outline_of(sent, {"message_ids": ids})
            thread = run.thread_id or outline.marks[min(1, len(outline.roles))]
            turn.ledger.open(thread, outline, recalled["session_id"], run.follows(scopes.own))
            sending.keep_open(turn.ledger)
            recalled |= {"prompt": turn.prompt, "ledger_id": turn.ledger.id}
            show(turn)
        logger.debug(
            "Recalled %d memories, and wrote %d lines in %d characters, in %.1f ms",
            len(recalled["memories"]),
            turn.prompt.count("\n- "),
            len(turn.prompt),
            1000 * (time.perf_counter() - began),
        )
    except UnavailableError as error:
        recalled = _nothing_recalled(run, scopes.own) | {
            "warnings": [excuse(error, options["on_unavailable"])],
            "prompt": AWAY_BLOCK,
            "missed": run.missed(scopes.own),
        }
    return OwnTurn(
        recalled
        | {
            "scope": scopes.own,
            "follows": run.follows(scopes.own),
            # The end of the turn may run in another process, with nothing but the state.
            "message_ids": ids,
            "relayed": relayed if options["record"] else {},
            "depth": run.depth,
            "agent": options.get("agent"),
            "record": options["record"],
            "on_unavailable": options["on_unavailable"],
            "committed": False,
        }
    )


def end_turn(
    memory: Slowave,
    run: Run,
    exchange: Messages,
    outcome: OutcomeOf | None,
    *,
    has_failed: bool = False,
) -> dict[str, Any]:
    """Close the session in `state["memory"]`, and record the exchange."""
    turn = dict(run.memory)
    has_reply = any(message.type == "ai" for message in exchange)
    if has_failed and turn.get("record", True) is not True:
        return turn
    sending.close(turn)
    messages = _to_record(run, exchange)
    if is_without_memory(turn):
        return OwnTurn(with_missed(turn, messages), committed=True)
    try:
        # The engine refuses a session that was not issued for this scope.
        memory.end_turn(
            turn["session_id"],
            scope=turn["scope"],
            messages=messages,
            history=run.messages if turn.get("record", True) else (),
            thread_id=run.thread_id,
            outcome=(outcome and outcome(run.state)) or "unknown",
            source=source_of("conversation", turn.get("agent")),
            steps=conversation.steps(run.messages, turn),
            is_unfinished=has_failed and not has_reply,
        )
    except UnavailableError as error:
        warning = excuse(error, turn.get("on_unavailable", "raise"))
        turn = with_missed(turn, messages) | {"warnings": [*turn.get("warnings", ()), warning]}
    return OwnTurn(turn, committed=True)


def check_outcome(outcome: OutcomeOf | None) -> OutcomeOf | None:
    if outcome is not None and not callable(outcome):
        raise InvalidInputError("outcome must be a callable of the state, like lambda s: 'success'")
    return outcome


def record_for(options: TurnOptions, run: Run) -> Recorded:
    """A run that gives no value is recorded."""
    record = _filled(options["record"], run)
    return True if is_blank(record) else _checked_record(record=record)


@checked
def _checked_record(*, record: Recorded) -> Recorded:
    return record


def _as_seen(messages: Messages, sent: Messages, request_ids: Sequence[str]) -> Messages:
    """Other middleware may drop or reword messages for one request alone, which is no edit."""
    texts = {one.id: sending.without_blocks(text_of(one)) for one in sent if one.id}
    return [
        one
        if one.id in request_ids or texts.get(one.id or "") in (None, text_of(one))
        else one.model_copy(update={"content": ""})
        for one in messages
        if one.id is None or one.id in texts
    ]


def _to_record(run: Run, exchange: Messages) -> Messages:
    record, opening_ids = run.memory.get("record", True), conversation.turn_message_ids(run.memory)
    if not record:
        return ()
    later = [message for message in exchange if message.id not in opening_ids]
    relayed = find_relayed(run, later) | run.memory.get("relayed", {})
    kept = as_users_words(exchange, relayed)
    from_user = list(filter(conversation.is_from_user, kept))
    # An answer to another agent was not said to the user.
    is_sure = any(one.additional_kwargs.get(RECORD_MARK) != UNSURE for one in from_user)
    return from_user if record == "user" or (relayed and not is_sure) else kept


def _profile_chars(options: TurnOptions) -> int:
    return min(_PROFILE_CHARS.get(options["mode"], PROFILE_CHARS), options["max_prompt_chars"])


def _recall(
    memory: Slowave,
    task: str | None,
    options: TurnOptions,
    run: Run,
    scopes: Scopes,
    tools: Collection[str],
    seen: Messages,
    is_relayed: bool,
) -> Turn:
    may_be_forked = run.depth or run.is_from_checkpoint
    return memory.begin_turn(
        task,
        scope=scopes.own,
        messages=seen,
        tools=tools,
        thread_id=run.recorded_thread(scopes.own),
        follows=run.follows(scopes.own),
        other_branches=other_branches(run.configurable) if may_be_forked else None,
        has_siblings=bool(run.depth or is_relayed) and not run.is_from_checkpoint,
        mode=options["mode"],
        include_documents=options.get("include_documents"),
        profile_chars=_profile_chars(options),
        most_chars=options["max_prompt_chars"],
        agent=options.get("agent"),
        shared_scopes=scopes.shared,
        cue={
            "initial_goal": _given(options.get("initial_goal"), run) if options["record"] else None,
            "continuity_id": run.continuity_id(scopes.own),
            "task_context": _given(options.get("task_context"), run),
            "limit": options.get("limit"),
            "previous_turn": conversation.previous_turn(run.messages),
            "speaker": None if is_relayed else conversation.speaker(run.messages),
            "timezone": _filled(options.get("timezone"), run),
        },
    )


def _as_state(turn: Turn, run: Run, scopes: Scopes) -> dict[str, Any]:
    if turn.activation:
        recalled = activation_json(turn.activation, scopes.visible)
    else:
        state = "available" if turn.briefing.vaults[0].memoryCount else "cold_start"
        recalled = _nothing_recalled(run, scopes.own) | {"memory_state": state}
    return recalled | {"briefing": as_json(turn.briefing)}


def _filled(option: Any, run: Run) -> Any:
    """A template is filled as a scope's is, but a run need not give a value."""
    if isinstance(option, str) and option.startswith("{") and option.endswith("}"):
        return run.value_of(option[1:-1])
    return _given(option, run)


def _task_text(source: str | Callable[[Any], object] | None, run: Run) -> str:
    if source is None:
        request = conversation.newest_request(run.messages)
        return text_of(run.messages[request[-1]]) if request else ""
    if callable(source):
        task = source(run.state)
    elif (task := read_field(run.state, source)) is None:
        raise InvalidInputError(f"task={source!r} names a state key that has no value")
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
        "constraints": [],
        "warnings": [],
        "more_available": False,
        "briefing": {},
        "prompt": "",
    }
