"""Part of a memory that the block may show, with all that it needs in order not to mislead."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from ..core.records import Memory
from ..reading.tags import Tag
from ..text.sentences import Span
from .quotes import Parts, Quote


class Corrected(NamedTuple):
    withdrawn: Quote
    replacement: Quote | None


class Dated(NamedTuple):
    words: Quote
    first: date
    last: date


class Offer(NamedTuple):
    memory: Memory
    origin_scope: str | None
    """None for the caller's own scope."""
    span: Span
    leads: Sequence[Span] = ()
    """The earlier parts of the memory that are shown with it."""
    statement_id: str | None = None
    in_answer_to: Quote | None = None
    after: Quote | None = None
    corrections: Sequence[Corrected] = ()
    dates: Sequence[Dated] = ()
    tag: Tag | None = None
    """Set where it is no standing statement, and has to be shown as what it is."""
    summary: Parts | None = None
    """For a thread's summary, which has no stored text of its own."""
    is_relevant: bool = False
    """Whether the request bears on it, so that it is not only offered as a standing statement."""
    is_askers: bool = False

    @property
    def spans(self) -> list[Span]:
        return [*self.leads, self.span]

    @property
    def memory_id(self) -> str:
        return self.statement_id or self.memory.id

    @property
    def stated_at(self) -> datetime:
        return self.memory.restated_at or self.memory.created_at

    @property
    def is_cut(self) -> bool:
        return self.span[1] - self.span[0] < len(self.memory.content.strip())

    @property
    def key(self) -> str:
        """Equal for two offers that would tell the model the same."""
        memory = self.memory
        fates = [(old.spans, new and new.entry_id) for old, new in self.corrections]
        changing = memory.status, memory.priority, memory.restated_at, fates
        state = "".join(map(str, filter(None, changing)))
        return f"{memory.id} {self.span[0]} {self.span[1]} {state}"


def place_in_key(key: str) -> tuple[str, Span] | None:
    """The memory's id and the span, if it is an offer's key."""
    memory_id, *rest = key.split(" ")
    return (memory_id, (int(rest[0]), int(rest[1]))) if rest[2:] else None
