"""Every number that ranking depends on."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Weights:
    """Ranking weights. One set of defaults serves all data."""

    meaning: float = 0.3
    sequence: float = 0.6
    mention: float = 0.6
    shared_name: float = 0.5
    explicit: float = 0.6
    group: float = 0.2
    subject: float = 0.2
    date: float = 0.6
    feedback: float = 0.1
    floor: float = 0.2
