"""One tool: it checks the arguments, makes the call, and wraps the reply."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated, Any, Literal, get_args

from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, ToolException
from langgraph.prebuilt import ToolRuntime
from pydantic import Field, ValidationError, create_model

from ...core.errors import InvalidInputError, SlowaveError, UnavailableError
from ...core.validation import describe_problems, is_blank
from ..model_text import advice, schemas
from ..replies import for_model
from ..run import Run
from .callers import Caller
from .calls import Data
from .lenient import Arguments

_MOST_CHOICE_SCHEMAS = 256
KNOWN_MID_TURN = ("session_id", "task_context", "memories")
SELDOM_NEEDED: tuple[str, ...] = ("importance", "occurred_at", "types", "since", "until", "limit")
SELDOM_NEEDED += ("priority", "assigned_to", "done_when")


@dataclass(frozen=True)
class ToolSpec:
    name: str
    arguments: type[Arguments]
    call: Callable[[Caller, Any], Data]
    picked_scope: Literal["required", "optional", "from_session"] = "optional"
    """How the tool shows `scope` to a model that picks it."""


class _SelfCheckingTool(StructuredTool):
    """Leaves validation to its function, so that bad arguments get the usual error reply.

    With no coroutine, `ainvoke` runs the whole call in a thread.
    """

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[str, ...], dict[str, Any]]:
        if isinstance(tool_input, str):
            tool_input = {next(iter(self.args)): tool_input}
        sent = dict(tool_input)
        runtime = sent.pop("runtime", None)
        runtime = runtime if isinstance(runtime, ToolRuntime) else None
        return (), {"sent": sent, "runtime": runtime, "is_for_model": tool_call_id is not None}


def build_tool(
    spec: ToolSpec,
    caller_for: Callable[[Run, object], Caller],
    *,
    picks_scope: bool = False,
    hidden: tuple[str, ...] = (),
) -> StructuredTool:
    schema = _with_scope(spec) if picks_scope else _lean(spec, hidden) if hidden else spec.arguments

    def call(
        sent: dict[str, Any],
        runtime: Annotated[ToolRuntime[Any, Any] | None, InjectedToolArg] = None,
        is_for_model: bool = False,
    ) -> Data | str:
        scope = None if is_blank(sent.get("scope")) else sent["scope"]
        try:
            # A scope that cannot be resolved is the application's mistake, so that one raises.
            caller = caller_for(Run.current(runtime and runtime.state, runtime=runtime), scope)
        except UnavailableError as error:
            raise _failure(error) from error
        try:
            if picks_scope and spec.picked_scope == "required" and scope is None:
                raise InvalidInputError(advice.SCOPE_NEEDED)
            reply = {"ok": True, "data": spec.call(caller, _parse(spec, sent))}
            return for_model(reply) if is_for_model else reply
        except SlowaveError as error:
            raise _failure(error) from error

    return _SelfCheckingTool(
        name=spec.name,
        description=" ".join(str(schema.__doc__ or spec.arguments.__doc__).split()),
        args_schema=schema,
        func=call,
        handle_tool_error=lambda failure: failure.args[0],
    )


def _parse(spec: ToolSpec, sent: dict[str, Any]) -> Arguments:
    try:
        return spec.arguments.model_validate({**sent, "scope": None})
    except ValidationError as error:
        names = ", ".join(spec.arguments.model_fields)
        problems = describe_problems(error).replace("Field required", advice.MISSING_ARGUMENT)
        message = advice.BAD_ARGUMENTS.format(problems=problems, names=names)
        raise InvalidInputError(message) from None


def _failure(error: SlowaveError) -> ToolException:
    details = {"code": error.code, "message": str(error), "retryable": error.retryable}
    return ToolException({"ok": False, "error": details})


@cache
def _with_scope(spec: ToolSpec) -> type[Arguments]:
    if spec.picked_scope == "from_session":
        return spec.arguments
    required = spec.picked_scope == "required"
    scope: Any = (str, Field(description=schemas.SCOPE)) if required else (str | None, None)
    return create_model(spec.arguments.__name__, __base__=spec.arguments, scope=scope)


@cache
def _lean(spec: ToolSpec, hidden: tuple[str, ...]) -> type[Arguments]:
    """For a turn that is under way, whose session the model need not be told about.

    Anthropic's strict mode allows 16 nullable parameters among all of an agent's tools. What is
    left out here is still accepted.
    """
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in spec.arguments.model_fields.items()
        if name not in hidden
    }
    doc = spec.arguments.__doc__
    if spec.arguments is schemas.Remember:
        fields["content"], doc = (str, ...), schemas.REMEMBER_ONE
    return create_model(spec.arguments.__name__, __base__=Arguments, __doc__=doc, **fields)


def with_scope_choice(tool: BaseTool, label: str) -> BaseTool:
    """The tool as it is shown to a model that has several scopes, with one more to choose."""
    assert isinstance(tool.args_schema, type) and issubclass(tool.args_schema, Arguments)
    return tool.model_copy(update={"args_schema": _with_choice(tool.args_schema, label)})


@lru_cache(_MOST_CHOICE_SCHEMAS)
def _with_choice(schema: type[Arguments], label: str) -> type[Arguments]:
    earlier = schema.model_fields.get("scope")
    labels = (*(get_args(earlier.annotation) if earlier else ()), label)
    scope: Any = (Literal[labels], Field(description=schemas.SCOPE_CHOICE))
    return create_model(schema.__name__, __base__=schema, scope=scope)
