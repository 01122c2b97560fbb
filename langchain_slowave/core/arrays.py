"""Small array tools that NumPy lacks."""

from typing import Any, Literal

import numkong
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_FEW_ROWS = 2
"""Asking for integers selects a batched kernel, which is slower for so few."""


def ranges(starts: Array, counts: Array) -> Array:
    """The ranges `start .. start + count`, one after another."""
    ends = counts.cumsum()
    flat: Array = (starts - ends + counts).repeat(counts)
    flat += np.arange(len(flat))
    return flat


def starts_of(counts: Array) -> Array:
    """Where each run begins, when runs of these lengths lie end to end."""
    starts: Array = counts.cumsum() - counts
    return starts


def largest(values: Array, count: int) -> Array:
    """Where the `count` largest values are, in no order."""
    if len(values) <= count:
        return np.arange(len(values))
    return values.argpartition(-count)[-count:]


def quantize(vectors: Array) -> tuple[Array, Array]:
    """Rows as int8, and the scale that turns each back."""
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def compare(rows: Array, others: Array, metric: Literal["dot", "hamming"]) -> Array:
    """Every row against every other. BLAS is avoided: its threads would fight the encoder's."""
    is_batched = metric == "hamming" or min(len(rows), len(others)) > _FEW_ROWS
    given, counted = ("uint1", "uint32") if metric == "hamming" else ("int8", "int32")
    types: dict[str, Any] = {"dtype": given, "out_dtype": counted if is_batched else "float32"}
    return np.asarray(numkong.cdist(rows, others, metric, **types)).astype(np.float32, copy=False)


def weighted(values: Array, shares: Array) -> Array:
    """The weighted sum along the last axis, without BLAS."""
    total: Array = np.einsum("...w,w->...", values, shares)
    return total
