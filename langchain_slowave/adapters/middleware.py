"""Memory for `create_agent`.

Recall happens around the turn's first model call, and only messages that went into or came out of
a model call are recorded. Only those are sure to have passed `PIIMiddleware`, whatever the order
of the middleware and wherever the run ends.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Annotated, Any, NotRequired, Unpack, cast

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.runnables.config import run_in_executor
from langgraph.runtime import Runtime
from langgraph.types import Command

from ..slowave import Slowave
from . import conversation, turns
from .binding import Binding, ScopeSpec, check_engine, is_under_way
from .model_text.guidance import guidance
from .run import Run, read_field
from .state import insert_block
from .tools.toolkit import SlowaveToolkit

try:
    from langchain.agents.middleware.types import (
        AgentMiddleware,
        AgentState,
        ExtendedModelResponse,
        ModelRequest,
        ModelResponse,
        OmitFromInput,
        PrivateStateAttr,
    )
except ImportError as error:
    raise ImportError(
        "SlowaveMiddleware needs the extra 'langchain-slowave[langchain]': pip install langchain"
    ) from error


class _State(AgentState[Any]):
    memory: NotRequired[Annotated[dict[str, Any], OmitFromInput]]
    # Kept apart from `messages`, from which summarization may remove them before the turn ends.
    slowave_heard: NotRequired[Annotated[list[dict[str, Any]], PrivateStateAttr]]
    slowave_reply_ids: NotRequired[Annotated[list[str | None], PrivateStateAttr]]


class SlowaveMiddleware(AgentMiddleware[_State, Any, Any]):
    """Recalls before each turn, records after it, and gives the agent memory tools.

    `tools` names the tools to add, and `outcome` is `SlowaveCommitNode`'s. The other arguments
    are `SlowaveNode`'s.
    """

    state_schema = _State

    def __init__(
        self,
        memory: Slowave,
        *,
        scope: ScopeSpec,
        shared_scopes: Sequence[ScopeSpec] = (),
        tools: Iterable[str] = ("slowave_remember", "slowave_recall", "slowave_forget"),
        outcome: turns.OutcomeOf | None = None,
        **options: Unpack[turns.TurnOptions],
    ) -> None:
        self._memory = check_engine(memory)
        self._binding = Binding(scope, shared_scopes)
        self._outcome = turns.check_outcome(outcome)
        self._options = turns.with_defaults(**options)
        agent = options.get("agent")
        toolkit = SlowaveToolkit(memory, scope=scope, shared_scopes=shared_scopes, agent=agent)
        self.tools = toolkit.get_tools(names=tools)

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        """Drop what an earlier run recalled. A resumed run does not come through here."""
        run = Run.current(state, runtime=runtime)
        scope = self._binding.resolve(run).own
        ids = conversation.request_ids(run.messages, run.memory, scope)
        memory = {"scope": scope, "message_ids": ids, "continuity_id": run.continuity_id(scope)}
        memory["follows"] = run.follows(scope)
        return {"memory": memory, "slowave_heard": []}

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

    def after_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        run = Run.current(state, runtime=runtime)
        if not (is_under_way(run) and self._binding.owns_turn(run, self._memory)):
            return None
        heard = [HumanMessage(**fields) for fields in state.get("slowave_heard", ())]
        reply = conversation.final_reply(run.messages)
        from_model = [m for m in reply if m.id in state.get("slowave_reply_ids", ())]
        memory = turns.end_turn(self._memory, run, [*heard, *from_model], self._outcome)
        return {"memory": memory, "slowave_heard": []}

    async def aafter_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any] | None:
        return await run_in_executor(None, self.after_agent, state, runtime)

    def _prepare(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], dict[str, Any]]:
        state = cast(_State, request.state)
        run = Run.current(state, runtime=request.runtime)
        if not self._has_recalled(run):
            # This dict is the model step's own, so a retry of the call finds the same session.
            state["memory"], state["slowave_heard"] = self._recall(run, request), []
        memory = state["memory"]
        heard = {fields["id"]: fields for fields in state.get("slowave_heard", ())}
        if memory.get("record"):
            # Other middleware may add messages to this one request; they are not the user's.
            in_turn = {message.id for message in conversation.user_messages(run.messages, memory)}
            for message in request.messages:
                if message.id in in_turn:
                    text = str(message.text)
                    heard[message.id] = {"id": message.id, "name": message.name, "content": text}
        messages = cast(Any, insert_block(request.messages, memory))
        update = {"memory": memory, "slowave_heard": list(heard.values())}
        tools = {read_field(tool, "name") for tool in request.tools}
        system = _with_guidance(request.system_message, guidance(tools))
        return request.override(messages=messages, system_message=system), update

    def _has_recalled(self, run: Run) -> bool:
        if "prompt" not in run.memory or run.memory.get("committed"):
            return False
        return self._binding.owns_turn(run, self._memory)

    def _recall(self, run: Run, request: ModelRequest[Any]) -> dict[str, Any]:
        scopes = self._binding.resolve(run)
        options = self._options
        if is_under_way(run):
            # Another scope's turn was resumed under this one. Its words are not ours to keep.
            options = options | {"record": False}
        tools = {read_field(tool, "name") for tool in request.tools}
        return turns.begin_turn(self._memory, options, run, scopes, tools)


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
