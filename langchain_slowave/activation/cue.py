"""The cue."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from ..core.words import find_terms
from ..encoding import Encoder
from .arrays import Array
from .traces import term_key


@dataclass(frozen=True, slots=True)
class Cue:
    pooled: Array
    keys: Array

    @property
    def signature(self) -> bytes:
        return self.keys[:64].astype("<u4").tobytes()


def make_cue(
    encoder: Encoder,
    task: str,
    *,
    now: datetime,
    goal: str | None = None,
    context: Mapping[str, Any] | None = None,
    previous_turn: str | None = None,
) -> Cue:
    stems = {term.stem for term in find_terms(task)}
    if len(stems) < 3 and previous_turn:
        task = f"{previous_turn[:500]} {task}"
    pooled = encoder.encode([task[:2000]], as_query=True)[0].pooled
    return Cue(pooled, np.array(sorted(map(term_key, stems)), np.uint32))
