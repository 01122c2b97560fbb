"""Cue, match, spread and select: functions over arrays, with no I/O but the encoder."""

from .cue import Cue, make_cue
from .explain import explain
from .feedback import FeedbackTable
from .index.scope_index import ScopeIndex
from .index.traces import make_traces, trace_vector
from .query import Hit, Query, Ranking
from .ranking import rank

__all__ = [
    "Cue",
    "FeedbackTable",
    "Hit",
    "Query",
    "Ranking",
    "ScopeIndex",
    "explain",
    "make_cue",
    "make_traces",
    "rank",
    "trace_vector",
]
