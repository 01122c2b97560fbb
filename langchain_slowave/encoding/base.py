"""What every encoder offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Encoded:
    """One text's vectors."""

    pooled: Vectors
    """Of unit length."""
    tokens: Vectors | None = None
    """A row for each token; zeros for one that the model does not know."""
    token_ends: Sequence[int] = ()
    """Where each token ends in the text."""

    def span_vectors(self, spans: Sequence[tuple[int, int]]) -> Vectors:
        """For each span of the text, the sum of its tokens. No columns if there are no tokens."""
        if self.tokens is None:
            return np.zeros((len(spans), 0), np.float32)
        bounds = np.array(spans, np.intp).reshape(-1, 2) + np.array([1, 0])
        first, last = np.searchsorted(self.token_ends, bounds).T
        totals = np.zeros((len(self.tokens) + 2, len(self.pooled)), np.float32)
        np.cumsum(self.tokens, axis=0, out=totals[1:-1])
        totals[-1] = totals[-2]
        sums: Vectors = totals[last + 1] - totals[first]
        return sums


class Encoder(Protocol):
    @property
    def name(self) -> str:
        """What to call it in an error message."""

    @property
    def has_tokens(self) -> bool:
        """Whether it gives a vector for each token, and not only one for the text."""

    def warm_up(self) -> None:
        """Do now whatever the first call would have to load."""

    def encode(self, texts: Sequence[str], *, as_query: bool = False) -> list[Encoded]: ...

    def pooled_vector(self, text: str) -> Vectors:
        """The pooled vector of one document."""
        return self.encode([text])[0].pooled


def unit(vectors: Vectors) -> Vectors:
    """Scale along the last axis to length 1. Zeros stay zeros."""
    lengths = np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True))
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-30))
    return scaled
