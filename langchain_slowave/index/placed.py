"""Where a statement or a passage is in its entry, and what has to be shown with it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.records import Memory
from ..reading.tags import Tag
from ..text.sentences import Span


class Placed(NamedTuple):
    span: Span
    leads: Sequence[Span] | None = None
    """Other parts of the entry. None for a passage that is known by its words alone."""
    wording: int | None = None
    """Set for a statement."""
    flags: int = 0
    tag: Tag | None = None
    """The likeliest, if it has been read."""
    after: tuple[Memory, Span] | None = None
    """A sentence of an earlier message."""
