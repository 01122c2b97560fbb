"""How several of our middleware share one agent: their names, state and tool calls."""

from collections.abc import Iterator, Mapping
from enum import Enum
from functools import partial
from itertools import chain
from typing import Any
from uuid import UUID

from ..core.ids import digest
from .binding import ScopeSpec
from .run import MEMORY_KEY, OTHER_TURNS_KEY, Run, read_field

_NAME_DIGITS = 8
_DEEPEST_CALLABLE = 3


def name_for(scope: ScopeSpec) -> str:
    """An agent refuses two middleware of one name. This one is the same in every process."""
    return f"SlowaveMiddleware[{digest(*_words_of(scope))[:_NAME_DIGITS]}]"


def _words_of(value: object, depth: int = 0) -> Iterator[str]:
    """What tells one scope function from another: its code, and the values that it was given."""
    if isinstance(value, str | int | UUID | Enum):
        yield str(value)
    elif isinstance(value, partial):
        for part in (value.func, *value.args, *chain(*value.keywords.items())):
            yield from _words_of(part, depth + 1)
    elif callable(value) and depth < _DEEPEST_CALLABLE:
        code, cells = getattr(value, "__code__", None), getattr(value, "__closure__", None) or ()
        owner = getattr(value, "__self__", value)
        given = [*(cell.cell_contents for cell in cells), *getattr(owner, "__dict__", {}).values()]
        given += [owner, *(getattr(value, "__defaults__", None) or ())][owner is value :]
        given += (getattr(value, "__kwdefaults__", None) or {}).values()
        yield getattr(value, "__qualname__", type(value).__qualname__)
        yield from (word for part in given for word in _words_of(part, depth + 1))
        written = (*code.co_consts, *code.co_names) if code else ()
        yield from (word for word in written if isinstance(word, str))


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
