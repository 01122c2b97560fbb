"""Memory for `create_agent`.

Recall happens around the turn's first model call, and only messages that went into or came out of
a model call are recorded. Only those are sure to have passed `PIIMiddleware`, whatever the order
of the middleware and wherever the run ends.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any, NotRequired, Unpack, cast

from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables.config import run_in_executor
from langchain_core.tools import BaseTool
from langgraph.channels import UntrackedValue
from langgraph.errors import ParentCommand
from langgraph.runtime import Runtime
from langgraph.types import Command

from ..block.block import labelled
from ..engine.recording.messages import mark_of, text_of
from ..slowave import Slowave
from . import conversation, turns
from .binding import Binding, ScopeSpec, check_engine
from .channel import TurnChannel
from .graph_internals import on_failure
from .model_text.guidance import guidance
from .outage import is_without_memory
from .replies import source_of
from .run import MEMORY_KEY, OTHER_TURNS_KEY, Run, is_open, read_field
from .sending import is_under_way, placement_for, with_blocks, without_blocks
from .several_scopes import merge_turns, name_for, scope_label, update_for
from .tools.callers import BoundCaller, Caller
from .tools.tool import KNOWN_MID_TURN, SELDOM_NEEDED, build_tool, with_scope_choice
from .tools.toolkit import specs_of

try:
    from langchain.agents.middleware.types import (
        AgentMiddleware,
        AgentState,
        ExtendedModelResponse,
        ModelRequest,
        ModelResponse,
        OmitFromInput,
        PrivateStateAttr,
        ToolCallRequest,
    )
except ImportError as error:
    raise ImportError(
        "SlowaveMiddleware needs the extra 'langchain-slowave[langchain]': pip install langchain"
    ) from error


def _latest(_: list[Any], new: list[Any]) -> list[Any]:
    return new


class _State(AgentState[Any]):
    memory: NotRequired[Annotated[dict[str, Any], TurnChannel, OmitFromInput]]
    slowave_other_turns: NotRequired[Annotated[dict[str, Any], PrivateStateAttr, merge_turns]]
    # Not checkpointed, so it says whether another of ours has already begun this very run.
    slowave_begun: NotRequired[Annotated[bool, UntrackedValue, PrivateStateAttr]]
    # Kept apart from `messages`, from which summarization may remove them before the turn ends.
    slowave_heard: NotRequired[Annotated[list[dict[str, Any]], PrivateStateAttr, _latest]]
    slowave_reply_ids: NotRequired[Annotated[list[str | None], PrivateStateAttr, _latest]]


_USUAL_TOOLS = ("slowave_remember", "slowave_recall", "slowave_forget", "slowave_update_task")
_ToolResult = ToolMessage | Command[Any]


class SlowaveMiddleware(AgentMiddleware[_State, Any, Any]):
    """Recalls before each turn, records after it, and gives the agent memory tools.

    `tools` names the tools to add, and `outcome` is `SlowaveCommitNode`'s. The other arguments
    are `SlowaveNode`'s. An agent may have one of these for each scope that it writes.
    """

    state_schema = _State

    def __init__(
        self,
        memory: Slowave,
        *,
        scope: ScopeSpec,
        shared_scopes: Sequence[ScopeSpec] = (),
        tools: Iterable[str] = _USUAL_TOOLS,
        outcome: turns.OutcomeOf | None = None,
        **options: Unpack[turns.TurnOptions],
    ) -> None:
        self._memory = check_engine(memory)
        self._binding = Binding(scope, shared_scopes)
        self._outcome = turns.check_outcome(outcome)
        self._options = turns.with_defaults(**options)
        self._source = source_of("agent", options.get("agent"))
        self._name = name_for(scope)
        hidden = KNOWN_MID_TURN + SELDOM_NEEDED * (tools is _USUAL_TOOLS)
        self.tools = [build_tool(spec, self._caller_for, hidden=hidden) for spec in specs_of(tools)]
        self._tools_by_name = {tool.name: tool for tool in self.tools}

    @property
    def name(self) -> str:
        return self._name

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        """Drop what an earlier run recalled. A resumed run does not come through here."""
        run = self._run(state, runtime)
        scope = self._binding.resolve(run).own
        ids = conversation.request_ids(run.messages, run.memory, scope)
        memory: dict[str, Any] = {"scope": scope, "message_ids": ids}
        memory |= {"continuity_id": run.continuity_id(scope), "missed": run.missed(scope)}
        memory |= {"follows": run.follows(scope), "record": turns.record_for(self._options, run)}
        if state.get("slowave_begun"):
            return {OTHER_TURNS_KEY: {self._name: memory}}
        update = {MEMORY_KEY: memory, "slowave_heard": [], "slowave_begun": True}
        return update | ({OTHER_TURNS_KEY: {self._name: None}} if run.other_turns else {})

    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await run_in_executor(None, self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        request, update = self._prepare(request)
        return _with_update(handler(request), update)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        request, update = await run_in_executor(None, self._prepare, request)
        return _with_update(await handler(request), update)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        try:
            result = handler(self._routed(request))
        except ParentCommand:
            self.after_agent(request.state, cast(Any, request.runtime))
            raise
        if _hands_off(result):
            self.after_agent(request.state, cast(Any, request.runtime))
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        try:
            result = await handler(self._routed(request))
        except ParentCommand:
            await self.aafter_agent(request.state, cast(Any, request.runtime))
            raise
        if _hands_off(result):
            await self.aafter_agent(request.state, cast(Any, request.runtime))
        return result

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return self._end(self._run(state, runtime))

    def _end(self, run: Run, *, has_failed: bool = False) -> dict[str, Any] | None:
        state, outcome = run.state, None if has_failed else self._outcome
        is_due = is_open(run.memory) or is_without_memory(run.memory)
        if not (is_due and self._binding.owns_turn(run, self._memory)):
            return None
        heard = [HumanMessage(**fields) for fields in state.get("slowave_heard", ())]
        reply = conversation.final_reply(run.messages)
        from_model = [m for m in reply if m.id in state.get("slowave_reply_ids", ())]
        exchange = [*heard, *from_model]
        memory = turns.end_turn(self._memory, run, exchange, outcome, has_failed=has_failed)
        update = update_for(run, memory)
        # The first of our middleware is the last to end its turn.
        return update | ({"slowave_heard": []} if MEMORY_KEY in update else {})

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await run_in_executor(None, self.after_agent, state, runtime)

    def _run(self, state: object, runtime: object) -> Run:
        return replace(Run.current(state, runtime=runtime), owner=self._name)

    def _caller_for(self, run: Run, sent_scope: object) -> Caller:
        run = replace(run, owner=self._name)
        scopes = self._binding.resolve_mid_turn(run, self._memory)
        sent_scope = None if sent_scope == scope_label(run) else sent_scope
        return BoundCaller(self._memory, self._source, run, sent_scope, scopes)

    def _routed(self, request: ToolCallRequest) -> ToolCallRequest:
        """Tools of one name share a place, so each middleware claims the calls for its scope."""
        call, tool = request.tool_call, self._tools_by_name.get(request.tool_call["name"])
        if tool is None or not (label := scope_label(self._run(request.state, request.runtime))):
            return request
        if (call["args"].get("scope") or label) != label:
            return request
        return request.override(
            tool=tool, tool_call=call | {"args": call["args"] | {"scope": label}}
        )

    def _prepare(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], dict[str, Any]]:
        state = cast(dict[str, Any], request.state)
        run = self._run(state, request.runtime)
        if not self._has_recalled(run):
            # This dict is the model step's own, so a retry of the call finds the same session.
            recalled = update_for(run, self._recall(run, request))
            if OTHER_TURNS_KEY in recalled:
                recalled[OTHER_TURNS_KEY] = {**run.other_turns, **recalled[OTHER_TURNS_KEY]}
            state |= recalled
        memory, tools = run.memory, request.tools
        placement = placement_for(request.messages, memory, [self._memory])
        update = update_for(run, memory)
        if memory.get("record"):
            update["slowave_heard"] = _heard(run, request.messages)

        def record_unfinished(last: dict[str, Any], _: object) -> None:
            # If this very call fails, its update never reaches the state.
            if is_under_way(memory):
                self._end(replace(run, state=last | update), has_failed=True)

        on_failure(run.configurable, self._name, record_unfinished)
        if label := scope_label(run):
            blocks = [(place, labelled(text, label)) for place, text in placement.blocks]
            placement, ours = placement._replace(blocks=blocks), self._tools_by_name
            tools = [
                with_scope_choice(one, label)
                if isinstance(one, BaseTool) and one.name in ours
                else one
                for one in tools
            ]
        return request.override(
            messages=cast(Any, with_blocks(request.messages, [placement])),
            system_message=_with_guidance(request.system_message, guidance(_names(tools))),
            tools=tools,
        ), update

    def _has_recalled(self, run: Run) -> bool:
        if "prompt" not in run.memory or run.memory.get("committed"):
            return False
        return self._binding.owns_turn(run, self._memory)

    def _recall(self, run: Run, request: ModelRequest[Any]) -> dict[str, Any]:
        scopes = self._binding.resolve(run)
        options = self._options
        if is_open(run.memory) or run.memory.get("record") is False:
            # It was resumed under another scope, or without the value that took it off the record.
            options = options | {"record": False}
        tools = _names(request.tools)
        return turns.begin_turn(self._memory, options, run, scopes, tools, request.messages)


def _names(tools: Iterable[object]) -> set[str]:
    return {read_field(tool, "name") for tool in tools}


def _heard(run: Run, sent: conversation.Messages) -> list[dict[str, Any]]:
    """The turn's human messages, as the model has been sent them so far."""
    heard = {fields["id"]: fields for fields in read_field(run.state, "slowave_heard") or ()}
    # Other middleware may add messages to this one request; they are not the user's.
    in_turn = {message.id for message in conversation.user_messages(run.messages, run.memory)}
    for message in sent:
        if message.id in in_turn:
            fields = {"name": message.name, "content": without_blocks(text_of(message))}
            heard[message.id] = {"id": message.id, **fields, **mark_of(message)}
    return list(heard.values())


def _hands_off(result: object) -> bool:
    """A command to the parent graph ends the agent at once, and `after_agent` is not called."""
    results = result if isinstance(result, list) else [result]
    return any(isinstance(one, Command) and one.graph == Command.PARENT for one in results)


def _with_guidance(system: SystemMessage | None, text: str) -> SystemMessage | None:
    """It goes after the application's own text, which stays as it is."""
    if not text or system is None:
        return system or (SystemMessage(text) if text else None)
    if text in system.text:
        return system
    own = system.content
    content = f"{own}\n\n{text}" if isinstance(own, str) else [*own, {"type": "text", "text": text}]
    return system.model_copy(update={"content": content})


def _with_update(
    response: ModelResponse[Any], update: dict[str, Any]
) -> ExtendedModelResponse[Any]:
    reply_ids = [message.id for message in response.result]
    return ExtendedModelResponse(
        response, Command(update=update | {"slowave_reply_ids": reply_ids})
    )
