"""Cue, match, spread and select: functions over arrays, with no I/O but the encoder."""

from ..index.scope_index import ScopeIndex
from .cue import Cue, make_cue
from .explain import explain
from .feedback import FeedbackTable
from .query import Hit, Query
from .ranking import Ranking

__all__ = ["Cue", "FeedbackTable", "Hit", "Query", "Ranking", "ScopeIndex", "explain", "make_cue"]
