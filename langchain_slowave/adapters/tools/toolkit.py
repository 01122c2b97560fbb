"""The toolkit: every tool, bound to one engine and one way of choosing the scope."""

from collections.abc import Iterable
from typing import Literal

from langchain_core.tools import BaseTool, BaseToolkit

from ...core.errors import InvalidInputError
from ...core.requests import Source
from ...slowave import Slowave
from ..binding import Binding, ScopeSpec, SharedScopes, check_engine
from ..model_text import schemas
from ..replies import source_of
from ..run import Run
from . import calls
from .callers import BoundCaller, Caller, PickingCaller
from .tool import ToolSpec, build_tool

_USUAL_TOOLS = (
    ToolSpec("slowave_activate", schemas.Activate, calls.activate, "required"),
    ToolSpec("session_start", schemas.SessionStart, calls.session_start),
    ToolSpec("slowave_remember", schemas.Remember, calls.remember),
    ToolSpec("slowave_recall", schemas.Recall, calls.recall),
    ToolSpec("slowave_feedback", schemas.Feedback, calls.feedback, "from_session"),
    ToolSpec("slowave_commit", schemas.Commit, calls.commit, "from_session"),
    ToolSpec("slowave_forget", schemas.Forget, calls.forget),
    ToolSpec("slowave_update_task", schemas.UpdateTask, calls.update_task),
    ToolSpec("read_document", schemas.ReadDocument, calls.read_document),
)
# It changes standing instructions, so it is given only when asked for by name.
_ON_REQUEST = ToolSpec("slowave_update_document", schemas.UpdateDocument, calls.update_document)
_TOOLS = {spec.name: spec for spec in (*_USUAL_TOOLS, _ON_REQUEST)}


def specs_of(names: Iterable[str]) -> list[ToolSpec]:
    wanted = dict.fromkeys([names] if isinstance(names, str) else names)
    if unknown := [name for name in wanted if name not in _TOOLS]:
        raise InvalidInputError(f"Unknown tools {unknown}. Choose from {list(_TOOLS)}")
    return [_TOOLS[name] for name in wanted]


class SlowaveToolkit(BaseToolkit):
    """The memory tools for an agent.

    Args:
        memory: The engine.
        scope: A literal, a template like `"user:{user_id}"`, or `(state, runtime) -> str`.
        model_picks_scope: Instead of `scope`, let the model name any scope in the store. Only
            for one person's own agent.
        shared_scopes: Scopes that are read and never written.
        agent: This agent's name, for task assignment and `recentAgents`.
        record: Whether `slowave_commit` keeps a record of the task's other tool calls. As on the
            middleware, `"messages"` keeps none.
    """

    _memory: Slowave
    _source: Source
    _records_work: bool
    _binding: Binding | SharedScopes

    def __init__(
        self,
        memory: Slowave,
        *,
        scope: ScopeSpec | None = None,
        model_picks_scope: bool = False,
        shared_scopes: Iterable[ScopeSpec] = (),
        agent: str | None = None,
        record: bool | Literal["messages"] = True,
    ) -> None:
        if (scope is not None) == bool(model_picks_scope):
            raise InvalidInputError(
                "Give either scope=, like 'user:{user_id}', or, for one person's own agent, "
                "model_picks_scope=True"
            )
        super().__init__()
        self._memory = check_engine(memory)
        self._source = source_of("agent", agent)
        self._records_work = record is True
        self._binding = (
            SharedScopes(shared_scopes) if scope is None else Binding(scope, shared_scopes)
        )

    def get_tools(self, names: Iterable[str] | None = None) -> list[BaseTool]:
        """The named tools, or else all but `slowave_update_document`."""
        if names is None:
            names = (spec.name for spec in _USUAL_TOOLS)
        picks_scope = isinstance(self._binding, SharedScopes)
        return [
            build_tool(spec, self._caller_for, picks_scope=picks_scope) for spec in specs_of(names)
        ]

    def _caller_for(self, run: Run, sent_scope: object) -> Caller:
        memory, source, binding = self._memory, self._source, self._binding
        if isinstance(binding, SharedScopes):
            caller: Caller = PickingCaller(memory, source, run, sent_scope, binding.fill(run))
        else:
            scopes = binding.resolve_mid_turn(run, memory)
            caller = BoundCaller(memory, source, run, sent_scope, scopes)
        caller.records_work = self._records_work
        return caller
