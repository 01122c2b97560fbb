"""Which scopes an adapter may touch in a given run."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..core.errors import InvalidInputError
from ..core.scopes import check_scope
from ..slowave import Slowave
from .run import MEMORY_KEY, Run, is_open
from .scope_template import MissingValueError, ScopeTemplate

ScopeSpec: TypeAlias = str | Callable[[Any, Any], str]
"""A literal, a template, or a callable `(state, runtime) -> str`."""


@dataclass(frozen=True)
class Scopes:
    own: str
    shared: tuple[str, ...] = ()

    @property
    def visible(self) -> tuple[str, ...]:
        return (self.own, *self.shared)


class _ScopeFunction:
    def __init__(self, function: Callable[[Any, Any], str]) -> None:
        self._function = function

    def fill(self, run: Run) -> str:
        try:
            return check_scope(self._function(run.state, run.runtime))
        except (AttributeError, TypeError) as error:
            if run.runtime.context is not None:
                raise
            raise MissingValueError(
                f"the scope callable failed in a run that has no context: {error}"
            ) from error

    def could_give(self, scope: str) -> bool:
        return True


def _compile(spec: ScopeSpec) -> ScopeTemplate | _ScopeFunction:
    if isinstance(spec, str):
        return ScopeTemplate(spec)
    if callable(spec):
        return _ScopeFunction(spec)
    raise InvalidInputError(
        "scope must be a literal like 'project:my-repo', a template like 'user:{user_id}' "
        f"or a callable (state, runtime) -> str, not {type(spec).__name__}"
    )


class SharedScopes:
    def __init__(self, specs: Iterable[ScopeSpec]) -> None:
        if isinstance(specs, str):
            raise InvalidInputError(f"shared_scopes must be a list, like [{specs!r}]")
        self._rules = [_compile(spec) for spec in specs or ()]

    def fill(self, run: Run) -> tuple[str, ...]:
        return tuple(rule.fill(run) for rule in self._rules)

    def fill_known(self, run: Run) -> tuple[str, ...]:
        scopes = []
        for rule in self._rules:
            with suppress(MissingValueError):
                scopes.append(rule.fill(run))
        return tuple(scopes)


class Binding:
    """The application's choice of scope and shared scopes."""

    def __init__(self, scope: ScopeSpec, shared_scopes: Iterable[ScopeSpec] = ()) -> None:
        self._rule = _compile(scope)
        self._shared = SharedScopes(shared_scopes)

    def resolve(self, run: Run) -> Scopes:
        return Scopes(self._rule.fill(run), self._shared.fill(run))

    def resolve_mid_turn(self, run: Run, memory: Slowave) -> Scopes:
        """Like `resolve`, but a run that was resumed without its context keeps its scope."""
        try:
            return self.resolve(run)
        except MissingValueError:
            begun = [run.memory] if run.owner or run.key != MEMORY_KEY else run.turns
            sessions = {turn["scope"]: turn["session_id"] for turn in filter(is_open, begun)}
            if run.runtime.context is not None or not sessions:
                raise
            try:
                scope = self._rule.fill(run)
            except MissingValueError:
                possible = list(filter(self._rule.could_give, sessions))
                if len(possible) != 1:
                    raise
                (scope,) = possible
                if not memory.session_state(sessions[scope], scope=scope):
                    raise
            # No session vouches for a shared scope, so those are never taken from state.
            return Scopes(scope, self._shared.fill_known(run))

    def owns_turn(self, run: Run, memory: Slowave) -> bool:
        """Whether the turn in `state["memory"]` is in the scope that this run may use."""
        return self.resolve_mid_turn(run, memory).own == run.memory.get("scope")


def check_engine(memory: object) -> Slowave:
    if not isinstance(memory, Slowave):
        raise InvalidInputError(
            f"memory must be a Slowave, like Slowave('./memory'), not {type(memory).__name__}"
        )
    return memory
