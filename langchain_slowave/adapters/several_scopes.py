"""How several of our middleware share one agent: their names, state and tool calls."""

from collections.abc import Mapping
from typing import Any

from ..core.ids import digest
from .binding import ScopeSpec
from .run import MEMORY_KEY, OTHER_TURNS_KEY, Run, read_field

_NAME_DIGITS = 8


def name_for(scope: ScopeSpec) -> str:
    """An agent refuses two middleware of one name. This one is the same in every process."""
    parts: list[object] = [scope]
    if not isinstance(scope, str):
        code, cells = getattr(scope, "__code__", None), getattr(scope, "__closure__", None) or ()
        parts = [getattr(scope, "__qualname__", ""), *(cell.cell_contents for cell in cells)]
        parts += [*code.co_consts, *code.co_names] if code else []
    words = (part for part in parts if isinstance(part, str))
    return f"SlowaveMiddleware[{digest(*words)[:_NAME_DIGITS]}]"


def update_for(run: Run, turn: Mapping[str, Any]) -> dict[str, Any]:
    """The state update that puts a turn where its middleware keeps it."""
    if run.owner in run.other_turns:
        return {OTHER_TURNS_KEY: {run.owner: dict(turn)}}
    return {MEMORY_KEY: turn}


def merge_turns(held: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """None removes a turn."""
    return {owner: turn for owner, turn in (held | new).items() if turn is not None}


def scope_label(run: Run) -> str | None:
    """What the model calls the caller's scope; None if the agent has no other."""
    others = (turn for turn in run.other_turns.values() if not turn.get("committed"))
    scopes = [read_field(turn, "scope") for turn in (read_field(run.state, MEMORY_KEY), *others)]
    if len(scopes) < 2:
        return None
    scope = str(run.memory["scope"])
    kinds = [str(one).partition(":")[0] for one in scopes]
    # The kind alone keeps the tools' schemas the same for every user.
    return kind if kinds.count(kind := scope.partition(":")[0]) == 1 else scope
