"""What a caller has said of the memories that it was given."""

import math
import struct
from collections import deque
from collections.abc import Set
from typing import Literal

from ..core.weights import Weights

_VERDICTS_KEPT = 16
"""Older verdicts lapse, so that a change of mind takes effect."""
_STEEPNESS = 6
"""Two cues that share only a name or a topic want different memories."""
_USE_FOR_ANY_CUE = 0.03
"""A memory that helped with one task is a little more likely to help with any."""
_ONE_VOTE = 1.5
"""One verdict for the same cue gives nine tenths of the full effect."""


def signature_keys(signature: bytes) -> frozenset[int]:
    return frozenset(struct.unpack_from(f"<{len(signature) // 4}I", signature))


class FeedbackTable:
    """Each memory's latest verdicts, with the words of the cue that each was given for."""

    def __init__(self) -> None:
        self._verdicts: dict[str, deque[tuple[bool, frozenset[int]]]] = {}

    def __len__(self) -> int:
        return len(self._verdicts)

    def add(self, memory_id: str, verdict: Literal["used", "irrelevant"], signature: bytes) -> None:
        latest = self._verdicts.setdefault(memory_id, deque(maxlen=_VERDICTS_KEPT))
        latest.append((verdict == "used", signature_keys(signature)))

    def effect(self, memory_id: str, cue: Set[int], weights: Weights) -> float:
        """The share by which its score changes for this cue. No amount of feedback passes a cap."""
        votes = 0.0
        for used, earlier in self._verdicts.get(memory_id, ()):
            shared = len(earlier & cue)
            likeness = (2 * shared / (len(earlier) + len(cue))) ** _STEEPNESS if shared else 0.0
            votes += max(likeness, _USE_FOR_ANY_CUE) if used else -likeness
        return math.tanh(_ONE_VOTE * votes) * (weights.used if votes > 0 else weights.irrelevant)
