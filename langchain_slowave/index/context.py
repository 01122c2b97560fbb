"""Finds the sentence of an earlier message that a statement has to be shown with."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..reading.tags import Tag
from ..reading.traces import FIRST_PERSON, LEANS_BACK
from .tables import NO_ROW, Table

_PRETENCE_PASSAGES = 6
"""A role-play is taken to last for so many of the user's passages, unless it is ended."""


class Context(NamedTuple):
    """Each array has an entry for every statement."""

    after: Array
    """The earlier statement, or -1."""
    is_pretended: Array


def find_context(rows: Table, statements: Table) -> Context:
    own, flags, tags = statements["row"], statements["flags"], statements["tag"]
    before = rows["previous"][own]
    last = rows["first_statement"][before] + rows["statements"][before] - 1
    is_first = np.diff(rows["owner"][own], prepend=-1) > 0
    introduced = (tags[last] == Tag.INTRODUCES) & (flags & FIRST_PERSON == 0)
    leans = (before != NO_ROW) & is_first & (introduced | (flags & LEANS_BACK > 0))
    after, frames = np.where(leans, last, -1), np.full(len(own), -1)

    (turning,) = np.isin(tags, [Tag.PRETENDS, Tag.STOPS_PRETENDING]).nonzero()
    if len(turning):
        # The extra last place stands for "no row".
        latest = np.full(len(rows) + 1, -1)
        latest[own[turning]] = turning
        previous, reached = np.append(rows["previous"], NO_ROW), own
        for _ in range(_PRETENCE_PASSAGES + 1):
            frames = np.where(frames < 0, latest[reached], frames)
            reached = previous[reached]
    is_pretended = (frames >= 0) & (tags[frames] == Tag.PRETENDS) & (frames < np.arange(len(own)))
    return Context(np.where(is_pretended, frames, after), is_pretended)
