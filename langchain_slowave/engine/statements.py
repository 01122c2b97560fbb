"""Names for single sentences of a user's message."""

from collections.abc import Iterator
from typing import NamedTuple

from ..core.ids import derived_id
from ..core.records import Memory
from ..index.placed import Placed
from ..text.sentences import Span
from .state.scope_state import ScopeState


class Named(NamedTuple):
    """What an id names: a memory, or one sentence of a message."""

    memory: Memory
    span: Span | None = None

    @property
    def text(self) -> str:
        return self.memory.content[slice(*self.span or [None])]


def statement_id(memory: Memory, statement: Placed) -> str | None:
    """None where the statement is all of the memory, or the memory is not the user's message.

    The id follows from the sentence's words, so it outlasts edits to the rest of the message and
    never comes to name another sentence.
    """
    is_all = statement.span[1] - statement.span[0] >= len(memory.content.strip())
    if memory.role != "human" or statement.wording is None or is_all:
        return None
    return derived_id(memory.id, statement.wording)


def find_named(state: ScopeState, memory_id: str) -> Named:
    if memory_id not in state.memories:
        for message, statement in _statements(state):
            if statement_id(message, statement) == memory_id:
                return Named(message, statement.span)
    return Named(state.memory(memory_id))


def statement_ids(state: ScopeState) -> Iterator[tuple[str | None, str]]:
    """Each with its message's id."""
    return ((statement_id(message, one), message.id) for message, one in _statements(state))


def _statements(state: ScopeState) -> Iterator[tuple[Memory, Placed]]:
    index = state.index(Memory)
    if index.has_messages:
        rows = index.statements["row"]
        (statements,) = index.is_message(rows).nonzero()
        for row, statement in zip(rows[statements], index.placed(statements), strict=True):
            yield state.memories[index.entry_at(row).id], statement
