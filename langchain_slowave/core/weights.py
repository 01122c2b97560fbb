"""Every number that ranking depends on."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Weights:
    """Ranking weights. One set of defaults serves all data."""
