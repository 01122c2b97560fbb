"""Tables and postings that grow by appending."""

import numpy as np

from ..core.arrays import Array, ranges

NO_ROW = -1


class Table:
    """Named columns of one length, which grow in amortised constant time per row."""

    def __init__(self) -> None:
        self._columns: dict[str, Array] = {}
        self._filled: dict[str, Array] = {}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, name: str) -> Array:
        return self._filled[name]

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self._columns.values())

    def append(self, **columns: Array) -> None:
        start = self._length
        for name, rows in columns.items():
            self._length = start + len(rows)
            column = self._columns.get(name)
            if column is None or len(column) < self._length:
                grown = np.empty((self._length * 5 // 4 + 8, *rows.shape[1:]), rows.dtype)
                if column is not None:
                    grown[:start] = column[:start]
                column = self._columns[name] = grown
            column[start : self._length] = rows
            self._filled[name] = column[: self._length]


class Postings:
    """Which rows hold each 32-bit key.

    Pairs are packed into sorted 64-bit numbers. New ones join a short run, which is merged into
    the long one only now and then, so that a write does not move the whole index.
    """

    _SHORT_RUN = 8192

    def __init__(self) -> None:
        self._long = self._short = np.empty(0, np.uint64)

    @property
    def nbytes(self) -> int:
        return self._long.nbytes + self._short.nbytes

    def add(self, keys: Array, rows: Array) -> None:
        pairs = keys.astype(np.uint64) << np.uint64(32) | rows.astype(np.uint64)
        pairs.sort()
        pairs = pairs[np.diff(pairs, prepend=~pairs[:1]) != 0]
        self._short = _merged(self._short, pairs)
        if len(self._short) > max(self._SHORT_RUN, len(self._long) // 64):
            self._long, self._short = _merged(self._long, self._short), pairs[:0].copy()

    def find(self, keys: Array) -> "Lookup":
        low = keys.astype(np.uint64) << np.uint64(32)
        high = low | np.uint64(0xFFFFFFFF)
        runs = [run for run in (self._long, self._short) if len(run)] or [self._long]
        starts = [run.searchsorted(low) for run in runs]
        counts = [run.searchsorted(high) - start for run, start in zip(runs, starts, strict=True)]
        return Lookup(runs, starts, counts)


class Lookup:
    """The result of a lookup. Counting is cheap; only `pairs` reads the rows."""

    def __init__(self, runs: list[Array], starts: list[Array], counts: list[Array]) -> None:
        self._parts = list(zip(runs, starts, counts, strict=True))
        self.counts: Array = sum(counts[1:], counts[0])

    def pairs(self, wanted: Array) -> tuple[Array, Array]:
        """For the keys at these places: the place within `wanted` and the row of every pair."""
        places, rows = [], []
        for run, starts, counts in self._parts:
            taken = counts[wanted]
            places.append(np.arange(len(taken)).repeat(taken))
            rows.append(run[ranges(starts[wanted], taken)])
        return np.concatenate(places), np.concatenate(rows).view(np.int64) & 0xFFFFFFFF


def _merged(run: Array, more: Array) -> Array:
    if not len(run):
        return more
    # A stable sort finds the two sorted runs and merges them in linear time.
    joined = np.concatenate([run, more])
    joined.sort(kind="stable")
    return joined
